"""`read_table`: a file for a Python caller."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from fuzzy_gbml.readers.new_rows import read_new_rows
from fuzzy_gbml.readers.options import Column, Selection
from fuzzy_gbml.readers.source import FilePath
from fuzzy_gbml.readers.training import read_training_table
from fuzzy_gbml.utils.wording import DataWarning


def read_table(
    path: FilePath,
    target: Column | None = None,
    *,
    like: Any = None,
    ignore: Selection = (),
    categorical: Selection = (),
    keep: Selection = (),
    order: Mapping[Column, Sequence[Any]] | None = None,
    missing: str | Iterable[str] | None = None,
    tidy: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
) -> tuple[pd.DataFrame, pd.Series | None]:
    """Read a table from delimited text, a workbook, or an ARFF, KEEL or Parquet file.

    Parameters
    ----------
    path : str or path
    target : str or int, default=None
        The label column's name or index. None is the last column, or the one that the file or the
        model in `like` names.
    like : FuzzyGBMLClassifier or RuleBase, default=None
        Read rows for this fitted model: its columns, with the types, decimal mark, units and marks
        that they had in training. Every row is kept, with a label or without.
    ignore, categorical : list of str or int, default=()
        Columns to leave out, and columns to read as categories whatever they hold.
    keep : list of str or int, default=()
        Columns that stay although they look like ids, dates or free text.
    order : dict, default=None
        Columns' categories from the lowest to the highest, as in ``{"size": ["S", "M", "L"]}``.
    missing : str or list of str, default=None
        The marks for a missing value, beside the empty cell. None is the usual ones, such as NA.
    tidy : bool, default=None
        False keeps text exactly as written: no spellings are merged, and no text is taken for
        missing. None is True, or as in `like`.
    separator, decimal, encoding : str, default=None
        None finds them from the file.
    sheet : str or int, default=None
        A workbook's sheet. None is the first visible one that holds a table.
    header : bool, default=None
        Whether a row names the columns. None finds that from the file.

    Returns
    -------
    X : DataFrame of shape (n_rows, n_features)
        Numeric columns, with NaN where missing, and `category` columns.
    y : Series of shape (n_rows,)
        Text, numbers or booleans. Without `like`, rows with no label are left out. With it, y is
        None if the file has no label column.

    Raises
    ------
    ValueError
        If the file is faulty or ambiguous. The message names the place and the cause.

    Warns
    -----
    DataWarning
        For whatever is skipped, merged or left out.
    """
    form: dict[str, Any] = {"separator": separator, "decimal": decimal, "encoding": encoding}
    form |= {"sheet": sheet, "header": header, "missing": missing, "tidy": tidy}
    if like is None:
        table = read_training_table(
            path, target, ignore=ignore, categorical=categorical, keep=keep, order=order, **form
        )
        X, y, notes = table.X, table.y, table.notes
        if table.weights is not None:
            notes.append("Left out the row weights, which readers.read_training_table returns.")
    elif any(selection not in ((), None) for selection in (ignore, categorical, keep, order)):
        raise ValueError(
            "With like=, the model decides the columns: drop ignore, categorical, keep and order."
        )
    else:
        X, y, _, notes, _ = _like(like, path, target, form)
    for note in notes:
        warnings.warn(f"{os.fspath(path)}: {note}", DataWarning, stacklevel=2)
    return X, y


def _like(model: Any, path: FilePath, target: Column | None, form: dict[str, Any]) -> Any:
    if not hasattr(rules := getattr(model, "rule_base_", model), "used_columns"):
        raise ValueError("like must be a fitted FuzzyGBMLClassifier, or a RuleBase.")
    return read_new_rows(
        path,
        rules.columns,
        rules.used_columns,
        reads_all=True,
        classes=rules.classes,
        target=target,
        **form,
    )
