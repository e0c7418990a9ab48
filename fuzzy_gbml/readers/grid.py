"""Delimited text as records and columns. Every format is read by way of this form."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import clevercsv
import pandas as pd

from fuzzy_gbml.limits import check_limit
from fuzzy_gbml.readers.options import counted

_SEPARATORS = ",;\t| "
_SEPARATOR_LINE = re.compile(rb'"?sep=([ -~\t])"?[,;\t ]*(?=\n)', re.IGNORECASE)
_SNIFFED_LINES, _SNIFFED_BYTES = 60, 50_000


class Record(NamedTuple):
    """A row's cells, and the line on which it starts, from 1."""

    line: int
    cells: list[str]


@dataclass
class Layout:
    """Where a grid's table is, and what its file says about the columns."""

    names: list[str]
    first_line: int
    padding: int = 0  # empty cells that end each row, after the last column
    has_header: bool = True
    numeric: set[int] = field(default_factory=set)
    categories: dict[int, list[str]] = field(default_factory=dict)
    target: int | None = None
    unused: set[int] = field(default_factory=set)


@dataclass
class Grid:
    """UTF-8 text with one separator and one quote sign."""

    data: bytes
    separator: str
    quote: str = '"'
    is_sheet: bool = False

    @classmethod
    def of_text(cls, data: bytes, separator: str | None) -> "Grid":
        """Take the separator from the caller, from a `sep=` line, or from the text."""
        quote = '"'
        if stated := _SEPARATOR_LINE.match(data):
            separator, data = separator or stated[1].decode(), data[stated.end() :]
        if data.startswith(b"```"):  # copied from a page, with its code fence
            data = re.sub(rb"(?m)^```\w*$", b"", data)
        if separator is None:
            lines = data[:_SNIFFED_BYTES].decode(errors="ignore").splitlines()[:_SNIFFED_LINES]
            dialect = clevercsv.Detector().detect("\n".join(lines), delimiters=_SEPARATORS)
            if dialect is None:
                raise ValueError("It is not clear what separates the cells. Give --separator.")
            separator, quote = dialect.delimiter or ",", "'" if dialect.quotechar == "'" else '"'
        if separator == " ":
            data = b"\n".join(map(bytes.strip, data.replace(b"\t", b" ").split(b"\n")))
        return cls(data, separator, quote)

    def records(self, first_line: int = 1) -> Iterator[Record]:
        """Yield the rows that are not blank lines."""
        lines = (line.decode() for line in self._from_line(first_line))
        reader = csv.reader(
            lines, delimiter=self.separator, quotechar=self.quote, skipinitialspace=True
        )
        line = first_line
        try:
            for cells in reader:
                if len(cells) > 1 or (cells and cells[0].strip(" \t")):
                    yield Record(line, [cell.strip() for cell in cells])
                line = first_line + reader.line_num
        except csv.Error:
            raise ValueError(f"{self.place(line)} has an unclosed quote or a huge cell.") from None

    def place(self, line: int) -> str:
        """Name a line as its reader's editor or spreadsheet numbers it."""
        if not self.is_sheet:
            return f"line {line}"
        above = self.data[: self.offset_of(line)]
        row = _unquoted(above, b'"').count(b"\n") + 1  # a cell may hold line breaks
        return f"row {row}"

    def place_of_row(self, layout: Layout, row: int) -> str:
        """Name the line of one of the rows that `columns` returns."""
        return self.place(next(islice(self.records(layout.first_line), row, None)).line)

    def columns(
        self, layout: Layout, as_text: Collection[int], decimal: str, missing: Collection[str]
    ) -> list[pd.Series]:
        """Return the table's columns: as numbers where every cell is one, otherwise as text."""
        check_limit("features", len(layout.names) - 1)
        positions = range(len(layout.names))
        try:
            frame = pd.read_csv(
                self._from_line(layout.first_line),
                sep=self.separator,
                quotechar=self.quote,
                decimal=decimal,
                header=None,
                usecols=positions,
                dtype=dict.fromkeys(as_text, object) or None,
                na_values=list(missing),
                keep_default_na=False,
                skipinitialspace=True,
                low_memory=False,  # or each chunk of a column would get a type of its own
            )
        except ValueError as error:
            last = self._check_cell_counts(layout)
            if "EOF inside string" in str(error):
                raise ValueError(f"{self.place(last)} has an unclosed quote.") from None
            raise
        check_limit("rows", len(frame))
        if self._n_full_rows(layout) != len(frame):
            self._check_cell_counts(layout)
        return [column for _, column in frame.items()]

    def empty_rows(self, layout: Layout, candidates: Iterable[int]) -> list[int]:
        """Return those of the given rows whose cells are all empty."""
        is_empty = [not any(cells) for _, cells in self.records(layout.first_line)]
        return [row for row in candidates if is_empty[row]]

    def offset_of(self, line: int) -> int:
        """Return the position in `data` at which a line starts."""
        return self._from_line(line).tell()

    def _from_line(self, line: int) -> io.BytesIO:
        stream = io.BytesIO(self.data)
        for _ in range(line - 1):
            stream.readline()
        return stream

    def _n_full_rows(self, layout: Layout) -> int:
        """Count the lines that plainly have all their cells, far quicker than parsing them."""
        separator, quote = self.separator.encode(), self.quote.encode()
        if separator == b" ":  # several in a row are one, so their number says nothing
            return 0
        width = len(layout.names) + layout.padding
        others = bytes(set(range(256)) - set(separator + quote + b"\n"))
        signs = self.data.translate(None, others).split(b"\n", layout.first_line - 1)[-1]
        n_full = _unquoted(signs, quote).split(b"\n").count(separator * (width - 1))
        if not layout.padding:
            return n_full
        start = self.offset_of(layout.first_line)
        return min(n_full, self.data.count(separator * layout.padding + b"\n", start))

    def _check_cell_counts(self, layout: Layout) -> int:
        """Refuse a row with too few or too many cells. Return the last row's line."""
        n_columns, line = len(layout.names), layout.first_line
        for line, cells in self.records(layout.first_line):
            # Where rows end in a separator, the empty cell after it stands for no column.
            found = len(cells) - (layout.padding > 0 and not cells[-1])
            if any(cells[n_columns:]) or (found < n_columns and any(cells)):
                hint = " Put quotes around a cell that holds the separator." * (found > n_columns)
                raise ValueError(
                    f"{self.place(line)} has {counted(found, 'cell')}, "
                    f"but the table has {counted(n_columns, 'column')}.{hint}"
                )
        return line


def _unquoted(text: bytes, quote: bytes) -> bytes:
    return b"".join(text.replace(2 * quote, b"").split(quote)[::2])
