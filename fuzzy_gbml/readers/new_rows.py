"""A file as rows for a fitted model: its columns, with the types that they had in training."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from fuzzy_gbml.readers.cells import Cells, natural_number
from fuzzy_gbml.readers.header import unnamed
from fuzzy_gbml.readers.numbers import MISSING, is_missing_number
from fuzzy_gbml.readers.options import (
    Format,
    Selection,
    counted,
    folded,
    folded_value,
    listed,
    positions_of,
)
from fuzzy_gbml.readers.source import FilePath, Source, naming

if TYPE_CHECKING:
    from fuzzy_gbml.columns import Columns


class NewRows(NamedTuple):
    """Rows to classify, and what their user should know about how they were read."""

    X: pd.DataFrame  # all the model's columns; those not needed are empty
    copied: pd.DataFrame  # columns to pass through, as text
    notes: list[str]


def read_new_rows(
    path: FilePath, columns: "Columns", needed: Collection[int], copy: Selection = (), **form: Any
) -> NewRows:
    """Read the `needed` ones of a model's `columns`, and the file's columns named in `copy`."""
    with naming(path):
        source = Source.open(path, Format(**form), known=columns.names)
        found = _find(source, columns.names, needed, by_order=form.get("header") is False)
        copied = sorted(positions_of(copy, source.layout.names))
        categories = {i: columns.categories[i] or () for i in found if columns.is_categorical[i]}
        source.missing -= {value for values in categories.values() for value in values}
        cells = source.columns({*copied, *(found[i] for i in categories)})
        X = dict.fromkeys(columns.names, np.full(len(cells[0]), np.nan))
        for i, position in found.items():
            column = Cells(source, position, cells[position])
            X[columns.names[i]] = (
                _as_known(column, categories[i])
                if i in categories
                else column.as_numbers(" The model has numbers there.")
            ).array
            source.notes += column.notes
    table = pd.DataFrame(X, copy=False)
    _note_rows_without_values(source, table.iloc[:, [*found]])
    texts = {
        source.layout.names[i]: cells[i].astype(object).fillna("").map(str.strip) for i in copied
    }
    return NewRows(table, pd.DataFrame(texts, cells[0].index), source.notes)


def _find(
    source: Source, names: Sequence[str], needed: Collection[int], by_order: bool
) -> dict[int, int]:
    """Return the file's position of each needed column."""
    given = {name: position for position, name in enumerate(source.layout.names)}
    if not source.layout.has_header and not all(name in given for name in names):
        if by_order and len(given) >= len(names):
            return {i: i for i in needed}
        raise ValueError(
            f"There is no header, and the model finds its {counted(len(names), 'column')} by name. "
            f"Add one, or give --no-header if the file starts with {listed(names)} in that order."
        )
    # "Blood Pressure" will do for "blood_pressure", unless it could name another column.
    model_keys, file_keys = Counter(map(_key, names)), Counter(map(_key, given))
    by_key = {_key(name): position for name, position in given.items()}
    found = {}
    for i in needed:
        key = _key(names[i])
        if names[i] in given or model_keys[key] == file_keys[key] == 1:
            found[i] = given.get(names[i], by_key[key])
    if lacking := [names[i] for i in needed if i not in found]:
        hint = " The model's file had no header: give --no-header." * (unnamed(1) in names)
        raise ValueError(
            f"The rules need {listed(lacking)}, and the file has only {listed(given)}.{hint}"
        )
    return found


def _key(name: str) -> str:
    return folded(name.replace("_", " "))


def _note_rows_without_values(source: Source, X: pd.DataFrame) -> None:
    if len(X.columns) and len(rows := np.flatnonzero(X.isna().all(axis=1))):
        source.notes.append(
            f"Also predicted {counted(len(rows), 'row')} with no value that the rules use, "
            f"from {source.place_of_row(rows[0])} on."
        )


def _as_known(cells: Cells, categories: Sequence[Any]) -> pd.Series:
    """Return the column in the model's spellings."""
    exact = {str(category): category for category in categories}
    loose = {folded_value(text): category for text, category in reversed(exact.items())}
    numeric = {value: value for value in categories if not isinstance(value, str)}
    matched, unseen = [], []
    for text, value in zip(cells.texts, cells.values, strict=True):
        number = natural_number(text, value)
        matches = exact.get(text), loose.get(folded_value(text)), numeric.get(number)
        match = next((match for match in matches if match is not None), None)
        if match is None and not (is_missing_number(text) if numeric else text in MISSING):
            unseen.append(match := text)
        matched.append(match)
    if unseen:
        cells.notes.append(
            f"In {cells.name!r}, no condition matches what is new: {listed(unseen)}."
        )
    return cells.recoded(matched)
