"""Fitting a classifier, with an estimate of how it does on new rows."""

import contextvars
import math
import os
import threading
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import clone

from fuzzy_gbml.classifier import FuzzyGBMLClassifier, changed_copy, fit_and_tell
from fuzzy_gbml.data.splitting import Split, Splitter
from fuzzy_gbml.data.validation import TrainingData, checked_weights, training_data, typed_frame
from fuzzy_gbml.review.evaluation import Evaluation
from fuzzy_gbml.rules.costs import checked_costs
from fuzzy_gbml.rules.front import counterpart
from fuzzy_gbml.rules.metrics import Outcomes
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.rules.scores import Scores
from fuzzy_gbml.utils.seeds import seed_of
from fuzzy_gbml.utils.wording import counted, named, option
from fuzzy_gbml.utils.workers import Workers

N_FOLDS, _ENOUGH_ROWS = 5, 1500


class Table(NamedTuple):
    """The rows of an estimate. Those of weight 0 are left out."""

    X: pd.DataFrame
    data: TrainingData
    splitter: Splitter

    def weights(self, rows: np.ndarray) -> np.ndarray:
        """Return the weights of the rows in a mask."""
        given = self.data.sample_weights
        return np.ones(rows.sum()) if given is None else given[rows]

    def training(self, split: Split) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        """Return X, y and the weights of a split's training rows."""
        rows = split.masks()[0]
        return self.X[rows], self.data.classes[self.data.labels[rows]], self.weights(rows)


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """A classifier that was fitted on all rows, and how such fits do on rows that they never saw.

    Attributes
    ----------
    model : FuzzyGBMLClassifier
        Each member of its front has `held_out` figures, which are saved with it.
    held_out : Evaluation or None
        Of the members that the folds' fits chose. None if the rows are too few to hold any out.
    fold_models : list of FuzzyGBMLClassifier
    """

    model: FuzzyGBMLClassifier
    held_out: Evaluation | None
    fold_models: list[FuzzyGBMLClassifier]
    splits: list[Split]
    table: Table

    def write_report(self, path: str | os.PathLike[str], notes: Sequence[str] = ()) -> None:
        """Write one self-contained page for a reviewer.

        Parameters
        ----------
        path : str or path
        notes : list of str, default=()
            Sentences on what was read and left out.
        """
        from fuzzy_gbml.review.report import write_report

        write_report(self, path, notes)

    @cached_property
    def models_of_all_folds(self) -> list[FuzzyGBMLClassifier]:
        """`fold_models`, with fits for the folds that a large table's estimate did without."""
        folds = _folds(self.table.splitter, _seed(self.model))
        is_holdout = len(self.splits) == 1 and not np.array_equal(
            self.splits[0].masks(), folds[0].masks()
        )
        done = [] if is_holdout or not folds else self.fold_models
        return [*done, *_fit_all(self.model, [self.table.training(s) for s in folds[len(done) :]])]

    def __repr__(self) -> str:
        return f"{self.model.rule_base_}\n\n{self.model.rule_base_.held_out or ''}".rstrip()


def fit_and_estimate(
    model: FuzzyGBMLClassifier,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    times: Any = None,
    plain_folds: bool = False,
    holdout: float | None = None,
    costs: Any = None,
) -> Estimate:
    """Fit a copy of a classifier on all rows, and cross-validate it, as the command `fit` does.

    Parameters
    ----------
    model : FuzzyGBMLClassifier
        Its `n_jobs` and `max_time` are shared by all the fits.
    X : DataFrame or array-like of shape (n_rows, n_features)
    y, sample_weight : array-like of shape (n_rows,)
    groups : array-like of shape (n_rows,), default=None
        Whose row each is. A subject's rows stay on one side, as copied rows do.
    times : array-like of shape (n_rows,), default=None
        Numbers or datetimes. Each fold then tests on rows later than those it trains on.
    plain_folds : bool, default=False
        Stratify with no regard to copies.
    holdout : float, default=None
        Test on this share of the rows; 0 gives no estimate. None is five folds, or as many of them
        as hold 1,500 rows.
    costs : dict or "balanced", default=None
        As for `FuzzyGBMLClassifier.with_costs`.
    """
    if plain_folds and not (groups is None and times is None):
        raise ValueError(f"{option('plain_folds', True)} would ignore the groups and the time.")
    if holdout is not None and not 0 <= holdout < 1:
        raise ValueError(f"{named('holdout')} must be at least 0 and under 1; got {holdout}.")
    table = _table(model, X, y, sample_weight, {"groups": groups, "times": times}, plain_folds)
    classes = table.data.classes.tolist()
    prices = checked_costs(costs, classes, table.data.class_totals)
    splits = _splits(table.splitter, holdout, _seed(model))
    final, *folds = _fit_all(model, [(X, y, sample_weight), *map(table.training, splits)], True)
    if not isinstance(costs, str):  # a fold may lack a class that they name
        costs = dict(zip(classes, prices or [1] * len(classes), strict=True))
    final, *folds = (each.with_costs(_for_classes(costs, each)) for each in (final, *folds))
    if not splits:
        return Estimate(final, None, [], [], table)

    tests = [split.masks()[1] for split in splits]
    values = [
        fold.rule_base_.columns.encode(table.X[rows])
        for fold, rows in zip(folds, tests, strict=True)
    ]

    def outcomes(pick: Callable[[FuzzyGBMLClassifier], RuleBase]) -> Outcomes:
        return Outcomes.joined(
            [
                Outcomes.of(pick(fold), own, classes, table.data.labels[rows], table.weights(rows))
                for fold, own, rows in zip(folds, values, tests, strict=True)
            ]
        )

    def with_scores(member: RuleBase) -> RuleBase:
        if member is final.rule_base_:
            return replace(member, held_out=scores)
        brief: Scores = outcomes(lambda fold: counterpart(member, fold.front_)).brief_scores(
            member.costs
        )
        return replace(member, held_out=brief)

    chosen, n_units = (
        outcomes(lambda fold: fold.rule_base_),
        len({*table.splitter.units[np.any(tests, axis=0)]}),
    )
    how = "one trial fit" if holdout else counted(len(splits), "fold")
    scores = chosen.scores(
        classes, final.rule_base_.costs, n_units, f"{how}, {table.splitter.description}"
    )
    held_out = Evaluation.of(final.rule_base_, chosen, scores)
    return Estimate(changed_copy(final, with_scores), held_out, folds, splits, table)


def _table(
    model: FuzzyGBMLClassifier, X: Any, y: Any, weights: Any, aside: dict[str, Any], is_plain: bool
) -> Table:
    data = training_data(X, y, model.categorical_features)
    frame, weights = typed_frame(X, data), checked_weights(weights, len(data.labels))
    columns = {
        name: _column(name, given, len(frame)) for name, given in aside.items() if given is not None
    }
    if weights is not None:
        rows = np.flatnonzero(weights)
        frame, data = frame.iloc[rows], replace(data, sample_weights=weights).take(rows)
        columns = {name: column.iloc[rows] for name, column in columns.items()}
    return Table(
        frame, data, Splitter.plain(data.labels) if is_plain else Splitter.of(data, **columns)
    )


def _column(name: str, given: Any, n_rows: int) -> pd.Series:
    column = given if isinstance(given, pd.Series) else pd.Series(given, name=name)
    if len(column) != n_rows:
        raise ValueError(f"{name} needs a value for each of the {n_rows:,} rows.")
    if name == "times" and (column.dtype.kind not in "iufmM" or column.hasnans):
        raise ValueError("times must hold a number or a datetime for every row.")
    return column


def _for_classes(costs: Any, model: FuzzyGBMLClassifier) -> Any:
    return costs if isinstance(costs, str) else {c: costs[c] for c in model.classes_.tolist()}


def _seed(model: FuzzyGBMLClassifier) -> int:
    given = model.random_state
    return given if isinstance(given, int) else seed_of(clone(model).random_state)


def _splits(splitter: Splitter, holdout: float | None, seed: int) -> list[Split]:
    if holdout is not None:
        splits = [splitter.holdout(holdout, seed)] if holdout else []
        return [split for split in splits if all(rows.any() for rows in split.masks())]
    folds = _folds(splitter, seed)
    n_tested = np.cumsum([split.masks()[1].sum() for split in folds])
    return folds[: 1 + n_tested.searchsorted(_ENOUGH_ROWS)]


def _folds(splitter: Splitter, seed: int) -> list[Split]:
    """Return as many folds as the rows allow, up to five. In time, the latest come first."""
    for n_folds in range(N_FOLDS, 0 if splitter.times is not None else 1, -1):
        try:
            folds = splitter.folds(n_folds, 1, seed)[0]
        except ValueError:
            continue
        return folds if splitter.times is None else folds[::-1]
    return []


class _Abandoned(Exception):
    """Ends a fit on one thread after another has failed, or was interrupted."""


def _fit_all(
    model: FuzzyGBMLClassifier, tables: list[tuple[Any, Any, Any]], first_is_final: bool = False
) -> list[FuzzyGBMLClassifier]:
    """Fit a copy on each table, on threads. Only a final one warns, calls back or shows a bar."""
    n_cores = effective_n_jobs(model.n_jobs or 1)
    n_threads, has_failed = max(min(n_cores, len(tables)), 1), threading.Event()
    messages: list[str] = []

    def fit(_: object, position: int) -> None:
        is_final = first_is_final and not position

        def after_generation(algorithm: Any) -> None:
            if has_failed.is_set():
                raise _Abandoned
            if is_final and model.callback is not None:
                model.callback(algorithm)

        seconds = model.max_time and model.max_time / math.ceil(len(tables) / n_threads)
        shared = {"n_jobs": n_cores // n_threads, "max_time": seconds, "callback": after_generation}
        each = copies[position].set_params(**shared, verbose=model.verbose and is_final)
        try:
            context.copy().run(
                fit_and_tell, each, *tables[position], messages.append if is_final else id
            )
        except _Abandoned:
            return
        except BaseException:
            has_failed.set()
            raise
        each.set_params(**{name: getattr(model, name) for name in (*shared, "verbose")})

    copies, context = [clone(model) for _ in tables], contextvars.copy_context()
    workers = Workers([None] * n_threads)
    try:
        workers.run(fit, zip(range(len(tables))))
    finally:
        has_failed.set()
        workers.close()
    for message in messages:
        warnings.warn(message, stacklevel=3)
    return copies
