"""A file as features and labels."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fuzzy_gbml.readers.cells import Cells
from fuzzy_gbml.readers.grid import Layout
from fuzzy_gbml.readers.options import Column, Format, Selection, counted, position_of, positions_of
from fuzzy_gbml.readers.source import FilePath, Source, naming
from fuzzy_gbml.readers.uninformative import why_uninformative

_REMEDY = " Correct it, or name the column in --categorical or --ignore."


class TrainingTable(NamedTuple):
    """A labelled table, and what its user should know about how it was read."""

    X: pd.DataFrame
    y: pd.Series
    notes: list[str]


def read_table(
    path: FilePath,
    target: Column | None = None,
    *,
    ignore: Selection = (),
    categorical: Selection = (),
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
) -> tuple[pd.DataFrame, pd.Series]:
    """Read a labelled table from delimited text, xlsx, ARFF or a KEEL file.

    Parameters
    ----------
    path : str or path
    target : str or int, optional
        The label column's name or index. By default the last, or a KEEL file's output.
    ignore, categorical : list of str or int
        Columns to leave out, and columns to read as categories whatever they hold.
    separator, decimal, encoding : str, optional
        Found from the file unless given.
    sheet : str or int, optional
        A workbook's sheet. By default the first visible one that holds a table.
    header : bool, optional
        Whether a row names the columns. Found from the file unless given.

    Returns
    -------
    X : DataFrame of shape (rows, features)
        Numeric columns, with NaN where missing, and `category` columns.
    y : Series of shape (rows,)
        Text, numbers or booleans. Rows with no label are left out.

    Raises
    ------
    ValueError
        If the file is faulty or ambiguous. The message names the place and the cause.
    """
    X, y, _ = read_training_table(
        path,
        target,
        ignore=ignore,
        categorical=categorical,
        leave_out=False,
        separator=separator,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
        header=header,
    )
    return X, y


def read_training_table(
    path: FilePath,
    target: Column | None = None,
    *,
    ignore: Selection = (),
    categorical: Selection = (),
    keep: Selection = (),
    leave_out: bool = True,
    **form: Any,
) -> TrainingTable:
    """Read as `read_table` does, with notes, and without ids, dates and free text.

    `keep` names columns that stay although they look like those.
    """
    with naming(path):
        source = Source.open(path, Format(**form))
        layout, names = source.layout, source.layout.names
        ignored, chosen = positions_of(ignore, names), positions_of(categorical, names)
        kept = positions_of(keep, names) | chosen
        label = _label_position(layout, target, ignored)
        as_text = chosen | layout.categories.keys()
        columns = _labelled_rows(source, source.columns(as_text | {label}), label)
        y = _labels(Cells(source, label, columns[label]), label in as_text, source.notes)
        used = {*range(len(names))} - ignored - (layout.unused - kept) - {label}
        cells = {i: Cells(source, i, columns[i]) for i in sorted(used)}
        features = _features(cells, as_text, layout.numeric)
        if leave_out:
            _leave_out(features, y, {names[i] for i in kept}, source.notes)
        source.notes += [note for c in cells.values() if c.name in features for note in c.notes]
        if not features:
            raise ValueError(" ".join([_no_features(names, label), *source.notes]))
    X = pd.DataFrame({name: column.array for name, column in features.items()}, copy=False)
    return TrainingTable(X, y, source.notes)


def _label_position(layout: Layout, target: Column | None, ignored: set[int]) -> int:
    if target is not None:
        label = position_of(target, layout.names)
    elif layout.target is not None:
        label = layout.target
    else:
        label = max({*range(len(layout.names))} - ignored, default=0)
    if label in ignored:
        raise ValueError(f"Column {layout.names[label]!r} cannot be both the target and ignored.")
    return label


def _features(
    columns: dict[int, Cells], as_text: set[int], numeric: set[int]
) -> dict[str, pd.Series]:
    features = {}
    for i, cells in columns.items():
        is_numeric = i not in as_text and (i in numeric or cells.is_numeric())
        column = cells.as_numbers(_REMEDY) if is_numeric else cells.as_categories()
        if cells.name != f"Unnamed: {i}" or column.count():  # else a margin, or a gap
            features[cells.name] = column
    return features


def _leave_out(
    features: dict[str, pd.Series], y: pd.Series, kept: set[str], notes: list[str]
) -> None:
    classes = pd.factorize(y)[0]
    by_reason = defaultdict(list)
    for name in [name for name in features if name not in kept]:
        if reason := why_uninformative(name, features[name], classes):
            by_reason[reason].append(repr(name))
            del features[name]
    if by_reason:
        groups = (f"{', '.join(names)} ({reason})" for reason, names in by_reason.items())
        notes.append(f"Left out {'; '.join(groups)}. --keep brings a column back.")


def _labelled_rows(source: Source, columns: list[pd.Series], label: int) -> list[pd.Series]:
    labels = Cells(source, label, columns[label])
    is_labelled = labels.has_value()
    if is_labelled.all():
        return columns
    if not is_labelled.any():
        raise ValueError(f"Column {labels.name!r} holds no labels. Name another with --target.")
    unlabelled = np.flatnonzero(~is_labelled)
    if n_unlabelled := len(unlabelled) - len(source.empty_rows(columns, unlabelled)):
        source.notes.append(f"Left out {counted(n_unlabelled, 'row')} with no label.")
    rows = pd.Index(np.flatnonzero(is_labelled))  # one index for all saves most of the time
    return [pd.Series(c.array[is_labelled], rows, c.dtype, copy=False) for c in columns]


def _labels(cells: Cells, is_categorical: bool, notes: list[str]) -> pd.Series:
    # Among classes such as 1, 2 and 3, a lone "2x" is a slip and not a class.
    if not is_categorical and cells.has_rare_text():
        cells.as_numbers(" Correct it, or name the column in --categorical.")
    labels = cells.as_categories().astype("category").cat
    notes += cells.notes
    return pd.Series(labels.categories.take(labels.codes), name=cells.name)


def _no_features(names: list[str], label: int) -> str:
    if len(names) == 1:
        return "There is only one column. If there should be more, give --separator."
    return f"No column is left to predict {names[label]!r} from."
