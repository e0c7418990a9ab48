"""The scikit-learn classifier."""

import copy
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, column_or_1d
from sklearn.utils.validation import check_is_fitted

from fuzzy_gbml.choices import DEFAULT_METHOD, choices_of
from fuzzy_gbml.data.columns import TableLike, as_table, names_of
from fuzzy_gbml.data.validation import checked_table
from fuzzy_gbml.idle import idle_keywords
from fuzzy_gbml.model_file.read import read_model
from fuzzy_gbml.model_file.schema import ModelParts
from fuzzy_gbml.model_file.write import write_model
from fuzzy_gbml.rules.explaining import Explanation
from fuzzy_gbml.rules.front import best_of, select, unreached_classes
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.utils.seeds import seed_of

_FOR_THE_RUN = ("max_time", "verbose", "callback", "class_weight", "categorical_features")


class FuzzyGBMLClassifier(ClassifierMixin, BaseEstimator):
    """Evolve small sets of fuzzy IF-THEN rules along the accuracy/size Pareto front.

    `method` names a set of choices. Any other parameter overrides one of them, and None leaves it
    to the method. A parameter that has no effect under the others gets a warning.

    Parameters
    ----------
    method : {"refined", "original", "proposal1", "proposal2"}, default="refined"
        "refined" aims at true rules and at accuracy on new rows. The three paper methods are plain
        NSGA-II; controlled elitism; and that with guidance.
    objectives : str or list, default=None
        "rules", "conditions" or "both" is the size to minimise beside the training loss, and
        "weighted" one sum of all three. A list holds up to five of "loss", "error",
        "balanced_error", "rules", "conditions", "features", "rejection_rate" and functions from a
        `RuleSetBatch` to one number per set. None is "conditions" for "refined", else "rules".
    max_conditions : int, default=None
        The most conditions in the whole model. None is no limit.
    max_rules : int, default=None
        None is 40 for the paper methods; for "refined", 60 and 10 more per class.
    max_rule_length : int, default=None
        None is 256 for the paper methods, and 5 for "refined", which allows up to 8.
    monotonic_cst : dict or array-like of {-1, 0, 1}, default=None
        For two classes under summed votes: the probability of ``classes_[1]`` may only rise (1) or
        only fall (-1) with a numeric or ordered column.
    terms : dict, default=None
        Numeric columns' own terms, such as ``{"bmi": {"obese": (29, 31, inf, inf)}}``, with
        breakpoints as in `Condition`. They are never moved or renamed.
    term_shapes : {"triangles", "ramps", "ramps_and_cuts"}, default=None
        For other columns: 14 even triangles; nine ramps between quantiles; or, under summed votes,
        ramps and steps with fitted breakpoints. None is the last for "refined", else the first.
    voting : {"single_winner", "summed"}, default=None
        The strongest rule decides, and errors are minimised; or votes add up, and the weights are
        fitted together by log loss. None is "summed" for "refined" only.
    rule_weight : callable, default=None
        For the single winner: takes confidences of shape (n_rules, n_classes), and returns each
        rule's weight. None is twice the largest confidence, less 1.
    shrinkage : float, default=None
        For summed votes, the penalty on weights. None is 0.3, and 0 is off.
    size_penalty : float, default=None
        For summed votes, a factor on the price of conditions. More gives smaller models. None is 1.
    candidate_columns : int, default=None
        For summed votes, the columns tried for each new condition. None is 24.
    max_samples : int, default=None
        For summed votes, the generations see a sample of a table with more rows. None is 20,000.
    algorithm : {"nsga2", "moead", "nsga3", "sms_emoa"} or pymoo algorithm, default=None
        None is "nsga2", our `HybridGBML`, which is many times as fast as the others. In a pymoo
        algorithm, our operators replace those for real numbers.
    sampling : "rules_from_rows", pymoo Sampling, list of RuleBase or ndarray, default=None
        The first population. Given rule bases join drawn ones; an array is such as `population_`.
    crossover : "pittsburgh" or pymoo Crossover, default=None
    mutation : "rule_mutation" or pymoo Mutation, default=None
    survival : {"nsga2", "controlled_elitism"} or pymoo Survival, default=None
        None is "controlled_elitism" for the two proposals, else "nsga2".
    termination : pymoo Termination or tuple, default=None
        Such as ``("n_eval", 10_000)``. It replaces `generations` and `patience`.
    callback : pymoo Callback or callable, default=None
        Gets the algorithm after each generation.
    population_size : int, default=None
        None is 200 for the paper methods, and as many children per generation. For "refined" it is
        80, and there are a quarter as many children.
    generations : int, default=None
        The most after the first population. None is 1,000; for "refined", 175 and 1 more per class.
    patience : int, default=None
        Stop after so many generations with next to no progress; 0 is never. None is 32 for
        "refined", else 0.
    initial_rules : int, default=None
        Rules in a set of the first population. None is 20, and 4 for "refined".
    dont_care_probability : float, default=None
        The chance that an unguided rule leaves a feature out. None is max(0.8, 1 - 3 / n_features).
    crossover_probability : float, default=None
        For two sets, and for two rules in the Michigan step. None is 0.9, and 0.05 for "refined".
    mutation_probability : float, default=None
        The share of children that are exposed to mutation. None is 1, and 0.05 for "refined".
    michigan_probability : float, default=None
        The chance that a child takes the Michigan step. None is 0.5, and 1 for "refined".
    elitism_ratio : float, default=None
        Under controlled elitism, each front's places as a share of the one before. None is 0.65.
    guidance : {"unguided", "guided", "half_guided", "auto"}, default=None
        Whether better-ranked features are likelier to be in new rules. None is "auto" for
        "proposal2", else "unguided".
    half_guided_above : int, default=None
        "auto" is "half_guided" above so many features, and "guided" otherwise. None is 30.
    factor : int, default=None
        A larger one gives guided rules fewer conditions. None makes them as long as unguided ones.
    probability_function : callable, default=None
        Takes the array of mean ranks, 1 being best, and returns each feature's chance to be in a
        guided rule. It replaces the formula with `factor`.
    criteria : list of str, default=None
        The rankers to average. None is all seven.
    n_bins : int, default=None
        Bins per numeric feature for the rankers. None is 10.
    class_weight : dict or "balanced", default=None
        Weights the rows in confidences, rule fitness, the loss and the ELSE.
    categorical_features : list of names or positions, or a boolean mask, default=None
        Numeric columns that hold categories. Text, category and boolean columns always do.
    max_time : float, default=None
        Seconds for the whole fit, compilation aside. It can overrun by the time to prepare the
        columns, run a generation and measure the front. The result depends on the machine's speed.
    n_jobs : int, default=None
        Threads; they help from some thousands of rows, and never change the result. None is 1.
    verbose : bool, default=False
        Show a progress bar if standard error is a terminal.
    random_state : int, RandomState or Generator, default=None
        An int is the `seed` of pymoo's `minimize`.

    Attributes
    ----------
    front_ : list of RuleBase
        The non-dominated rule sets, simplest first.
    rule_base_ : RuleBase
        The member that predicts: the one with the lowest `training_loss` plus `size_cost`, or the
        best in the first of other objectives. The paper methods put no cost on size.
    population_ : ndarray of shape (population_size, max_rules * n_features)
        The last population, as `RuleSetProblem` encodes it.
    settings_ : dict
        Every choice as it was used, with those of the method and of the data filled in.
    history_ : DataFrame
        A row per generation, from 0 for the first population.
    classes_ : ndarray of shape (n_classes,)
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only where X has text column names.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = FuzzyGBMLClassifier(random_state=0).fit(X, y)
    >>> model.select(max_rules=3).score(X, y) > 0.9
    True
    """

    def __init__(
        self,
        method: str = DEFAULT_METHOD,
        *,
        objectives: Any = None,
        max_conditions: int | None = None,
        max_rules: int | None = None,
        max_rule_length: int | None = None,
        monotonic_cst: Any = None,
        terms: Mapping[Any, Mapping[str, Sequence[float]]] | None = None,
        term_shapes: str | None = None,
        voting: str | None = None,
        rule_weight: Callable[[np.ndarray], Any] | None = None,
        shrinkage: float | None = None,
        size_penalty: float | None = None,
        candidate_columns: int | None = None,
        max_samples: int | None = None,
        algorithm: Any = None,
        sampling: Any = None,
        crossover: Any = None,
        mutation: Any = None,
        survival: Any = None,
        termination: Any = None,
        callback: Callable[[Any], object] | None = None,
        population_size: int | None = None,
        generations: int | None = None,
        patience: int | None = None,
        initial_rules: int | None = None,
        dont_care_probability: float | None = None,
        crossover_probability: float | None = None,
        mutation_probability: float | None = None,
        michigan_probability: float | None = None,
        elitism_ratio: float | None = None,
        guidance: str | None = None,
        half_guided_above: int | None = None,
        factor: int | None = None,
        probability_function: Callable[[np.ndarray], Any] | None = None,
        criteria: Sequence[str] | None = None,
        n_bins: int | None = None,
        class_weight: Any = None,
        categorical_features: Any = None,
        max_time: float | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self.method = method
        self.objectives = objectives
        self.max_conditions = max_conditions
        self.max_rules = max_rules
        self.max_rule_length = max_rule_length
        self.monotonic_cst = monotonic_cst
        self.terms = terms
        self.term_shapes = term_shapes
        self.voting = voting
        self.rule_weight = rule_weight
        self.shrinkage = shrinkage
        self.size_penalty = size_penalty
        self.candidate_columns = candidate_columns
        self.max_samples = max_samples
        self.algorithm = algorithm
        self.sampling = sampling
        self.crossover = crossover
        self.mutation = mutation
        self.survival = survival
        self.termination = termination
        self.callback = callback
        self.population_size = population_size
        self.generations = generations
        self.patience = patience
        self.initial_rules = initial_rules
        self.dont_care_probability = dont_care_probability
        self.crossover_probability = crossover_probability
        self.mutation_probability = mutation_probability
        self.michigan_probability = michigan_probability
        self.elitism_ratio = elitism_ratio
        self.guidance = guidance
        self.half_guided_above = half_guided_above
        self.factor = factor
        self.probability_function = probability_function
        self.criteria = criteria
        self.n_bins = n_bins
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Evolve the front.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
        sample_weight : array-like of shape (n_rows,), default=None
            None is equal weights. A row of weight 0 has no effect at all. Under summed votes, whole
            weights of which the least is under 10 count as repeated rows, and others are relative.
        """
        fit_and_tell(self, X, y, sample_weight, lambda text: warnings.warn(text, stacklevel=4))
        return self

    @property
    def population_(self) -> np.ndarray:
        """The last population. A loaded model has none."""
        return self._population.unpacked()

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's label.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_features)
        """
        table = self._checked(X)
        return self.rule_base_.predict(table)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return an array of shape (n_rows, n_classes), whose argmax is what `predict` gives.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_features)
        """
        table = self._checked(X)
        return self.rule_base_.predict_proba(table)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy. Unlike scikit-learn's, this takes labels such as 3.5.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
        sample_weight : array-like of shape (n_rows,), default=None
        """
        from sklearn.metrics import accuracy_score

        predicted, y = self.predict(X), column_or_1d(y)
        if self.classes_.dtype.kind == "f" and y.dtype.kind in "iuf":
            predicted, y = predicted.astype(str), y.astype(predicted.dtype).astype(str)
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))

    def select(
        self,
        *,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        index: int | None = None,
        **limits: float,
    ) -> Self:
        """Return a fitted copy that uses the best member of the front within limits.

        Parameters
        ----------
        max_rules, max_conditions : int, default=None
            None is no limit.
        index : int, default=None
            Use ``front_[index]``.
        **limits : float
            ``max_features``, or ``max_`` and any objective's name, such as ``max_gap=0.05``.
        """
        check_is_fitted(self)
        sizes = {"max_rules": max_rules, "max_conditions": max_conditions}
        selected = copy.copy(self)
        selected.front_, selected.rule_base_ = (
            list(self.front_),
            select(self.front_, index, sizes | limits),
        )
        return selected

    def with_costs(self, costs: Any) -> Self:
        """Return a fitted copy that predicts the class with the largest cost x probability.

        The probabilities stay as they are, so its `predict` is no longer their argmax.

        Parameters
        ----------
        costs : dict, "balanced" or None
            The cost of missing a row of each class, which is 1 unless it is given. "balanced" is
            in proportion to the classes' rarity.
        """
        check_is_fitted(self)
        return changed_copy(self, lambda member: member.with_costs(costs))

    def explain(self, X: Any) -> Explanation:
        """Return, per row, the class, the rules that fired and why, and the best rival class.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_features)
        """
        table = self._checked(X)
        return self.rule_base_.explain(table)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, which `load_model` reads.

        Parameters
        ----------
        path : str or path
        """
        write_model(parts_of(self), path)

    def _checked(self, X: Any) -> TableLike:
        check_is_fitted(self)
        return checked_table(self, X, reset=False)

    def _repr_html_inner(self) -> str:
        rules = self.rule_base_._repr_html_() if self.__sklearn_is_fitted__() else ""
        return super()._repr_html_inner() + rules

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle = super()._repr_mimebundle_(**options)
        if "text/html" in bundle:
            bundle["text/html"] = self._repr_html_inner()
        return bundle

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rule_base_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def fit_and_tell(
    model: FuzzyGBMLClassifier, X: Any, y: Any, sample_weight: Any, tell: Callable[[str], object]
) -> None:
    """Fit a classifier, and hand its warnings to `tell`. No filter could do that for one thread."""
    # Imported here, so that loading a model and predicting do not wait for pymoo.
    from fuzzy_gbml.search.run import evolve

    parameters, table = model.get_params(deep=False), as_table(X)
    choices = choices_of(parameters)
    names_of(table)
    checked_table(copy.copy(model), table, reset=True)  # what would fail at the end fails now
    for message in idle_keywords(parameters, choices):
        tell(message)
    is_seed = isinstance(model.random_state, Integral) and int(model.random_state) >= 0
    front, history, choices, population = evolve(
        table,
        y,
        choices,
        seed=int(model.random_state) if is_seed else seed_of(model.random_state),
        sample_weight=sample_weight,
        n_jobs=effective_n_jobs(model.n_jobs or 1),
        **{name: parameters[name] for name in _FOR_THE_RUN},
    )
    # Nothing is set before this point, so a failed refit leaves the earlier model whole.
    checked_table(model, table, reset=True)
    model.classes_, model.front_, model.rule_base_ = front[0].classes, front, best_of(front)
    model.history_, model.settings_, model._population = history, dict(vars(choices)), population
    if unreached := unreached_classes(model.rule_base_, parameters):
        tell(unreached)


def changed_copy[Fitted: FuzzyGBMLClassifier](
    model: Fitted, change: Callable[[RuleBase], RuleBase]
) -> Fitted:
    """Return a copy of a fitted classifier, with each member changed."""
    changed, members = copy.copy(model), {m: change(m) for m in (*model.front_, model.rule_base_)}
    changed.front_, changed.rule_base_ = (
        [members[m] for m in model.front_],
        members[model.rule_base_],
    )
    return changed


def parts_of(model: FuzzyGBMLClassifier) -> ModelParts:
    """Return what a fitted classifier's file holds."""
    check_is_fitted(model)
    settings, has_names = model.get_params(deep=False), hasattr(model, "feature_names_in_")
    return ModelParts(settings, model.settings_, model.front_, model.rule_base_, has_names)


def load_model(path: str | os.PathLike[str]) -> FuzzyGBMLClassifier:
    """Read a model that `FuzzyGBMLClassifier.save` wrote. No code in the file is ever run.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    FuzzyGBMLClassifier
        Fitted, with the same front and chosen member. It has no `history_` or `population_`.

    Raises
    ------
    ValueError
        If the file is not a model, is damaged, or comes from a newer format.
    """
    return classifier_of(read_model(path))


def classifier_of(parts: ModelParts) -> FuzzyGBMLClassifier:
    """Return the fitted classifier that a file's parts describe."""
    model = FuzzyGBMLClassifier()
    known = parts.settings.keys() & model.get_params(deep=False)
    model.set_params(**{name: parts.settings[name] for name in known})
    model.classes_, model.front_, model.rule_base_ = parts.chosen.classes, parts.front, parts.chosen
    model.settings_, names = parts.resolved_settings, parts.chosen.columns.names
    model.n_features_in_ = len(names)
    if parts.has_feature_names:
        model.feature_names_in_ = np.array(names, dtype=object)
    return model
