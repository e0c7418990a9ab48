"""A labelled table as a pymoo problem."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from pymoo.core.problem import Problem

from fuzzy_gbml.choices import checked
from fuzzy_gbml.data.validation import training_data
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.search.arrays.encoding import NO_RULE
from fuzzy_gbml.search.arrays.pool import RuleSets
from fuzzy_gbml.search.objectives import GivenTable, Objectives
from fuzzy_gbml.search.scorers import SingleWinner, SummedVotes
from fuzzy_gbml.search.scoring import Limits
from fuzzy_gbml.terms.vocabulary import checked_terms
from fuzzy_gbml.utils.limits import LIMITS


class RuleSetProblem(Problem):
    """Find small sets of fuzzy rules that classify a table well.

    An individual's X is `max_rules` x `n_features` whole numbers, flattened: for each rule, a term
    number per column as `RuleBase.from_antecedents` takes them. 0 is don't care, and a rule that is
    -1 throughout is not there. Invalid rules count for nothing.

    Parameters
    ----------
    X : DataFrame or array-like of shape (n_rows, n_features)
    y : array-like of shape (n_rows,)
    objectives : str or list, default="rules"
        As for `FuzzyGBMLClassifier`.
    scorer : SingleWinner or SummedVotes, default=None
        How a set's rules are weighted and vote. None is `SingleWinner()`.
    max_rules : int, default=40
    max_rule_length, max_conditions : int, default=None
        The most conditions in a rule, and in a set. None is no limit.
    terms, sample_weight, class_weight, categorical_features : default=None
        As for `FuzzyGBMLClassifier`.
    n_jobs : int, default=1
        Threads.

    Attributes
    ----------
    n_features, max_rules : int
    n_terms : ndarray of shape (n_features,)
        Each column's terms are numbered from 1 to this.
    data : TrainingData
        The encoded `values`, `labels` and `classes`.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        objectives: Any = "rules",
        *,
        scorer: SingleWinner | SummedVotes | None = None,
        max_rules: int = 40,
        max_rule_length: int | None = None,
        max_conditions: int | None = None,
        terms: Any = None,
        sample_weight: Any = None,
        class_weight: Any = None,
        categorical_features: Any = None,
        n_jobs: int = 1,
    ) -> None:
        scorer = scorer or SingleWinner()
        self.data = training_data(
            X, y, categorical_features, class_weight=class_weight, sample_weight=sample_weight
        )
        self.n_features, self.max_rules = self.data.values.shape[1], checked("max_rules", max_rules)
        length = checked("max_rule_length", max_rule_length) or LIMITS["conditions in a rule"]
        most = checked("max_conditions", max_conditions) or self.max_rules * length
        limits = Limits(self.max_rules, min(length, most, self.n_features), most)
        given = checked_terms(terms, self.data.columns)
        self.scoring = scorer.scoring(self.data, given, limits, checked("n_jobs", n_jobs))
        self.objectives = Objectives(
            objectives,
            GivenTable(X, y, sample_weight),
            self.data.columns,
            self.data.classes,
            isinstance(scorer, SummedVotes),
        )
        self.n_terms = self.scoring.n_terms
        data, n_var = self.data, self.max_rules * self.n_features
        highest = np.tile(self.n_terms, self.max_rules)
        super().__init__(n_var, len(self.objectives), xl=NO_RULE, xu=highest, vtype=int)
        self.data = data  # pymoo keeps its spare keywords under this name

    def antecedents(self, X: Any) -> np.ndarray:
        """Return a view of X whose last two axes are rules and features.

        Parameters
        ----------
        X : ndarray of shape (..., n_var)
        """
        return np.reshape(X, (*np.shape(X)[:-1], self.max_rules, self.n_features))

    def encode(self, rule_bases: Iterable[RuleBase]) -> np.ndarray:
        """Return the X of individuals with these models' conditions.

        Parameters
        ----------
        rule_bases : list of RuleBase
            They may come from other rows. Columns, categories and terms are matched by name, and
            fitted breakpoints move to the nearest that this problem has.
        """
        return np.array([self.scoring.numbers_of(rules) for rules in rule_bases])

    def rule_base(self, x: Any) -> RuleBase:
        """Return one individual as a model.

        Parameters
        ----------
        x : ndarray of shape (n_var,)
        """
        return self.objectives.labelled(self.scoring.rule_bases(self.sets_of([x])))[0]

    def front(self, X: Any) -> list[RuleBase]:
        """Return the classifier's `front_` for a last population.

        Parameters
        ----------
        X : ndarray of shape (n_individuals, n_var)
        """
        return self.scoring.front(self.sets_of(np.atleast_2d(X)), self.objectives, lambda: True)

    def sets_of(self, X: Any) -> RuleSets:
        """Return individuals as settled sets, which are valid until the next call."""
        self.scoring.make_room(len(X))
        sets = self.scoring.decode(X)
        self.scoring.settle(sets, self.scoring.new_sets(1), np.zeros(len(X), np.intp))
        return sets

    def varied(self, X: Any, generator: Any, vary: Callable[[RuleSets], object]) -> np.ndarray:
        """Return individuals after a kernel changed them. One left with no rule stays as it was."""
        self.scoring.seed(generator)
        sets, everyone = self.sets_of(X), np.arange(len(X))
        before = sets.take(everyone)
        vary(sets)
        self.scoring.settle(sets, before, everyone)
        return self.scoring.encode(sets)

    def _evaluate(self, X: np.ndarray, out: dict[str, Any], *_: Any, **__: Any) -> None:
        sets = self.sets_of(X)
        out["measures"] = measures = self.scoring.measure(sets)
        out["F"] = self.objectives.of_sets(self.scoring, sets, measures)
