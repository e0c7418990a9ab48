"""What a labelled table holds, in words."""

from typing import Any

import pandas as pd

from fuzzy_gbml.utils.wording import counted, listed, shortened


def summary_of(
    X: pd.DataFrame, y: Any, source: object = "the table", advice: str = ""
) -> list[str]:
    """Return lines that give the rows, features and classes. `advice` follows the classes."""
    categorical, n_missing = X.columns[X.dtypes == "category"], X.size - X.count().sum()
    counts, name = pd.Series(y).value_counts(), getattr(y, "name", None)
    classes = shortened([f"{label} ({count:,})" for label, count in counts.items()])
    target = "The target" if name is None else f"Target {name!r}"
    lines = [
        f"Read {source}: {counted(len(X), 'row')}, {counted(X.shape[1], 'feature')}"
        + (f", {counted(n_missing, 'missing value')}." if n_missing else "."),
        f"{target} has {counted(len(counts), 'class')}: {classes}.{advice}",
    ]
    return lines + [f"Read as categories: {listed(categorical)}."] * bool(len(categorical))
