"""Delimited text as records and columns. Every format is read by way of this form."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import clevercsv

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
            lines = data[:_SNIFFED_BYTES].decode(errors="ignore").split("\n")[:_SNIFFED_LINES]
            dialect = clevercsv.Detector().detect("\n".join(lines), delimiters=_SEPARATORS)
            if dialect is None:
                raise ValueError("It is not clear what separates the cells. Give --separator.")
            separator, quote = dialect.delimiter or ",", "'" if dialect.quotechar == "'" else '"'
        if separator == " ":
            data = b"\n".join(map(bytes.strip, data.replace(b"\t", b" ").split(b"\n")))
        return cls(data, separator, quote)

    def records(self, first_line: int = 1) -> Iterator[Record]:
        """Yield the rows that are not blank lines."""
        stream = self._from_line(first_line)
        lines = map(bytes.decode, stream)
        reader = csv.reader(
            lines, delimiter=self.separator, quotechar=self.quote, skipinitialspace=True
        )
        line, start = first_line, stream.tell()
        try:
            for cells in reader:
                if len(cells) > 1 or self.data[start : stream.tell()].strip(b" \t\n"):
                    yield Record(line, list(map(str.strip, cells)))
                line, start = first_line + reader.line_num, stream.tell()
        except csv.Error:
            raise ValueError(f"{self.place(line)} has an unclosed quote or a huge cell.") from None

    def place(self, line: int) -> str:
        """Name a line as its reader's editor or spreadsheet numbers it."""
        if not self.is_sheet:
            return f"line {line}"
        above = self.data[: self.offset_of(line)]
        row = unquoted(above, b'"').count(b"\n") + 1  # a cell may hold line breaks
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


def unquoted(text: bytes, quote: bytes) -> bytes:
    """Return what lies outside quotes."""
    return b"".join(text.replace(2 * quote, b"").split(quote)[::2])
