"""Users' files as tables."""

from typing import Any

import pandas as pd


def read_table(path: Any, target: str | None = None, **options: Any) -> tuple[Any, Any]:
    """Read a clean CSV."""
    table = pd.read_csv(path, keep_default_na=False, na_values=["", "?"])
    y = table.pop(table.columns[-1] if target is None else target)
    return table, y
