"""A file as features and labels."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fuzzy_gbml.readers.cells import Cells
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
        A workbook's sheet. By default the first that is visible and not empty.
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
        label = layout.target if target is None else position_of(target, names)
        label = len(names) - 1 if label is None else label
        chosen, kept = positions_of(categorical, names), positions_of(keep, names)
        ignored = positions_of(ignore, names)
        if label in ignored and target is not None:
            raise ValueError(f"Column {names[label]!r} cannot be both the target and ignored.")
        label = max({*range(label + 1)} - ignored, default=label)
        ignored |= (layout.unused - kept - chosen) | {label}
        as_text = chosen | layout.categories.keys()
        columns = _labelled_rows(source, source.columns(as_text | {label}), label)
        y = _labels(Cells(source, label, columns[label]), label in as_text)
        classes = pd.factorize(y)[0]
        features = {}
        for i in sorted({*range(len(names))} - ignored):
            cells = Cells(source, i, columns[i])
            is_numeric = i not in as_text and (i in layout.numeric or cells.is_numeric())
            column = cells.as_numbers(_REMEDY) if is_numeric else cells.as_categories()
            is_judged = leave_out and i not in kept | chosen
            if is_judged and (reason := why_uninformative(names[i], column, classes)):
                source.notes.append(f"Left out {names[i]!r} ({reason}). --keep brings it back.")
            elif column.count() or (layout.has_header and not names[i].startswith("Unnamed: ")):
                features[names[i]] = column.array
        if not features:
            raise ValueError(" ".join([_no_features(names, label), *source.notes]))
    return TrainingTable(pd.DataFrame(features), y, source.notes)


def _labelled_rows(source: Source, columns: list[pd.Series], label: int) -> list[pd.Series]:
    labels = Cells(source, label, columns[label])
    is_labelled = labels.has_value()
    if is_labelled.all():
        return columns
    if not is_labelled.any():
        raise ValueError(f"Column {labels.name!r} holds no labels. Name another with --target.")
    if n_unlabelled := (~is_labelled).sum() - len(source.empty_rows(columns)):
        source.notes.append(f"Left out {counted(n_unlabelled, 'row')} with no label.")
    return [column[is_labelled] for column in columns]


def _labels(cells: Cells, is_categorical: bool) -> pd.Series:
    # Among classes such as 1, 2 and 3, a lone "2x" is a slip and not a class.
    if not is_categorical and cells.has_rare_text():
        cells.as_numbers(" Correct it, or name the column in --categorical.")
    labels = cells.as_categories().cat
    return pd.Series(np.asarray(labels.categories)[labels.codes], name=cells.name)


def _no_features(names: list[str], label: int) -> str:
    if len(names) == 1:
        return "There is only one column. If there should be more, give --separator."
    return f"No column is left to predict {names[label]!r} from."
