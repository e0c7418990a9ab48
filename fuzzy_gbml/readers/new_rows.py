"""A file as rows for a fitted model: its columns, written as they were in training."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from fuzzy_gbml.data.categories import code_of, codes_by_key
from fuzzy_gbml.data.notation import Notation
from fuzzy_gbml.readers.cells import Cells, notes_of
from fuzzy_gbml.readers.header import unnamed
from fuzzy_gbml.readers.options import Column, Format, Selection, folded, position_of, positions_of
from fuzzy_gbml.readers.source import FilePath, Source, naming
from fuzzy_gbml.utils.wording import counted, listed, option

if TYPE_CHECKING:
    from fuzzy_gbml.data.columns import Columns


class NewRows(NamedTuple):
    """Rows to classify, and what their user should know about how they were read."""

    X: pd.DataFrame  # all the model's columns; those not read are empty
    y: pd.Series | None
    copied: pd.DataFrame  # columns to pass through, as text
    notes: list[str]
    weights: np.ndarray | None = None  # an ARFF file's


def read_new_rows(
    path: FilePath,
    columns: Columns,
    needed: Collection[int],
    *,
    reads_all: bool = False,
    classes: np.ndarray | None = None,
    target: Column | None = None,
    needs_labels: bool = False,
    copy: Selection = (),
    **form: Any,
) -> NewRows:
    """Read the `needed` ones of a model's `columns`, and the file's columns named in `copy`.

    With `reads_all`, its other columns are read where they can be. With `classes`, so are labels.
    With `needs_labels`, a file without them is refused, and rows without one are left out.
    """
    with naming(path):
        source = Source.open(path, _format_like(columns.notation, form), known=columns.names)
        wanted = range(len(columns.names)) if reads_all else needed
        found = _find(source, columns.names, wanted, needed)
        label = None if classes is None else _label_position(source, target, columns.notation)
        if needs_labels and label is None:
            label = _unnamed_label_position(source, columns)
        copied = sorted(positions_of(copy, source.layout.names))
        as_text = {*copied, *(found[i] for i in found if columns.is_categorical[i])}
        cells = source.columns(as_text if label is None else as_text | {label})
        X = dict.fromkeys(columns.names, np.full(len(cells[0]), np.nan))
        for i, position in found.items():
            try:
                X[columns.names[i]] = _feature(source, position, cells[position], columns, i).array
            except ValueError as error:
                if i in needed:
                    raise
                source.notes.append(f"Left a column empty that the rules do not use: {error}")
        y = None
        if label is not None and classes is not None:
            labels = _as_known(
                Cells(source, label, cells[label], classes), classes.tolist(), source
            )
            y = pd.Series(np.asarray(labels), name=source.layout.names[label]).infer_objects()
    table = pd.DataFrame(X, copy=False)
    if columns.notation:
        columns.notation.attach_to(table)
    _note_rows_without_values(source, table.iloc[:, [*needed]])
    texts = {
        source.layout.names[i]: cells[i].astype(object).fillna("").map(str.strip) for i in copied
    }
    rows = NewRows(
        table, y, pd.DataFrame(texts, cells[0].index), source.notes, source.layout.weights
    )
    return _labelled(rows, path) if needs_labels else rows


def _labelled(rows: NewRows, path: FilePath) -> NewRows:
    has_label = ~np.asarray(pd.isna(y := pd.Series(rows.y)))
    if not has_label.any():
        raise ValueError(f"{path}: Column {y.name!r} holds no labels.")
    if has_label.all():
        return rows
    rows.notes.append(f"Left out {counted(int((~has_label).sum()), 'row')} with no label.")
    weights = None if rows.weights is None else rows.weights[has_label]
    return rows._replace(X=rows.X[has_label], y=y[has_label].infer_objects(), weights=weights)


def _unnamed_label_position(source: Source, columns: Columns) -> int:
    """Return the last column, if the model does not know its target's name and it is no feature."""
    names, notation = source.layout.names, columns.notation
    if notation is None and _key(names[-1]) not in map(_key, columns.names):
        source.notes.append(f"Took {names[-1]!r} for the labels.")
        return len(names) - 1
    wanted = "labels" if notation is None else f"labels, {notation.target!r}"
    raise ValueError(f"There is no column of {wanted}. {option('target')} names another.")


def _format_like(notation: Notation | None, given: dict[str, Any]) -> Format:
    if notation is None:
        # Such a model was fitted on numbers as a workbook stores them.
        return replace(Format(**given), shows_percents=False)
    stated = {name: value for name, value in given.items() if value is not None}
    trained: dict[str, Any] = {"missing": notation.missing, "tidy": notation.tidy}
    form = Format(**trained | stated)
    return replace(form, trained_decimal=notation.decimal)


def _find(
    source: Source, names: Sequence[str], wanted: Collection[int], needed: Collection[int]
) -> dict[int, int]:
    """Return the file's position of each wanted column that it has."""
    given = {name: position for position, name in enumerate(source.layout.names)}
    no_header = option("header", False)
    if not source.layout.has_header and not all(name in given for name in names):
        if source.form.header is False and len(given) >= len(names):
            return {i: i for i in wanted}
        raise ValueError(
            f"There is no header, and the model finds its {counted(len(names), 'column')} by name. "
            f"Add one, or give {no_header} if the file starts with {listed(names)} in that order."
        )
    # "Blood Pressure" will do for "blood_pressure", unless it could name another column.
    model_keys, file_keys = Counter(map(_key, names)), Counter(map(_key, given))
    by_key = {_key(name): position for name, position in given.items()}
    found = {}
    for i in wanted:
        key = _key(names[i])
        if names[i] in given or model_keys[key] == file_keys[key] == 1:
            found[i] = given.get(names[i], by_key[key])
    if lacking := [names[i] for i in needed if i not in found]:
        hint = f" The model's file had no header: give {no_header}." * (unnamed(1) in names)
        raise ValueError(
            f"The rules need {listed(lacking)}, and the file has only {listed(given)}.{hint}"
        )
    if lacking := [names[i] for i in wanted if i not in found]:
        source.notes.append(f"Left {listed(lacking)} empty: not in the file, nor in the rules.")
    return found


def _key(name: str) -> str:
    return folded(name.replace("_", " "))


def _label_position(source: Source, target: Column | None, notation: Notation | None) -> int | None:
    names = source.layout.names
    if target is not None:
        return position_of(target, names)
    named = [i for i, name in enumerate(names) if notation and _key(name) == _key(notation.target)]
    return named[0] if len(named) == 1 else None


def _feature(
    source: Source, position: int, column: pd.Series, columns: Columns, i: int
) -> pd.Series:
    categories = columns.categories[i]
    cells = Cells(source, position, column, categories or ())
    if categories is not None:
        return _as_known(cells, categories, source)
    numbers = cells.as_numbers(" The model has numbers there.")
    if columns.notation is not None:
        _check_unit(cells, numbers, columns.notation.units.get(columns.names[i], ""))
    source.notes += notes_of([cells])
    return numbers


def _check_unit(cells: Cells, numbers: pd.Series, trained: str) -> None:
    present = numbers.notna().to_numpy()
    is_in_name = not trained and cells.unit in re.split(r"[\s_,()\[\]]+", cells.name)
    if cells.unit == trained or is_in_name or not present.any():
        return
    if cells.unit and (trained or cells.are_written_with_unit):
        was = repr(trained) if trained else "numbers with no unit"
        cells.refuse(
            present, f"the model was trained on {was}, and this is {cells.unit!r}. Convert it."
        )
    if trained == "%" and numbers.abs().max() <= 1:
        problem = (
            "the model was trained on percentages, and these may be fractions. Write 0.9 as 90%."
        )
        cells.refuse(present, problem)
    if trained:
        cells.notes.append(
            f"Took the numbers in {cells.name!r} to be in {trained!r}, as in training."
        )


def _note_rows_without_values(source: Source, X: pd.DataFrame) -> None:
    if len(X.columns) and len(rows := np.flatnonzero(X.isna().all(axis=1))):
        source.notes.append(
            f"Kept {counted(len(rows), 'row')} with no value that the rules use, "
            f"from {source.place_of_row(rows[0])} on."
        )


def _as_known(cells: Cells, categories: Sequence[Any], source: Source) -> pd.Series:
    """Return the column in the model's spellings. What the model does not know stays as it is."""
    codes, matched = codes_by_key(categories), []
    are_numbers = not any(isinstance(category, str) for category in categories)
    for text, value in zip(cells.texts, cells.values.tolist(), strict=True):
        is_local = are_numbers and value == value and source.decimal == "," and not text.isdecimal()
        code = code_of(value if is_local else text, codes)
        is_gap = are_numbers and source.marks.is_sign_for_gap(text)
        matched.append(categories[code] if code is not None else None if is_gap else text)
    return cells.recoded(matched)
