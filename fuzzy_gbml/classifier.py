"""The scikit-learn classifier."""

import copy
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, column_or_1d
from sklearn.utils.validation import check_is_fitted

from fuzzy_gbml.data.columns import Table
from fuzzy_gbml.data.validation import checked_table, seed_of, training_data
from fuzzy_gbml.methods import DEFAULT_METHOD
from fuzzy_gbml.parameters import choices_of
from fuzzy_gbml.rules.consequents import class_weights_of
from fuzzy_gbml.rules.rule_base import RuleBase

if TYPE_CHECKING:
    from fuzzy_gbml.rules.explaining import Explanation


class FuzzyGBMLClassifier(ClassifierMixin, BaseEstimator):
    """Evolve small sets of fuzzy IF-THEN rules along the accuracy/size Pareto front.

    A parameter left at None takes the method's value. Brackets below give that of the three paper
    methods, and then that of "refined" where it differs.

    Parameters
    ----------
    method : {"refined", "original", "proposal1", "proposal2"}
        A named set of choices. "refined" aims at accuracy on new rows. The paper methods are plain
        NSGA-II; controlled elitism; and that with guidance.
    objectives : {"rules", "conditions", "both", "weighted"}
        The size to minimise beside the training loss ("rules"), or one weighted sum of all.
    population_size : int
        Rule sets in the population, and children per generation (200; 30).
    generations : int
        Generations of children, at most (1,000; 100).
    initial_rules, max_rules : int
        Rules in a set at the start (20), and at most (40; 80).
    max_rule_length : int
        The most conditions in a rule (256; 5).
    dont_care_probability : float
        The chance that an unguided rule leaves a feature out: max(0.8, 1 - 3 / n_features).
    crossover_probability : float
        For two rule sets, and for two rules in the Michigan step (0.9; 0.5).
    michigan_probability : float
        The chance that a child takes the Michigan step (0.5; 1).
    survival : {"nsga2", "controlled_elitism"}
    elitism_ratio : float
        Under controlled elitism, each front's places as a share of the one before (0.65).
    guidance : {"unguided", "guided", "half_guided", "auto"}
        Whether better-ranked features are likelier to be in new rules. "auto" is "half_guided"
        above `half_guided_above` features (30), and "guided" otherwise.
    half_guided_above : int
    factor : int
        A larger one gives guided rules fewer conditions (as many as unguided ones).
    probability_function : callable
        Takes the array of mean ranks, 1 being best, and returns each feature's chance to be in a
        guided rule. It replaces the formula with `factor`.
    criteria : list of str
        The rankers to average (all seven).
    n_bins : int
        Bins per numeric feature for the rankers (10).
    term_shapes : {"triangles", "ramps", "ramps_and_cuts"}
        14 even triangles per column; ramps between its quantiles; or those and steep terms where
        the classes change ("triangles"; "ramps_and_cuts").
    voting : {"single_winner", "summed"}
        The strongest rule decides, and errors are minimised; or votes add up, and the weights are
        fitted together by log loss ("single_winner"; "summed"). The next four need "summed".
    shrinkage : float
        The penalty on rule weights (0.2); 0 is off.
    size_penalty : float
        Multiplies the price of rules and conditions (1). More gives smaller models; 0 is off.
    candidate_columns : int
        Columns tried for each condition of a new rule (16).
    max_samples : int
        The search thins the largest classes of a table with more rows (10,000).
    patience : int
        Stop after this many generations with next to no progress; 0 is off (0; 20).
    class_weight : dict or "balanced"
        Weights the rows in confidences, rule fitness, the loss and the ELSE.
    categorical_features : list of names or positions, or a boolean mask
        Numeric columns that hold categories. Text, category and boolean columns always do.
    max_time : float
        Seconds for the ranking, the first population and the generations, compilation aside. The
        result then depends on the machine's speed.
    n_jobs : int
        Threads; they help from some thousands of rows, and never change the result.
    verbose : bool
        Show a progress bar if standard error is a terminal.
    random_state : int, RandomState or Generator

    Attributes
    ----------
    front_ : list of RuleBase
        The non-dominated rule sets, simplest first.
    rule_base_ : RuleBase
        The member that predicts: the one with the lowest `training_loss` plus `size_cost`.
        The paper methods put no cost on size.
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
        objectives: str | None = None,
        population_size: int | None = None,
        generations: int | None = None,
        initial_rules: int | None = None,
        max_rules: int | None = None,
        max_rule_length: int | None = None,
        dont_care_probability: float | None = None,
        crossover_probability: float | None = None,
        michigan_probability: float | None = None,
        survival: str | None = None,
        elitism_ratio: float | None = None,
        guidance: str | None = None,
        half_guided_above: int | None = None,
        factor: int | None = None,
        probability_function: Callable[[np.ndarray], Any] | None = None,
        criteria: Sequence[str] | None = None,
        n_bins: int | None = None,
        term_shapes: str | None = None,
        voting: str | None = None,
        shrinkage: float | None = None,
        size_penalty: float | None = None,
        candidate_columns: int | None = None,
        max_samples: int | None = None,
        patience: int | None = None,
        class_weight: Any = None,
        categorical_features: Any = None,
        max_time: float | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self.method = method
        self.objectives = objectives
        self.population_size = population_size
        self.generations = generations
        self.initial_rules = initial_rules
        self.max_rules = max_rules
        self.max_rule_length = max_rule_length
        self.dont_care_probability = dont_care_probability
        self.crossover_probability = crossover_probability
        self.michigan_probability = michigan_probability
        self.survival = survival
        self.elitism_ratio = elitism_ratio
        self.guidance = guidance
        self.half_guided_above = half_guided_above
        self.factor = factor
        self.probability_function = probability_function
        self.criteria = criteria
        self.n_bins = n_bins
        self.term_shapes = term_shapes
        self.voting = voting
        self.shrinkage = shrinkage
        self.size_penalty = size_penalty
        self.candidate_columns = candidate_columns
        self.max_samples = max_samples
        self.patience = patience
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Evolve the front on a table of shape (n_rows, n_features) and its labels."""
        # Imported here, so that loading a model and predicting do not wait for pymoo.
        from fuzzy_gbml.search.run import evolve

        choices = choices_of(self.get_params(deep=False))
        data = training_data(X, y, self.categorical_features)
        checked_table(copy.copy(self), X, reset=True)  # what would fail at the end fails now
        front, history = evolve(
            data,
            class_weights_of(self.class_weight, data.classes, data.labels),
            choices,
            seed=seed_of(self.random_state),
            n_jobs=effective_n_jobs(self.n_jobs or 1),
            max_time=self.max_time,
            verbose=self.verbose,
        )
        # Nothing is set before this point, so a failed refit leaves the earlier model whole.
        checked_table(self, X, reset=True)
        self.classes_, self.front_, self.history_ = data.classes, front, history
        self.rule_base_ = _best_of(front)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's label."""
        table = self._checked(X)
        return self.rule_base_.predict(table)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return an array of shape (n_rows, n_classes), whose argmax is what `predict` gives."""
        table = self._checked(X)
        return self.rule_base_.predict_proba(table)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy. Unlike scikit-learn's, this takes labels such as 3.5."""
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
    ) -> Self:
        """Return a fitted copy that uses the best member within limits, or ``front_[index]``."""
        check_is_fitted(self)
        if index is not None and not -len(self.front_) <= index < len(self.front_):
            raise ValueError(f"The front has members 0 to {len(self.front_) - 1}; got {index}.")
        candidates = self.front_ if index is None else [self.front_[index]]
        allowed = [
            member
            for member in candidates
            if (max_rules is None or member.n_rules <= max_rules)
            and (max_conditions is None or member.n_conditions <= max_conditions)
        ]
        if not allowed:
            raise ValueError(
                "No member of the front is that small: the simplest has "
                f"{candidates[0].n_rules} rules and {candidates[0].n_conditions} conditions."
            )
        selected = copy.copy(self)
        selected.front_, selected.rule_base_ = list(self.front_), _best_of(allowed)
        return selected

    def explain(self, X: Any) -> "Explanation":
        """Return, per row, the class, the rules that fired and why, and the best rival class."""
        from fuzzy_gbml.rules.explaining import explain

        table = self._checked(X)
        return explain(self.rule_base_, table)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, which `load_model` reads."""
        from fuzzy_gbml.model_file.write import save_model

        save_model(self, path)

    def _checked(self, X: Any) -> Table:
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


def _best_of(members: list[RuleBase]) -> RuleBase:
    return min(members, key=lambda member: member.training_loss + member.size_cost)
