"""`refined` with one part changed at a time, on middle-sized tables."""

from refined_peers import LARGER_SETS, first_folds
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from study_tools import means, parse_arguments, study

from fuzzy_gbml import FuzzyGBMLClassifier, search
from fuzzy_gbml.study.significance import wilcoxon_tests

DATASETS = [
    "vehicle",
    "sonar",
    *(name for name in LARGER_SETS if name not in ("letter", "mushroom")),
]
MEASURES = ["test_accuracy", "log_loss", "n_conditions", "seconds"]


class NoPopulation(ClassifierMixin, BaseEstimator):
    """Michigan steps from the best set so far, for as long as the default's search takes."""

    def __init__(self, model):
        self.model = model

    def fit(self, X, y):
        seconds = clone(self.model).fit(X, y).history_["seconds"].iloc[-1]
        climber = search.HybridGBML(
            2,  # the least; with one objective, they are the best set and its nearest rival
            n_offsprings=4,
            sampling=search.RulesFromRows(None, 4),
            crossover=search.PittsburghCrossover(0),
            mutation=search.RuleMutation(0.05),
            repair=search.MichiganStep(1),
        )
        self.best_estimator_ = clone(self.model).set_params(
            algorithm=climber,
            objectives=["loss"],
            generations=10**9,
            patience=0,
            max_time=seconds / 0.9,  # a tenth is kept for the end
        )
        self.classes_ = self.best_estimator_.fit(X, y).classes_
        return self

    def predict(self, X):
        return self.best_estimator_.predict(X)

    def predict_proba(self, X):
        return self.best_estimator_.predict_proba(X)


METHODS = {
    "refined": "refined",
    "no population, no crossover": NoPopulation(FuzzyGBMLClassifier()),
    "no crossover": {"crossover_probability": 0},
    "no Michigan step": {"michigan_probability": 0},
    "fixed ramps": {"term_shapes": "ramps"},
    "even triangles": {"term_shapes": "triangles"},
    "no shrinkage": {"shrinkage": 0},
    "one candidate column": {"candidate_columns": 1},
}

if __name__ == "__main__":
    arguments = parse_arguments(__doc__)
    folds = None if arguments.quick else first_folds(DATASETS)
    results = study(
        arguments, "refined_ablation", DATASETS, methods=METHODS, folds=folds, control="refined"
    )
    print(means(results, MEASURES).round(4))
    print(wilcoxon_tests(results, "log_loss", "refined").round(4).to_string())
