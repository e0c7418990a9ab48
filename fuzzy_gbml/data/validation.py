"""The input checks that the estimators share."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.validation import validate_data

from fuzzy_gbml.data.columns import Columns, Table, as_table
from fuzzy_gbml.utils.limits import check_limit

MANY_CLASSES = 20


class TrainingData(NamedTuple):
    """A labelled table as numbers."""

    columns: Columns
    values: np.ndarray  # (rows, columns) float64, as `Columns.encode` gives
    classes: np.ndarray  # the distinct labels, sorted
    labels: np.ndarray  # (rows,) positions in `classes`


def training_data(X: Any, y: Any, categorical_features: Any = None) -> TrainingData:
    """Check and encode a table and its labels."""
    table = as_table(X)
    columns = Columns.learn(table, categorical_features)
    classes, labels = encode_labels(y)
    check_consistent_length(table, labels)
    return TrainingData(columns, columns.encode(table), classes, labels)


def checked_table(estimator: BaseEstimator, X: Any, *, reset: bool) -> Table:
    """Return X as a table, after recording (`reset`) or comparing its width and column names.

    Columns beside the fitted ones, such as an id or the label, are dropped.
    """
    table = as_table(X)
    fitted = set() if reset else set(getattr(estimator, "feature_names_in_", ()))
    if fitted and isinstance(table, pd.DataFrame) and fitted < set(table.columns):
        table = table.loc[:, table.columns.isin(fitted)]
    validate_data(estimator, table, reset=reset, skip_check_array=True)
    return table


def encode_labels(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted distinct labels, and each row's position among them."""
    if y is None:
        raise ValueError("Fitting requires y to be passed, but the target y is None.")
    if isinstance(y, list | tuple) or pd.api.types.is_extension_array_dtype(y):
        # Otherwise nullable types would become float, and a NaN among text the label "nan".
        y = np.asarray(y, dtype=object)
    y = column_or_1d(y, warn=True)
    if n_missing := pd.isna(y).sum():
        raise ValueError(f"y has {n_missing} missing labels (NaN or None). Leave those rows out.")
    labels, classes = pd.factorize(y, sort=True)
    if classes.dtype == object:
        classes = np.asarray(pd.Series(classes, dtype=object).infer_objects())
    if classes.dtype.kind not in "biuf" and not all(isinstance(label, str) for label in classes):
        raise ValueError("Unknown label type: y must be all text, all numbers or all booleans.")
    if classes.dtype.kind == "f" and are_measurements(classes, len(labels)):
        raise ValueError(
            "Unknown label type: continuous. The target must hold classes, not measurements."
        )
    check_limit("classes", len(classes))
    return classes, labels


def are_measurements(distinct: np.ndarray, n_rows: int) -> bool:
    """Tell numbers that measure from a few that name classes, as 3.5, 4 and 4.5 stars do."""
    are_few = len(distinct) <= min(MANY_CLASSES, n_rows / 2)
    return not (np.isfinite(distinct).all() and (are_few or (distinct % 1 == 0).all()))


def seed_of(random_state: Any) -> int:
    """Draw a seed. For None it comes from the system, so numpy's global state is left alone."""
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    return int(check_random_state(random_state).randint(2**31))
