"""Refusing a target that is plainly the wrong column."""

import pandas as pd

from fuzzy_gbml.data.validation import MANY_CLASSES, are_measurements
from fuzzy_gbml.readers.source import FilePath
from fuzzy_gbml.utils.wording import listed


def check_classes(path: FilePath, X: pd.DataFrame, y: pd.Series) -> None:
    """Raise ValueError, with likelier columns, unless the labels are classes."""
    n_classes = y.nunique()
    if n_classes == 1:
        content = f"only {y.tolist()[0]!r}, so there is nothing to tell apart"
    elif y.dtype.kind == "f" and are_measurements(y.unique(), len(y)):
        content = "measurements, so it is continuous"
    elif n_classes > MANY_CLASSES and 2 * n_classes > len(y):
        content = f"{n_classes:,} different values in {len(y):,} rows, so it is continuous or an id"
    else:
        return
    n_values = X.nunique().sort_values(kind="stable")
    likely = n_values.index[n_values.between(2, MANY_CLASSES)][:3]
    hint = f", such as {listed(likely)}" if len(likely) else ""
    raise ValueError(
        f"{path}: the target {y.name!r} holds {content}. "
        f"Name a column of classes with --target{hint}."
    )
