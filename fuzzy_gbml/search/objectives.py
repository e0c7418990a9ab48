"""What a search minimises: named measures of rule sets, and the user's own."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fuzzy_gbml.choices import SUM_WEIGHTS, objectives_by_name
from fuzzy_gbml.data.columns import Columns
from fuzzy_gbml.data.validation import checked_weights
from fuzzy_gbml.rules.arrays import ELSE
from fuzzy_gbml.rules.measuring import label_positions
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.search.arrays.pool import RuleSets
from fuzzy_gbml.search.pareto import non_dominated
from fuzzy_gbml.search.scoring import CONDITIONS, ERROR, LOSS, RULES, Scoring

_COLUMNS = {"loss": LOSS, "error": ERROR, "rules": RULES, "conditions": CONDITIONS}
_MOST_PREDICTIONS = 20_000_000  # in one batch


class GivenTable(NamedTuple):
    """Labelled rows as the user gave them."""

    X: Any
    y: Any
    sample_weight: Any = None


class Labels:
    """An array of text labels. Comparing it with one label needs no text, and is much faster."""

    def __init__(self, codes: np.ndarray, classes: np.ndarray) -> None:
        self._codes, self._classes, self.shape = codes, classes, codes.shape

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self._classes.astype(str).take(self._codes), dtype)

    def __eq__(self, other: object) -> Any:
        if not isinstance(other, str):
            return np.asarray(self) == np.asarray(other)
        labels = self._classes.tolist()
        return self._codes == (labels.index(other) if other in labels else -1)

    def __ne__(self, other: object) -> Any:
        return ~(self == other)

    def __len__(self) -> int:
        return len(self._codes)

    def __getitem__(self, index: Any) -> Any:
        part = Labels(self._codes[index], self._classes)
        return part if part.shape else np.asarray(part)[()]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(np.asarray(self), name)


class RuleSetBatch:
    """Some rule sets, as an objective function gets them. Each array is made when it is first read.

    Attributes
    ----------
    X, y
        The training table and its labels, as they were given.
    predictions : array-like of shape (n_sets, n_rows)
        The labels that `predict` would give, in the order of X's rows.
    rejected : ndarray of shape (n_sets, n_rows)
        Whether no rule decides the row.
    loss, error, n_rules, n_conditions, n_features : ndarray of shape (n_sets,)
    """

    def __init__(
        self,
        objectives: Objectives,
        measures: np.ndarray,
        decide: Callable[[], tuple[np.ndarray, np.ndarray]],
        count_features: Callable[[], np.ndarray],
    ) -> None:
        self.X, self.y, self._classes = objectives.table.X, objectives.table.y, objectives.classes
        self.loss, self.n_rules, self.n_conditions, self.error = measures.T.copy()
        self._decide, self._count_features = decide, count_features

    def __len__(self) -> int:
        return len(self.loss)

    @cached_property
    def decisions(self) -> tuple[np.ndarray, np.ndarray]:
        """The positions of `predictions` among the classes, and `rejected`."""
        return self._decide()

    @cached_property
    def predictions(self) -> Any:
        if self._classes.dtype.kind in "biuf":
            return self._classes.take(self.decisions[0], mode="wrap")
        return Labels(self.decisions[0], self._classes)

    @property
    def rejected(self) -> np.ndarray:
        return self.decisions[1]

    @cached_property
    def n_features(self) -> np.ndarray:
        return self._count_features()


class Objectives:
    """A search's objectives, on one table.

    Attributes
    ----------
    names : list of str
        Under "weighted", those of the three terms of the sum.
    """

    def __init__(
        self,
        objectives: Any,
        table: GivenTable,
        columns: Columns,
        classes: np.ndarray,
        is_summed: bool,
    ) -> None:
        self._parts = objectives_by_name(objectives)
        self.names, self.is_sum = [*self._parts], objectives == "weighted"
        self.table, self.columns, self.classes, self._is_summed = table, columns, classes, is_summed
        are_plain = all(isinstance(part, str) and part in _COLUMNS for part in self._parts.values())
        self._columns = np.array([_COLUMNS[name] for name in self.names]) if are_plain else None

    def __len__(self) -> int:
        return 1 if self.is_sum else len(self.names)

    @cached_property
    def values(self) -> np.ndarray:
        """All the rows, those of weight 0 too."""
        return self.columns.encode(self.table.X)

    def of_sets(self, scoring: Scoring, sets: RuleSets, measures: np.ndarray) -> np.ndarray:
        """Return a row of objective values for each measured set."""
        if self._columns is not None and not self.is_sum:  # the usual case, once a generation
            return measures.take(self._columns, axis=1)

        def batch(part: slice) -> RuleSetBatch:
            some = sets.take(part)
            return RuleSetBatch(
                self,
                measures[part],
                lambda: scoring.decide(some, self.values),
                lambda: scoring.n_features(some),
            )

        return self._points(measures, batch)

    def labelled(self, members: Sequence[RuleBase]) -> list[RuleBase]:
        """Return models with their `objectives` filled in."""
        measures = np.array([_measures_of(member) for member in members])

        def batch(part: slice) -> RuleSetBatch:
            counts = np.array([len(member.used_columns) for member in members[part]])
            return RuleSetBatch(
                self,
                measures[part],
                lambda: decisions_of(members[part], self.values),
                lambda: counts,
            )

        names = ["weighted"] if self.is_sum else self.names
        rows = zip(members, self._points(measures, batch).tolist(), strict=True)
        return [
            replace(member, objectives=dict(zip(names, row, strict=True))) for member, row in rows
        ]

    def front_of(self, members: Sequence[RuleBase]) -> list[RuleBase]:
        """Return the non-dominated models, `labelled` and simplest first."""
        members = self.labelled(members)
        points = np.array([[*member.objectives.values()] for member in members])
        sizes = np.array([(member.n_rules, member.n_conditions) for member in members])
        return [members[i] for i in self.front_positions(points, *sizes.T)]

    def front_positions(
        self, points: np.ndarray, n_rules: np.ndarray, n_conditions: np.ndarray
    ) -> np.ndarray:
        """Return the non-dominated points' positions, simplest first. Of equals, that wins."""
        by_conditions = "conditions" in self.names and "rules" not in self.names
        order = np.lexsort([n_rules, n_conditions] if by_conditions else [n_conditions, n_rules])
        # Rounding evens out the last digits of whole-number weights.
        return order[non_dominated(points[order].round(8))]

    def _points(self, measures: np.ndarray, batch: Callable[[slice], RuleSetBatch]) -> np.ndarray:
        if self._columns is not None:
            points = measures.take(self._columns, axis=1)
            return (points * SUM_WEIGHTS).sum(axis=1, keepdims=True) if self.is_sum else points
        step = max(1, _MOST_PREDICTIONS // len(self._labels))
        batches = (batch(slice(start, start + step)) for start in range(0, len(measures), step))
        return np.vstack(
            [np.column_stack([self._value(name, each) for name in self.names]) for each in batches]
        )

    def _value(self, name: str, sets: RuleSetBatch) -> np.ndarray:
        part = self._parts[name]
        if callable(part):
            result = np.asarray(part(sets), dtype=np.float64)
            if result.shape != (len(sets),) or not np.isfinite(result).all():
                raise ValueError(
                    f"The objective {name!r} must return one finite number per rule set."
                )
            return result
        if part == "rejection_rate":
            return np.einsum("ij,j", sets.rejected, self._row_weights) / self._row_weights.sum()
        if part == "balanced_error":
            is_error = sets.decisions[0] != self._labels
            is_error |= not self._is_summed and sets.rejected
            return np.einsum("ij,j", is_error, self._balanced_weights)
        return getattr(sets, part if part in ("loss", "error") else f"n_{part}")

    @cached_property
    def _labels(self) -> np.ndarray:
        return label_positions(self.classes, self.table.y).astype(np.int32)

    @cached_property
    def _row_weights(self) -> np.ndarray:
        weights = checked_weights(self.table.sample_weight, len(self._labels))
        return np.ones(len(self._labels)) if weights is None else weights

    @cached_property
    def _balanced_weights(self) -> np.ndarray:
        totals = np.bincount(self._labels + 1, self._row_weights)
        return self._row_weights / totals.clip(1e-300)[self._labels + 1] / np.count_nonzero(totals)


def decisions_of(members: Sequence[RuleBase], values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each model's classes, and rejections, on encoded rows."""
    decisions = [member.decide(values)[:2] for member in members]
    return np.array([each[0] for each in decisions]), np.array(
        [each[1] == ELSE for each in decisions]
    )


def _measures_of(member: RuleBase) -> tuple[float | None, ...]:
    return member.training_loss, member.n_rules, member.n_conditions, member.weighted_error
