"""A file of any format, opened as named columns of cells."""

import math
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

from fuzzy_gbml.limits import check_limit
from fuzzy_gbml.readers import arff, numbers
from fuzzy_gbml.readers.grid import Grid, Layout, Record
from fuzzy_gbml.readers.header import find_layout
from fuzzy_gbml.readers.options import Format
from fuzzy_gbml.readers.parsing import Parser
from fuzzy_gbml.readers.text import as_utf8, read_bytes
from fuzzy_gbml.readers.workbook import is_workbook, read_workbook

FilePath = str | os.PathLike[str]
_SAMPLED_ROWS, _SAMPLED_CELLS = range(12, 200), 10_000
# Without such a passage, a point is the only reading. Between commas, a comma needs quotes.
_COMMA = re.compile(rb",\d")
_TELLING = {",": re.compile(rb'"[^",\n]*\d,\d'), ";": re.compile(rb"[.,]\d")}
_TOTALS = re.compile(r"(?:grand )?(?:total[es]?|sum(?:me)?|gesamt)[: ]*", re.IGNORECASE)


@dataclass
class Source:
    """A file's table before its cells have types."""

    grid: Grid
    layout: Layout
    decimal: str | None  # None until a cell shows it
    missing: frozenset[str]
    notes: list[str]
    first_rows: list[list[str]] = field(default_factory=list)

    @classmethod
    def open(cls, path: FilePath, form: Format, known: Collection[str] = ()) -> "Source":
        """Find a file's format and table. `known` are names that its header may hold."""
        data, decimal = read_bytes(Path(path)), form.decimal
        notes: list[str] = []
        if is_workbook(data):
            grid, decimal = read_workbook(data, form, notes)
        elif arff.is_arff(data := as_utf8(data, form.encoding, notes)):
            return cls(*arff.read_arff(data), ".", arff.MISSING, notes)
        else:
            grid = Grid.of_text(data, form.separator)
        sample = _sample(grid)
        layout = find_layout(grid, sample, form.header, known, notes)
        rows = [cells for line, cells in sample if line >= layout.first_line]
        rows = rows[: _SAMPLED_CELLS // len(layout.names) + 1]
        decimal = decimal or numbers.find_decimal(dict.fromkeys(chain.from_iterable(rows)))
        return cls(grid, layout, decimal, numbers.MISSING, notes, rows)

    def columns(self, as_text: Collection[int]) -> list[pd.Series]:
        """Return the columns, as text where asked and where a cell is not a plain number."""
        self.decimal = self.decimal or self._late_decimal()
        text_types, marks = self._expected(as_text, self.decimal)
        parser = Parser(self.grid, self.layout, self.decimal, text_types, self.missing, marks)
        return self._without_footer(parser.columns())

    def empty_rows(self, columns: list[pd.Series], among: np.ndarray) -> list[int]:
        """Return those of some rows that hold nothing at all, not even a mark for missing."""
        for column in columns:
            if not len(among := among[_is_blank(column.iloc[among])]):
                return []
        return self.grid.empty_rows(self.layout, among.tolist())

    def place_of_row(self, row: int) -> str:
        """Name the line on which a row of `columns` starts."""
        return self.grid.place_of_row(self.layout, row)

    def _expected(self, as_text: Collection[int], decimal: str) -> tuple[dict[int, str], set[str]]:
        """Guess the text columns and the marks for gaps. That only saves a second pass."""
        text_types, marks = dict.fromkeys(as_text, "object"), set()
        by_column = zip_longest(*self.first_rows, fillvalue="")
        for i, cells in enumerate(islice(by_column, len(self.layout.names))):
            others = {c for c in cells if not numbers.is_plain_number(c, decimal)} - self.missing
            has_number = not others or len(others) < len(set(cells) - self.missing)
            if has_number and all(map(numbers.is_missing_number, others)) and i not in as_text:
                marks |= others
            else:
                has_word = any(cell.lower() not in ("true", "false") for cell in others)
                repeats = 2 * len(set(cells)) <= len(cells)
                text_types[i] = "category" if has_word and repeats else "object"
        return text_types, marks

    def _without_footer(self, columns: list[pd.Series]) -> list[pd.Series]:
        """Drop the totals and empty rows below the table. Empty rows within it keep their place."""
        n_rows = len(columns[0])
        if not (_is_blank(columns[0].iloc[-1:]).any() or _is_totals(columns, n_rows - 1)):
            return columns
        empty = set(self.empty_rows(columns, np.arange(n_rows)))
        while n_rows - 1 in empty or _is_totals(columns, n_rows - 1):
            n_rows -= 1
        if any(row not in empty for row in range(n_rows, len(columns[0]))):
            self.notes.append("Skipped the totals below the table.")
        return [column.iloc[:n_rows] for column in columns]

    def _late_decimal(self) -> str:
        """Settle the decimal mark from the whole file, where its first rows do not show it."""
        start = self.grid.offset_of(self.layout.first_line)
        if not _TELLING.get(self.grid.separator, _COMMA).search(self.grid.data, start):
            return "."
        as_text = dict.fromkeys(range(len(self.layout.names)), "object")
        columns = Parser(self.grid, self.layout, ".", as_text, self.missing).columns()
        distinct = [[cell.strip() for cell in column.dropna().unique()] for column in columns]
        if decimal := numbers.find_decimal(cell for cells in distinct for cell in cells):
            return decimal
        for name, column, cells in zip(self.layout.names, columns, distinct, strict=True):
            if all(numbers.is_number(cell) or numbers.is_missing_number(cell) for cell in cells):
                self._check_grouping(name, column, [c for c in cells if numbers.is_number(c)])
        return "."

    def _check_grouping(self, name: str, column: pd.Series, cells: list[str]) -> None:
        """Refuse 1,234 and 1.234 where they may be either thousands or decimals."""
        commas, points = ([cell for cell in cells if mark in cell] for mark in ",.")
        if commas and self.grid.separator == ",":
            self.notes.append(f"Took the comma in {commas[0]!r} for thousands: see --decimal.")
        elif doubtful := commas or (self.grid.separator == ";" and points != cells and points):
            row = column.index[column.str.strip() == doubtful[0]][0]
            raise ValueError(
                f"{self.place_of_row(row)}, column {name!r}: {doubtful[0]!r} could have "
                "thousands or decimals. Give --decimal , or --decimal ."
            )


def _sample(grid: Grid) -> list[Record]:
    """Return the first records that hold something: fewer of them in a wide table."""
    records = (record for record in grid.records() if any(record.cells))
    sample: list[Record] = []
    for record in islice(records, _SAMPLED_ROWS.stop):
        check_limit("features", len(record.cells) - 1)
        sample.append(record)
        if len(sample) in _SAMPLED_ROWS and len(sample) * len(record.cells) > _SAMPLED_CELLS:
            break
    return sample


def _is_blank(cells: pd.Series) -> np.ndarray:
    spaces = (
        [cell for cell in cells.unique() if str(cell).isspace()] if cells.dtype.kind == "O" else []
    )
    return (cells.isna() | cells.isin(spaces)).to_numpy()


def _is_totals(columns: list[pd.Series], row: int) -> bool:
    """Return whether a row is titled as totals, and holds the sum of the numbers above it."""
    if row < 2 or not any(_TOTALS.fullmatch(str(column.iloc[row])) for column in columns[:3]):
        return False
    sums = ((c.iloc[:row].sum(), c.iloc[row]) for c in columns if c.dtype.kind in "iuf")
    return any(total and math.isclose(total, cell, rel_tol=1e-3) for total, cell in sums)


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Put the file's name before the message of a ValueError."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None
