"""Delimited text as records and columns. Every format is read by way of this form."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

import clevercsv
import numpy as np

from fuzzy_gbml.utils.wording import option

_SEPARATORS = ",;\t| "
_SEPARATOR_LINE = re.compile(rb'"?sep=([ -~\t])"?[,;\t ]*(?=\n)', re.IGNORECASE)
_SNIFFED_LINES, _SNIFFED_BYTES = 60, 20_000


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
    is_declared: bool = False  # the format says what is a row and what is missing
    is_closed: bool = False  # a column with `categories` may hold no others
    no_label: str | None = None  # a label that stands for none
    numeric: set[int] = field(default_factory=set)
    categories: dict[int, list[str]] = field(default_factory=dict)
    units: dict[int, str] = field(default_factory=dict)
    target: int | None = None
    unused: set[int] = field(default_factory=set)
    weights: np.ndarray | None = None  # of the rows


@dataclass
class Grid:
    """UTF-8 text with one separator and one quote sign, that ends with its last line's end."""

    data: bytes
    separator: str
    quote: str = '"'
    is_sheet: bool = False
    has_one_column: bool = False  # a blank line is then a row with a missing value

    @classmethod
    def of_text(cls, data: bytes, separator: str | None) -> Grid:
        """Take the separator from the caller, from a `sep=` line, or from the text."""
        quote = '"'
        if stated := _SEPARATOR_LINE.match(data):
            separator, data = separator or stated[1].decode(), data[stated.end() :]
        if data.startswith(b"```"):  # copied from a page, with its code fence
            data = re.sub(rb"(?m)^```\w*$", b"", data)
        if separator is None:
            lines = data[:_SNIFFED_BYTES].decode(errors="ignore").split("\n")[:_SNIFFED_LINES]
            dialect = clevercsv.Detector().detect("\n".join(lines), delimiters=_SEPARATORS)
            if dialect is None:
                raise ValueError(
                    f"It is not clear what separates the cells. "
                    f"Give {option('separator')} the sign."
                )
            separator, quote = dialect.delimiter or ",", "'" if dialect.quotechar == "'" else '"'
        if separator == " ":
            data = b"\n".join(map(bytes.strip, data.replace(b"\t", b" ").split(b"\n")))
        if data[-2:] == b"\n\n" or data[-1:] != b"\n":
            data = data.rstrip(b"\n") + b"\n"
        return cls(data, separator, quote)._with_doubled_quotes()

    def _with_doubled_quotes(self) -> Grid:
        r"""Write ``\"`` as ``""``, unless the backslashes only end cells, as in ``"C:\"``."""
        quote, separator = self.quote.encode(), re.escape(self.separator).encode()
        if b"\\" + quote not in self.data:
            return self

        def cell(inside: bytes) -> re.Pattern[bytes]:
            pattern = rb'(?<![^,\n]) *"(?:' + inside + rb')*+" *(?![^,\n])'
            return re.compile(pattern.replace(b'"', quote).replace(b",", separator), re.DOTALL)

        def unescaped(match: re.Match[bytes]) -> bytes:
            doubled = {b"\\": b"\\", quote: 2 * quote}
            return re.sub(rb"\\(.)", lambda sign: doubled.get(sign[1], sign[0]), match[0])

        plain, escaped = cell(rb'[^"]|""'), cell(rb'[^"\\]|\\.')
        n_strays = [cells.sub(b"", self.data).count(quote) for cells in (plain, escaped)]
        if n_strays[0] <= n_strays[1]:
            return self
        return replace(self, data=escaped.sub(unescaped, self.data))

    def records(self, first_line: int = 1, but_plain: int = 0) -> Iterator[Record]:
        """Yield the rows that are not blank lines, nor one line of `but_plain` cells."""
        stream = self._from_line(first_line)
        lines = map(bytes.decode, stream)
        reader = csv.reader(
            lines, delimiter=self.separator, quotechar=self.quote, skipinitialspace=True
        )
        line, start = first_line, stream.tell()
        try:
            for cells in reader:
                next_line, stop = first_line + reader.line_num, stream.tell()
                if is_long := next_line > line + 1:
                    self._check_quotes(line, self.data[start:stop], len(cells))
                is_row = len(cells) > 1 or self.has_one_column or self.data[start:stop].strip()
                if is_row and (
                    is_long or not 0 < but_plain == len(cells) or stop == len(self.data)
                ):
                    yield Record(line, list(map(str.strip, cells)) or [""])
                line, start = next_line, stop
        except csv.Error:
            raise ValueError(f"{self.place(line)} has an unclosed quote or a huge cell.") from None

    def _check_quotes(self, line: int, record: bytes, n_cells: int) -> None:
        """Refuse a cell of several lines where each looks like a row: a stray quote joined them."""
        counts = {text.count(self.separator.encode()) for text in record.splitlines() if text}
        if n_cells > 1 and counts == {n_cells - 1} and not self.is_sheet:
            raise ValueError(f"{self.place(line)} has an unclosed quote.")

    def place(self, line: int) -> str:
        """Name a line as its reader's editor or spreadsheet numbers it."""
        if not self.is_sheet:
            return f"line {line}"
        outside_quotes = self.data[: self.offset_of(line)].split(b'"')[::2]
        row = b"".join(outside_quotes).count(b"\n") + 1  # a cell may hold line breaks
        return f"row {row}"

    def place_of_row(self, layout: Layout, row: int) -> str:
        """Name the line on which one of the table's rows starts."""
        return self.place(next(islice(self.records(layout.first_line), row, None)).line)

    def empty_rows(self, layout: Layout, candidates: list[int]) -> list[int]:
        """Return those of the rows without values whose cells are all empty."""
        signs = re.escape(self.separator + self.quote)
        bare_line = re.compile(rf"\n *[{signs}][{signs} ]*$".encode(), re.MULTILINE)
        start = max(self.offset_of(layout.first_line) - 1, 0)
        if len(bare_line.findall(self.data, start)) == len(candidates):
            return candidates  # as is usual, and far quicker to see than by parsing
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
