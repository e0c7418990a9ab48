"""What it costs to leave our own loop: pymoo's NSGA-II, and an objective of one's own."""

from measuring import seconds_of
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from small_data import DATASETS

from fuzzy_gbml import FuzzyGBMLClassifier, read_table, search


def under_pymoo():
    parts = {
        "sampling": search.RulesFromRows(),
        "crossover": search.PittsburghCrossover(),
        "mutation": search.RuleMutation(),
        "repair": search.MichiganStep(),
    }
    ours = (
        search.RuleSetProblem(*read_table(DATASETS / "wine.csv")),
        NSGA2(100, **parts, eliminate_duplicates=False),
    )
    times = [
        seconds_of(minimize, *each, ("n_gen", 100), repeats=4)
        for each in (ours, (get_problem("zdt1"), NSGA2(100)))
    ]
    print(
        f"pymoo's NSGA-II: wine {times[0]:.2f} s, ZDT1 {times[1]:.2f} s; "
        f"{times[0] / times[1]:.2f} x"
    )


def own_objective(method):
    X, y = read_table(DATASETS / "diabetes.csv")
    is_old = (X["age"] > 40).to_numpy()

    def gap(sets):
        positive = sets.predictions == y[0]
        return abs(positive[:, is_old].mean(axis=1) - positive[:, ~is_old].mean(axis=1))

    models = (
        FuzzyGBMLClassifier(method, objectives=own, random_state=0)
        for own in (["error", gap], None)
    )
    own, default = (seconds_of(model.fit, X, y, repeats=3) for model in models)
    print(f"{method}: own objective {own:.2f} s, default {default:.2f} s; {own / default:.1f} x")


if __name__ == "__main__":
    under_pymoo()
    own_objective("original")
    own_objective("refined")
