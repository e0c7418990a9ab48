"""A fitted list of fuzzy IF-THEN rules."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax
from sklearn.utils import check_consistent_length

from fuzzy_gbml.data.columns import Columns
from fuzzy_gbml.data.validation import TrainingData, encode_labels, training_data
from fuzzy_gbml.rules import explaining, printing
from fuzzy_gbml.rules.consequents import INVALID, choose_consequents, class_weights_of
from fuzzy_gbml.rules.export import python as python_export
from fuzzy_gbml.rules.export import tables as exporting
from fuzzy_gbml.rules.inference import ELSE, Decisions, Inference, conditions_of, decide
from fuzzy_gbml.terms.terms import Terms


class Condition(NamedTuple):
    """One "feature is term" of a rule."""

    feature: str
    term: str
    breakpoints: tuple[float, ...] | None  # as in `Terms`; None for a category
    when_missing: float


class Rule(NamedTuple):
    """One rule, with the training rows that it decides and those of them that it gets right."""

    conditions: tuple[Condition, ...]
    label: Any
    weight: float
    n_decided: int
    n_right: int


@dataclass(frozen=True, eq=False, repr=False)
class RuleBase:
    """Rules that predict and print without the search that found them.

    Get one from `FuzzyGBMLClassifier` or `from_antecedents`.

    Attributes
    ----------
    columns : Columns
    classes : ndarray of shape (n_classes,)
    terms : Terms
    antecedents : tuple of tuple of int
        Each rule's positions in `terms`, ascending.
    consequents : ndarray of shape (n_rules,)
        Each rule's position in `classes`.
    weights : float32 ndarray of shape (n_rules,)
    class_shares : ndarray of shape (n_classes,)
        Each class's share of the weighted training rows.
    base_votes : ndarray of shape (n_classes,) or None
        None for the single winner. Otherwise each class adds its rules' votes to its base vote,
        the probabilities are the softmax of the sums, and the ELSE's rows can be right.
    n_decided, n_right : tuple of int
        Training rows per rule, and last for the ELSE.
    training_error : float
        The fraction of training rows that are errors, as `error` counts them.
    training_loss : float
        What the search minimised; class weights apply. Under the single winner it is the share of
        errors, and under summed votes the log loss per row, with its penalties.
    size_cost : float
        What the model's size is expected to add to that loss on new rows.
    log_loss : float or None
        Under summed votes, the log loss per weighted training row, without penalties.
    """

    columns: Columns
    classes: np.ndarray
    terms: Terms
    antecedents: tuple[tuple[int, ...], ...]
    consequents: np.ndarray
    weights: np.ndarray
    class_shares: np.ndarray
    base_votes: np.ndarray | None = None
    n_decided: tuple[int, ...] = ()
    n_right: tuple[int, ...] = ()
    training_error: float = np.nan
    training_loss: float = np.nan
    size_cost: float = 0.0
    log_loss: float | None = None

    @classmethod
    def from_antecedents(
        cls,
        antecedents: Iterable[Sequence[int]],
        X: Any,
        y: Any,
        *,
        class_weight: Any = None,
        categorical_features: Any = None,
    ) -> "RuleBase":
        """Learn the classes and weights of given rules, and drop the invalid ones.

        Each antecedent has a term number per column: 0 for don't care, 1 to 14 for the triangles,
        or from 1 for a column's sorted categories. A constant column is always don't care.

        Examples
        --------
        >>> rules = RuleBase.from_antecedents([[3], [5]], [[0.0], [1.0], [4.0]], ["a", "a", "b"])
        >>> rules.predict([[0.5], [3.0]]).tolist()
        ['a', 'b']
        """
        data = training_data(X, y, categorical_features)
        class_weights = class_weights_of(class_weight, data.classes, data.labels)
        terms = Terms.learn(data.columns, data.values)
        starts = terms.column_starts(len(data.columns.names))
        given = [_term_positions(numbers, starts, data.columns) for numbers in antecedents]

        coverage = np.empty((len(given), len(data.classes)))
        for rule, antecedent in enumerate(given):
            unweighted = cls.assemble(data, class_weights, terms, [antecedent], [0], [1.0])
            compatibility = unweighted.decide(data.values, strengths=True).strengths[0]
            coverage[rule] = np.bincount(data.labels, compatibility)
        consequents, weights = np.empty(len(given), np.int32), np.empty(len(given), np.float32)
        choose_consequents(coverage, class_weights, consequents, weights)
        valid = np.flatnonzero(consequents != INVALID)
        kept = [given[rule] for rule in valid]
        rules = cls.assemble(data, class_weights, terms, kept, consequents[valid], weights[valid])
        return rules.measured(data, class_weights)

    @classmethod
    def assemble(
        cls,
        data: TrainingData,
        class_weights: np.ndarray,
        terms: Terms,
        antecedents: Iterable[Iterable[int]],
        consequents: Any,
        weights: Any,
    ) -> "RuleBase":
        """Return learned rules as a rule base that is not yet `measured`."""
        class_totals = np.bincount(data.labels) * class_weights
        return cls(
            data.columns,
            data.classes,
            terms,
            tuple(tuple(map(int, antecedent)) for antecedent in antecedents),
            np.array(consequents, np.int32),
            np.array(weights, np.float32),
            class_shares=class_totals / class_totals.sum(),
        )

    def measured(self, data: TrainingData, class_weights: np.ndarray) -> "RuleBase":
        """Return a copy with its row counts, error and loss on the training data."""
        decisions = self.decide(data.values, scores=self.base_votes is not None)
        lines = np.where(decisions.deciders == ELSE, self.n_rules, decisions.deciders)
        is_right = decisions.predicted == data.labels
        is_error = self._is_error(decisions, data.labels)
        class_errors = np.bincount(data.labels[is_error], minlength=len(self.classes))
        loss = (class_errors * class_weights).sum() / (
            np.bincount(data.labels) * class_weights
        ).sum()
        log_loss = None
        if self.base_votes is not None:
            own = log_softmax(decisions.scores, axis=0)[data.labels, np.arange(len(data.labels))]
            log_loss = -float(np.average(own, weights=class_weights[data.labels])) + 0.0
        return replace(
            self,
            log_loss=log_loss,
            n_decided=tuple(np.bincount(lines, minlength=self.n_rules + 1).tolist()),
            n_right=tuple(np.bincount(lines[is_right], minlength=self.n_rules + 1).tolist()),
            training_error=float(is_error.mean()),
            training_loss=float(loss),
        )

    @property
    def n_rules(self) -> int:
        """The number of rules, the ELSE aside."""
        return len(self.antecedents)

    @property
    def n_conditions(self) -> int:
        """The number of conditions in all rules."""
        return sum(map(len, self.antecedents))

    @cached_property
    def used_columns(self) -> list[int]:
        """The positions of the columns that some rule reads, ascending."""
        return sorted({int(self.terms.columns[t]) for terms in self.antecedents for t in terms})

    @property
    def else_label(self) -> Any:
        """The label of rows that no rule decides."""
        return self.classes.tolist()[self._inference.else_class]

    @property
    def rules(self) -> list[Rule]:
        """The rules, in the user's names and units."""
        labels = self.classes[self.consequents].tolist()
        conditions = [tuple(map(self.condition, antecedent)) for antecedent in self.antecedents]
        weights = [float(str(weight)) for weight in self.weights]  # 0.44, not 0.4399999976158142
        return list(map(Rule, conditions, labels, weights, self.n_decided, self.n_right))

    def condition(self, term: int) -> Condition:
        """Describe the term at this position in `terms`."""
        column = self.terms.columns[term]
        breakpoints = tuple(self.terms.breakpoints[term].tolist())
        return Condition(
            self.columns.names[column],
            self.terms.names[term],
            None if self.columns.is_categorical[column] else breakpoints,
            float(self.terms.when_missing[term]),
        )

    def encode(self, X: Any) -> np.ndarray:
        """Return X as `decide` takes it, with a warning for new categories that the rules meet."""
        return self.columns.encode(X, self.used_columns)

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's label; the ELSE gives it where no rule decides."""
        slices = self.columns.encode_in_slices(X, self.used_columns)
        return self.classes.take(np.concatenate([self.decide(rows).predicted for rows in slices]))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return an array of shape (n_rows, n_classes), whose argmax is what `predict` gives."""
        return self.probabilities(self.decide(self.encode(X), scores=True))

    def rejected(self, X: Any) -> np.ndarray:
        """Return the mask of the rows that no rule decides."""
        return self.decide(self.encode(X)).deciders == ELSE

    def error(self, X: Any, y: Any) -> float:
        """Return the fraction of errors. Under the single winner, a rejected row is one."""
        return errors_of([self], X, y)[0]

    def decide(self, values: np.ndarray, **wanted: bool) -> Decisions:
        """Classify rows from `encode`; ask for ``scores=True`` or ``strengths=True``."""
        return decide(self._inference, values, **wanted)

    def probabilities(self, decisions: Decisions) -> np.ndarray:
        """Return the class probabilities of decisions made with ``scores=True``."""
        if self.base_votes is not None:
            return softmax(decisions.scores, axis=0).T
        scores = np.where(decisions.deciders == ELSE, self.class_shares[:, None], decisions.scores)
        return (scores / scores.sum(axis=0)).T

    def to_frame(self) -> pd.DataFrame:
        """Return a table with a row per rule, and a last one for the ELSE."""
        return printing.rule_frame(self)

    def to_markdown(self) -> str:
        """Return the rules as a Markdown table."""
        return exporting.to_markdown(self)

    def to_latex(self) -> str:
        """Return the rules as a LaTeX table that needs no package."""
        return exporting.to_latex(self)

    def to_python(self, name: str = "predict") -> str:
        """Return the source of a function that labels one row, with the standard library alone."""
        return python_export.to_python(self, name)

    def explain(self, X: Any) -> explaining.Explanation:
        """Return, per row, the class, the rules that fired and why, and the best rival class."""
        return explaining.explain(self, X)

    def _repr_html_(self) -> str:
        return exporting.to_html(self)

    def __str__(self) -> str:
        return printing.rule_text(self)

    def __repr__(self) -> str:
        return (
            f"RuleBase(n_rules={self.n_rules}, n_conditions={self.n_conditions}, "
            f"training_error={self.training_error:.4f})"
        )

    @cached_property
    def _inference(self) -> Inference:
        votes = self.base_votes
        return Inference(
            *conditions_of(self.terms, self.antecedents),
            np.array(self.consequents, np.int32),
            np.array(self.weights, np.float32),
            base_votes=np.zeros(len(self.classes)) if votes is None else np.array(votes, float),
            else_class=int(np.argmax(self.class_shares if votes is None else votes)),
            is_summed=votes is not None,
        )

    def __getstate__(self) -> dict[str, Any]:
        # Arrays may come back read-only, and the kernel would be compiled again for them.
        return {name: value for name, value in vars(self).items() if name != "_inference"}

    def _is_error(self, decisions: Decisions, labels: np.ndarray) -> np.ndarray:
        is_wrong = decisions.predicted != labels
        return is_wrong | (decisions.deciders == ELSE) if self.base_votes is None else is_wrong


def errors_of(members: Sequence[RuleBase], X: Any, y: Any) -> list[float]:
    """Return the `error` of each member of one front. Encoding takes longest, and is done once."""
    classes, labels = encode_labels(y)
    values = members[0].columns.encode(X, {i for each in members for i in each.used_columns})
    check_consistent_length(values, labels)
    known = {label: position for position, label in enumerate(members[0].classes.tolist())}
    positions = np.array([known.get(label, -1) for label in classes.tolist()])[labels]
    return [float(each._is_error(each.decide(values), positions).mean()) for each in members]


def _term_positions(numbers: Sequence[int], starts: np.ndarray, columns: Columns) -> list[int]:
    """Turn an antecedent's term numbers into positions in the terms."""
    if np.shape(numbers) != (len(columns.names),):
        raise ValueError(f"An antecedent needs {len(columns.names)} term numbers, one per column.")
    positions = []
    for name, number, first, stop in zip(columns.names, numbers, starts, starts[1:], strict=False):
        if number == 0 or first == stop:
            continue
        if number not in range(1, stop - first + 1):
            raise ValueError(f"Column {name!r} has terms 0 to {stop - first}; got {number}.")
        positions.append(first + int(number) - 1)
    return positions
