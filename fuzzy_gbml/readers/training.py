"""A file as features and labels."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fuzzy_gbml.data.categories import code_of, codes_by_key
from fuzzy_gbml.data.notation import Notation
from fuzzy_gbml.readers.cells import Cells, notes_of
from fuzzy_gbml.readers.dates import time_order
from fuzzy_gbml.readers.grid import Layout
from fuzzy_gbml.readers.options import Column, Format, Selection, position_of, positions_of
from fuzzy_gbml.readers.source import FilePath, Source, naming
from fuzzy_gbml.readers.uninformative import IDS, may_name_an_id, subject_column, why_uninformative
from fuzzy_gbml.utils.wording import counted, listed, named, option


@dataclass(frozen=True, eq=False)
class TrainingTable:
    """A labelled table, with all else that its file says.

    Attributes
    ----------
    X : DataFrame
    y : Series
    notes : list of str
        What was skipped, merged or left out.
    groups : Series or None
        Whose row each is: the column named in `groups`, or else an id column with repeats.
    times : Series or None
        Numbers in the order of the column named in `time`.
    weights : ndarray or None
        An ARFF file's row weights.
    """

    X: pd.DataFrame
    y: pd.Series
    notes: list[str]
    groups: pd.Series | None = None
    times: pd.Series | None = None
    weights: np.ndarray | None = None


def read_training_table(
    path: FilePath,
    target: Column | None = None,
    *,
    ignore: Selection = (),
    categorical: Selection = (),
    keep: Selection = (),
    order: Mapping[Column, Sequence[Any]] | None = None,
    groups: Column | None = None,
    time: Column | None = None,
    **form: Any,
) -> TrainingTable:
    """Read as `read_table` does, and return the notes, subjects, times and row weights too.

    `groups` and `time` name columns, which are then no features unless they are in `keep`.
    """
    with naming(path):
        source = Source.open(path, Format(**form))
        layout, names = source.layout, source.layout.names
        levels = {position_of(column, names): own for column, own in (order or {}).items()}
        ignored, chosen = positions_of(ignore, names), positions_of(categorical, names) | {*levels}
        kept = positions_of(keep, names) | chosen
        subject, moment = (None if c is None else position_of(c, names) for c in (groups, time))
        aside = {i for i in (subject, moment) if i is not None}
        label = _label_position(layout, target, ignored | aside)
        as_text = chosen | layout.categories.keys()
        columns = _labelled_rows(source, source.columns(as_text | {label}), label)
        cells = [Cells(source, i, column) for i, column in enumerate(columns)]
        y = _labels(cells[label], label in as_text, source.notes)

        if unused := sorted(layout.unused - kept - ignored - aside - {label}):
            source.notes.append(f"Left out {listed(names[i] for i in unused)}, as the file says.")
        used = sorted({*range(len(names))} - ignored - (aside - kept) - {label, *unused})
        features = {i: _typed(cells[i], i in as_text, i in layout.numeric) for i in used}
        features |= {
            i: _ordered(cells[i], features[i], levels[i]) for i in levels.keys() & features
        }
        ids = _leave_out(source, features, kept, y)
        source.notes += notes_of(cells[i] for i in features)
        if not features:
            raise ValueError(" ".join([_no_features(names, label), *source.notes]))

        # An id that the user leaves out says whose row each is all the same.
        others = (i for i in ignored | {*unused} if may_name_an_id(names[i]))
        ids += [
            i for i in others if why_uninformative(names[i], columns[i], y.factorize()[0]) == IDS
        ]
        candidates = (_identities(cells[i], columns[i]) for i in sorted(ids) if moment is None)
        subjects = (
            subject_column(candidates)
            if subject is None
            else _identities(cells[subject], columns[subject])
        )
        times = None if moment is None else _times(cells[moment])
    X = pd.DataFrame({names[i]: column.array for i, column in features.items()}, copy=False)
    _notation(source, y, [cells[i] for i in features], X).attach_to(X)
    weights = None if layout.weights is None else layout.weights[columns[label].index]
    return TrainingTable(X, y, source.notes, subjects, times, weights)


def _labels(cells: Cells, is_categorical: bool, notes: list[str]) -> pd.Series:
    # Among classes such as 1, 2 and 3, a lone "2x" is a slip and not a class.
    if not is_categorical and cells.has_rare_text():
        cells.as_numbers(f" Correct it, or have {option('categorical')} name the column.")
    labels = cells.as_categories().astype("category").cat
    notes += notes_of([cells])
    return pd.Series(labels.categories.take(labels.codes), name=cells.name)


def _label_position(layout: Layout, target: Column | None, others: set[int]) -> int:
    if target is not None:
        label = position_of(target, layout.names)
    elif layout.target is not None:
        label = layout.target
    else:
        label = max({*range(len(layout.names))} - others - layout.unused, default=0)
    if label in others:
        raise ValueError(f"Column {layout.names[label]!r} cannot be both the target and left out.")
    return label


def _typed(cells: Cells, is_text: bool, is_numeric: bool) -> pd.Series:
    if is_text or not (is_numeric or cells.is_numeric()):
        return cells.as_categories()
    remedies = option("missing"), option("categorical"), option("ignore")
    return cells.as_numbers(
        " Correct it, have {} name it, or have {} or {} name the column.".format(*remedies)
    )


def _ordered(cells: Cells, column: pd.Series, levels: Sequence[Any]) -> pd.Series:
    known = column.astype("category").cat.categories.tolist()
    codes = codes_by_key(known)
    spelt = [level if (i := code_of(level, codes)) is None else known[i] for level in levels]
    if len({*spelt}) < len(spelt):
        raise ValueError(f"{named('order')} lists a level of {cells.name!r} twice.")
    if (is_unlisted := column.notna() & ~column.isin(spelt)).any():
        problem = f"{named('order')} lacks {listed(column[is_unlisted].unique().tolist())}."
        cells.refuse(is_unlisted.to_numpy(), problem)
    return column.astype("category").cat.set_categories(spelt, ordered=True)


def _leave_out(
    source: Source, features: dict[int, pd.Series], kept: set[int], y: pd.Series
) -> list[int]:
    """Remove the features that hold nothing to learn from, and return those that hold ids."""
    classes, names = y.factorize()[0], source.layout.names
    by_reason = defaultdict(list)
    for i in [i for i in features if i not in kept]:
        if reason := why_uninformative(names[i], features[i], classes):
            is_margin = not features.pop(i).count() and names[i] == f"Unnamed: {i}"
            if not is_margin:
                by_reason[reason].append(i)
    if by_reason:
        parts = (f"{listed(names[i] for i in found)} ({why})" for why, found in by_reason.items())
        source.notes.append(f"Left out {'; '.join(parts)}. {option('keep')} brings a column back.")
    return by_reason[IDS]


def _labelled_rows(source: Source, columns: list[pd.Series], label: int) -> list[pd.Series]:
    labels = Cells(source, label, columns[label])
    is_labelled = labels.has_value()
    if is_labelled.all():
        return columns
    if not is_labelled.any():
        raise ValueError(
            f"Column {labels.name!r} holds no labels. {option('target')} names another."
        )
    unlabelled = np.flatnonzero(~is_labelled)
    if n_empty := len(source.empty_rows(columns, unlabelled)):
        source.notes.append(f"Skipped {counted(n_empty, 'empty row')}.")
    if n_unlabelled := len(unlabelled) - n_empty:
        source.notes.append(f"Left out {counted(n_unlabelled, 'row')} with no label.")
    rows = pd.Index(np.flatnonzero(is_labelled))  # one index for all saves most of the time
    return [pd.Series(c.array[is_labelled], rows, c.dtype, copy=False) for c in columns]


def _identities(cells: Cells, column: pd.Series) -> pd.Series:
    ids = column if column.dtype.kind in "iuf" else cells.as_categories()
    return pd.Series(ids.array, name=cells.name)


def _times(cells: Cells) -> pd.Series:
    advice = "Write them as 2024-01-31, or as numbers."
    if cells.is_numeric():
        times = cells.as_numbers(f" {advice}").to_numpy(float)
    else:
        try:
            ranks: Any = time_order(cells.texts) if cells.texts else []
        except ValueError as error:
            raise ValueError(f"Column {cells.name!r} {error}. {advice}") from None
        times = np.append(ranks, np.nan)[cells.codes]
    if np.isnan(times).any():
        cells.refuse(np.isnan(times), "the row has no time, so it is neither earlier nor later.")
    return pd.Series(times, name=cells.name)


def _notation(source: Source, y: pd.Series, features: list[Cells], X: pd.DataFrame) -> Notation:
    # Numbers such as 1.234 alone are read with a point, although they do not prove it.
    fractions = (bool((c % 1).any()) for _, c in X.items() if c.dtype.kind == "f")
    decimal: Any = source.decimal or ("." if any(fractions) else None)
    if source.grid.is_sheet or source.layout.is_declared:  # no person chose its mark
        decimal = source.form.decimal
    units = {cells.name: cells.unit for cells in features if cells.unit}
    return Notation(str(y.name), decimal, units, source.form.missing, source.form.tidy)


def _no_features(names: list[str], label: int) -> str:
    if len(names) == 1:
        return (
            f"There is only one column. If there should be more, "
            f"{option('separator')} names the sign."
        )
    return f"No column is left to predict {names[label]!r} from."
