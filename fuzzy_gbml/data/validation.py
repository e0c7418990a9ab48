"""A labelled table as numbers, and the input checks that the estimators share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fuzzy_gbml.data.categories import code_of, codes_by_key
from fuzzy_gbml.data.columns import Columns, TableLike, as_table
from fuzzy_gbml.utils.limits import check_limit
from fuzzy_gbml.utils.wording import listed, named

MANY_CLASSES = 20
_SLICE_ROWS = 4096
# Weights as whole numbers up to this add up to the same in any order.
_WEIGHT_SCALE = 2**30


@dataclass(frozen=True, eq=False)
class TrainingData:
    """A labelled table as numbers, with its row weights."""

    columns: Columns
    values: np.ndarray  # (rows, columns) float64, as `Columns.encode` gives
    classes: np.ndarray  # the distinct labels, sorted
    labels: np.ndarray  # (rows,) positions in `classes`
    class_weights: np.ndarray
    sample_weights: np.ndarray | None = None  # all above 0

    @cached_property
    def class_totals(self) -> np.ndarray:
        """Each class's sample weight."""
        return np.bincount(self.labels, self.sample_weights, len(self.classes)).astype(float)

    @cached_property
    def whole_weights(self) -> tuple[float, np.ndarray]:
        """A unit, and each row's sample weight as a whole number of it."""
        if self.sample_weights is None:
            return 1.0, np.ones(len(self.labels), np.int64)
        unit, weights = as_whole_numbers(self.sample_weights)
        return unit, weights.clip(1)

    @cached_property
    def sorted_slices(self) -> tuple[float, list[tuple[np.ndarray, np.ndarray, np.ndarray]]]:
        """The unit of `whole_weights`; values, labels and weights in slices that fit the cache."""
        order, (unit, weights) = np.argsort(self.labels, kind="stable"), self.whole_weights
        parts = np.split(order, range(_SLICE_ROWS, len(order), _SLICE_ROWS))
        return unit, [
            (np.asfortranarray(self.values[r]), self.labels[r], weights[r]) for r in parts
        ]

    def take(self, rows: np.ndarray) -> TrainingData:
        """Return some of the rows."""
        weights = None if self.sample_weights is None else self.sample_weights[rows]
        return replace(
            self, values=self.values[rows], labels=self.labels[rows], sample_weights=weights
        )


def as_whole_numbers(weights: np.ndarray) -> tuple[float, np.ndarray]:
    """Return a unit and the weights in it. A power of two keeps whole weights in proportion."""
    unit = 2.0 ** np.ceil(np.log2(weights.max(initial=1e-300))) / _WEIGHT_SCALE
    return unit, np.rint(weights / unit).astype(np.int64)


def training_data(
    X: Any,
    y: Any,
    categorical_features: Any = None,
    *,
    class_weight: Any = None,
    sample_weight: Any = None,
) -> TrainingData:
    """Check and encode a table and its labels. Rows of weight 0 are left out before all else."""
    table = as_table(X)
    classes, labels = encode_labels(y)
    check_lengths(table, labels)
    weights = checked_weights(sample_weight, len(labels))
    if weights is not None and not weights.all():
        rows = np.flatnonzero(weights)
        table = table.iloc[rows] if isinstance(table, pd.DataFrame) else table[rows]
        present, labels = np.unique(labels[rows], return_inverse=True)
        classes, weights = classes[present], weights[rows]
    if weights is not None and (weights == 1).all():
        weights = None
    columns = Columns.learn(table, categorical_features)
    values = columns.encode(table)
    columns = replace(
        columns,
        has_gaps=tuple(np.isnan(values).any(axis=0).tolist()),
        whole=_whole(values, columns),
    )
    class_weights = class_weights_of(class_weight, classes, np.bincount(labels, weights))
    return TrainingData(columns, values, classes, labels, class_weights, weights)


def typed_frame(X: Any, data: TrainingData) -> pd.DataFrame:
    """Return X with each column's kind in its dtype, so that no fold sees it as another kind."""
    frame = pd.DataFrame(as_table(X)).set_axis(data.columns.names, axis="columns")
    frame.attrs = getattr(X, "attrs", {})
    for column in np.flatnonzero(frame.dtypes == np.dtype(object)):
        if data.columns.is_categorical[column]:
            frame.isetitem(column, frame.iloc[:, column].astype("category"))
        else:
            frame.isetitem(column, data.values[:, column])
    return frame


def _whole(values: np.ndarray, columns: Columns) -> frozenset[int]:
    """Return the numeric columns with no fraction. Most others show one in their first rows."""
    candidates = np.flatnonzero(
        ~((values[:100] % 1 > 0).any(axis=0) | columns.is_categorical)
    ).tolist()
    return frozenset(i for i in candidates if not (np.floor(values[:, i]) < values[:, i]).any())


def check_lengths(table: Any, labels: np.ndarray) -> None:
    """Raise ValueError unless there is a label for each row."""
    if len(table) != len(labels):
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {len(table):,} and {len(labels):,}."
        )


def checked_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    """Return a float per row, or None."""
    if sample_weight is None:
        return None
    weights = np.array(sample_weight, dtype=np.float64)
    weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight needs the shape ({n_rows},); got {weights.shape}.")
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        raise ValueError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise ValueError("Every sample weight is zero: at least one must be a non-zero number.")
    return weights


def class_weights_of(class_weight: Any, classes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Return a weight per class, from None, "balanced" or a mapping of labels to weights."""
    if class_weight is None:
        return np.ones(len(classes))
    if not isinstance(class_weight, Mapping):
        if not (isinstance(class_weight, str) and class_weight == "balanced"):
            raise ValueError(f"class_weight must be 'balanced' or a dict; got {class_weight!r}.")
        return totals.mean() / totals
    known = classes.tolist()
    unknown = [label for label in class_weight if label not in known]
    # A training fold may lack a rare class, so an unknown label alone is no mistake.
    if unknown and any(label not in class_weight for label in known):
        raise ValueError(f"class_weight names {unknown}, but the classes are {known}.")
    weights = np.array([class_weight.get(label, 1) for label in known], dtype=np.float64)
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.max() > 0):
        raise ValueError("class_weight must be finite, not negative, and above 0 for some class.")
    return weights


def by_label(typed: Mapping[Any, float], labels: list[Any], parameter: str) -> dict[Any, float]:
    """Key typed numbers by the labels themselves, which may be numbers or booleans."""
    codes = {text: code_of(text, codes_by_key(labels)) for text in typed}
    if unknown := [text for text, code in codes.items() if code is None]:
        raise ValueError(
            f"{named(parameter)} names {listed(unknown)}; the classes are {listed(labels)}."
        )
    return {labels[code]: typed[text] for text, code in codes.items() if code is not None}


def checked_table(estimator: Any, X: Any, *, reset: bool) -> TableLike:
    """Return X as a table, after recording (`reset`) or comparing its width and column names.

    Columns beside the fitted ones, such as an id or the label, are dropped.
    """
    from sklearn.utils.validation import validate_data  # a saved model predicts without it

    table = as_table(X)
    fitted = set() if reset else set(getattr(estimator, "feature_names_in_", ()))
    if fitted and isinstance(table, pd.DataFrame) and fitted < set(table.columns):
        table = table.loc[:, table.columns.isin(fitted)]
    validate_data(estimator, table, reset=reset, skip_check_array=True)
    return table


def encode_labels(y: Any, *, are_known: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted distinct labels, and each row's position among them.

    If the classes `are_known`, a few rows need not show that their labels are classes.
    """
    if y is None:
        raise ValueError("Fitting requires y to be passed, but the target y is None.")
    if isinstance(y, list | tuple) or pd.api.types.is_extension_array_dtype(y):
        # Otherwise nullable types would become float, and a NaN among text the label "nan".
        y = np.asarray(y, dtype=object)
    if (y := np.asarray(y)).ndim != 1 or y.dtype.kind == "c":
        from sklearn.utils import column_or_1d

        y = column_or_1d(y, warn=True)
    if n_missing := pd.isna(y).sum():
        raise ValueError(f"y has {n_missing} missing labels (NaN or None). Leave those rows out.")
    labels, classes = pd.factorize(y, sort=True)
    if classes.dtype == object:
        classes = np.asarray(pd.Series(classes, dtype=object).infer_objects())
    if classes.dtype.kind not in "biuf" and not all(isinstance(label, str) for label in classes):
        raise ValueError("Unknown label type: y must be all text, all numbers or all booleans.")
    if classes.dtype.kind == "f" and not are_known and are_measurements(classes, len(labels)):
        raise ValueError(
            "Unknown label type: continuous. The target must hold classes, not measurements."
        )
    check_limit("classes", len(classes))
    return classes, labels


def are_measurements(distinct: np.ndarray, n_rows: int) -> bool:
    """Tell numbers that measure from a few that name classes, as 3.5, 4 and 4.5 stars do."""
    are_few = len(distinct) <= min(MANY_CLASSES, n_rows / 2)
    return not (np.isfinite(distinct).all() and (are_few or (distinct % 1 == 0).all()))
