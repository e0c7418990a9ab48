"""What a training table holds, in words."""

import pandas as pd

from fuzzy_gbml.data.validation import MANY_CLASSES, are_measurements
from fuzzy_gbml.readers.source import FilePath
from fuzzy_gbml.utils.wording import counted, listed, shortened


def summary(path: FilePath, X: pd.DataFrame, y: pd.Series, is_named: bool) -> list[str]:
    """Return lines that give the rows, features, target (`is_named` by the user) and classes."""
    categorical = X.columns[X.dtypes == "category"]
    n_missing = X.size - X.count().sum()
    counts = y.value_counts()
    classes = shortened([f"{label} ({count:,})" for label, count in counts.items()])
    lines = [
        f"Read {path}: {counted(len(X), 'row')}, {counted(X.shape[1], 'feature')}"
        + (f", {counted(n_missing, 'missing value')}." if n_missing else "."),
        f"Target {y.name!r} has {counted(len(counts), 'class')}: {classes}."
        + ("" if is_named else " --target picks another column."),
    ]
    if len(categorical):
        lines.append(f"Read as categories: {listed(categorical)}.")
    return lines


def check_classes(path: FilePath, X: pd.DataFrame, y: pd.Series) -> None:
    """Refuse a target that is plainly the wrong column."""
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
