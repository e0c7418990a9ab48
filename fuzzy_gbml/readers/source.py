"""A file of any format, opened as named columns of cells."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

from fuzzy_gbml.readers import arff, numbers, parquet
from fuzzy_gbml.readers.grid import Grid, Layout, Record
from fuzzy_gbml.readers.header import find_layout
from fuzzy_gbml.readers.marks import Marks
from fuzzy_gbml.readers.options import Format
from fuzzy_gbml.readers.other_formats import refuse_other_format
from fuzzy_gbml.readers.parsing import Parser
from fuzzy_gbml.readers.surroundings import is_totals, without_footnotes
from fuzzy_gbml.readers.text import as_utf8, read_bytes
from fuzzy_gbml.readers.workbook import is_workbook, read_workbook
from fuzzy_gbml.utils.limits import check_limit
from fuzzy_gbml.utils.wording import counted, option

FilePath = str | os.PathLike[str]
_SAMPLED_ROWS, _SAMPLED_CELLS = range(12, 200), 10_000
# Without such a passage, a point is the only reading. Between commas, a comma needs quotes.
_COMMA = re.compile(rb",\d")
_TELLING = {",": re.compile(rb'"[^",\n]*\d,\d'), ";": re.compile(rb"[.,]\d")}


@dataclass
class Source:
    """A file's table before its cells have types."""

    grid: Grid
    layout: Layout
    form: Format
    decimal: str | None  # None as long as no cell shows it
    notes: list[str]
    first_rows: list[list[str]]
    marks_seen: dict[int, set[str]] = field(default_factory=dict)  # in columns parsed as numbers

    def __post_init__(self) -> None:
        self.marks = Marks.of(self.form.missing, self.form.tidy, self.layout.is_declared)

    @classmethod
    def open(cls, path: FilePath, form: Format, known: Collection[str] = ()) -> Source:
        """Find a file's format and table. `known` are names that its header may hold."""
        notes: list[str] = []
        grid, layout, decimal = _grid_of(read_bytes(Path(path)), form, notes)
        sample = _sample(grid)
        if layout is None:
            layout, numeric = find_layout(grid, sample, form.header, known, notes)
            grid, n_footnotes = without_footnotes(grid, layout, numeric)
            if n_footnotes:
                notes.append(f"Skipped {counted(n_footnotes, 'line')} below the table.")
                sample = _sample(grid)
        rows = [cells for line, cells in sample if line >= layout.first_line]
        rows = rows[: _SAMPLED_CELLS // len(layout.names) + 1]
        decimal = decimal or numbers.find_decimal(dict.fromkeys(chain.from_iterable(rows)))
        grid.has_one_column = len(layout.names) == 1 and not layout.is_declared
        return cls(grid, layout, form, decimal, notes, rows)

    def columns(self, as_text: Collection[int]) -> list[pd.Series]:
        """Return the columns, as text where asked and where a cell is not a plain number."""
        self.decimal = self.decimal or self._late_decimal()
        text_types = self._expected_text(as_text)
        marks = set(chain(self.marks.certain, *self.marks_seen.values()))
        columns = self._parsed(
            Parser(self.grid, self.layout, self.decimal or ".", text_types, marks)
        )
        return columns if self.layout.is_declared else self._without_footer(columns)

    def empty_rows(self, columns: list[pd.Series], among: np.ndarray) -> list[int]:
        """Return those of some rows that hold nothing at all, not even a mark for missing."""
        for column in columns:
            if not len(among := among[_is_blank(column.iloc[among])]):
                return []
        return self.grid.empty_rows(self.layout, among.tolist())

    def place_of_row(self, row: int) -> str:
        """Name the line on which a row of `columns` starts."""
        return self.grid.place_of_row(self.layout, row)

    def _parsed(self, parser: Parser) -> list[pd.Series]:
        try:
            return parser.columns()
        except ValueError:
            # People line columns up with more tabs. An empty cell would leave its row short.
            if self.grid.separator == "\t" and b"\t\t" in self.grid.data:
                grid = replace(self.grid, data=re.sub(rb"\t\t+", b"\t", self.grid.data))
                with suppress(ValueError):
                    columns, self.grid = replace(parser, grid=grid).columns(), grid
                    self.notes.append("Took several tabs in a row for one.")
                    return columns
            raise

    def _expected_text(self, as_text: Collection[int]) -> dict[int, str]:
        """Guess the text columns, and the others' marks for gaps. That only saves a second pass."""
        text_types = dict.fromkeys(as_text, "object")
        by_column = zip_longest(*self.first_rows, fillvalue="")
        for i, cells in enumerate(islice(by_column, len(self.layout.names))):
            distinct = set(cells) - {""}
            others = {c for c in distinct if not numbers.is_plain_number(c, self.decimal or ".")}
            if i not in as_text and all(map(self.marks.among_numbers, others)):
                if others == distinct and not all(map(self.marks.in_any_column, others)):
                    text_types[i] = "object"  # None alone may be a word
                elif others:
                    self.marks_seen[i] = others
            else:
                has_word = any(cell.lower() not in ("true", "false") for cell in others)
                repeats = 2 * len(distinct) <= len(cells)
                text_types[i] = "category" if has_word and repeats else "object"
        return text_types

    def _without_footer(self, columns: list[pd.Series]) -> list[pd.Series]:
        """Drop the totals and empty rows below the table. Empty rows within it keep their place."""
        n_all = n_rows = len(columns[0])
        may_end_empty = len(columns) > 1 and _is_blank(columns[0].iloc[-1:]).any()
        if not (may_end_empty or is_totals(columns, n_rows - 1)):
            return columns
        empty = set(self.empty_rows(columns, np.arange(n_rows)))
        while n_rows - 1 in empty or is_totals(columns, n_rows - 1):
            n_rows -= 1
        if n_empty := len(empty.intersection(range(n_rows, n_all))):
            self.notes.append(f"Skipped {counted(n_empty, 'empty row')} below the table.")
        if n_rows + n_empty < n_all:
            self.notes.append("Skipped the totals below the table.")
        return [column.iloc[:n_rows] for column in columns]

    def _late_decimal(self) -> str | None:
        """Settle the decimal mark from the whole file, where its first rows do not show it."""
        start, trained = self.grid.offset_of(self.layout.first_line), self.form.trained_decimal
        telling = _TELLING[";"] if trained == "," else _TELLING.get(self.grid.separator, _COMMA)
        if not telling.search(self.grid.data, start):
            return None
        as_text = dict.fromkeys(range(len(self.layout.names)), "object")
        columns = self._parsed(Parser(self.grid, self.layout, ".", as_text))
        distinct = [[cell.strip() for cell in column.dropna().unique()] for column in columns]
        if decimal := numbers.find_decimal(cell for cells in distinct for cell in cells) or trained:
            return decimal
        for name, column, cells in zip(self.layout.names, columns, distinct, strict=True):
            if all(numbers.is_number(cell) or self.marks.among_numbers(cell) for cell in cells):
                decimal = (
                    self._by_grouping(name, column, [*filter(numbers.is_number, cells)]) or decimal
                )
        return decimal

    def _by_grouping(self, name: str, column: pd.Series, cells: list[str]) -> str | None:
        """Refuse 1,234 and 1.234 where they may be either thousands or decimals."""
        commas, points = ([cell for cell in cells if mark in cell] for mark in ",.")
        if commas and self.grid.separator == ",":
            self.notes.append(
                f"Took the comma in {commas[0]!r} for thousands: "
                f"{option('decimal', ',')} makes it the mark."
            )
        elif doubtful := commas or (self.grid.separator == ";" and points != cells and points):
            row = column.index[column.str.strip() == doubtful[0]][0]
            raise ValueError(
                f"{self.place_of_row(row)}, column {name!r}: {doubtful[0]!r} could have thousands "
                f"or decimals. Give {option('decimal', ',')} or {option('decimal', '.')}."
            )
        return "." if commas or points else None


def _grid_of(data: bytes, form: Format, notes: list[str]) -> tuple[Grid, Layout | None, str | None]:
    """Return a file's grid, and its layout and decimal mark where the format settles them."""
    if parquet.is_parquet(data):
        return *parquet.read_parquet(data), "."
    if is_workbook(data):
        grid, decimal = read_workbook(data, form, notes)
        return grid, None, decimal
    refuse_other_format(data, is_decoded=False)
    text = as_utf8(data, form.encoding, notes)
    refuse_other_format(text, is_decoded=True)
    if arff.is_arff(text):
        return *arff.read_arff(text), "."
    return Grid.of_text(text, form.separator), None, form.decimal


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


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Put the file's name before the message of a ValueError."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None
