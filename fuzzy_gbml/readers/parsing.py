"""All of a grid's rows as columns: pandas on pieces of the text, with the cells counted."""

import io
import os
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise, starmap
from typing import Any

import numpy as np
import pandas as pd

from fuzzy_gbml.limits import check_limit
from fuzzy_gbml.readers.grid import Grid, Layout, unquoted
from fuzzy_gbml.readers.options import counted

# A piece fits the cache, but has enough rows to repay pandas' work for each column.
_PIECE_BYTES, _PIECE_BYTES_PER_COLUMN = 5_000_000, 20_000
_MOST_THREADS = 4


@dataclass(frozen=True)
class Parser:
    """How to turn a grid's rows into columns."""

    grid: Grid
    layout: Layout
    decimal: str
    text_types: dict[int, str]  # "category" where the cells repeat, else "object"
    missing: Collection[str]
    missing_numbers: Collection[str] = ()  # further marks, for the columns that are not text

    def columns(self) -> list[pd.Series]:
        """Return the columns: as numbers where every cell is one, otherwise as text."""
        check_limit("features", len(self.layout.names) - 1)
        pieces = self._pieces()
        if found := {i for piece in pieces for i in self._mistyped(piece)}:
            text_types = self.text_types | dict.fromkeys(found, "object")
            return replace(self, text_types=text_types).columns()
        check_limit("rows", sum(map(len, pieces)))
        if len(pieces) == 1:
            return [column for _, column in pieces[0].items()]
        repeating = [i for i, kind in self.text_types.items() if kind == "category"]
        joined = {i: _joined([piece.pop(i) for piece in pieces]) for i in repeating}
        joined.update(pd.concat(pieces, ignore_index=True).items())
        return [joined[i] for i in range(len(joined))]

    def _mistyped(self, piece: pd.DataFrame) -> Iterator[int]:
        """Yield the columns that hold text unexpectedly, or whose text pandas has converted."""
        for i, dtype in enumerate(piece.dtypes):
            if self.text_types.get(i) == "category":
                if len(dtype.categories) and dtype.categories.inferred_type != "string":
                    yield i
            elif i not in self.text_types and dtype.kind not in "iuf":
                yield i

    def _pieces(self) -> Sequence[pd.DataFrame]:
        data, cuts = self.grid.data, [self.grid.offset_of(self.layout.first_line)]
        size = max(_PIECE_BYTES, _PIECE_BYTES_PER_COLUMN * len(self.layout.names))
        while 0 < (cut := data.find(b"\n", cuts[-1] + size) + 1) < len(data) - size / 2:
            cuts.append(cut)
        try:
            with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
                results = pool.map(self._parse, starmap(slice, pairwise([*cuts, len(data)])))
                pieces, are_full = zip(*results, strict=True)
        except ValueError:  # a faulty row, or a cut that fell inside a quoted cell
            last = self._check_cell_counts()
            try:
                return [self._parse(slice(cuts[0], None))[0]]
            except ValueError:
                raise ValueError(f"{self.grid.place(last)} has an unclosed quote.") from None
        if not all(are_full):
            self._check_cell_counts()
        return pieces

    def _parse(self, part: slice) -> tuple[pd.DataFrame, bool]:
        """Return a piece's rows, and whether each plainly has all its cells."""
        text, positions = self.grid.data[part], range(len(self.layout.names))
        marks: Any = list(self.missing)
        if self.missing_numbers:
            more = [*marks, *self.missing_numbers]
            marks = {i: marks if i in self.text_types else more for i in positions}
        frame = pd.read_csv(
            io.BytesIO(text),
            sep=self.grid.separator,
            quotechar=self.grid.quote,
            decimal=self.decimal,
            names=positions,
            usecols=positions,
            index_col=False,
            dtype=self.text_types or None,
            na_values=marks,
            keep_default_na=False,
            skipinitialspace=self._has_leading_space(text),  # it slows pandas by a third
            low_memory=False,  # or pandas would cut the piece again, and mix types
        )
        return frame, self._n_full_rows(text) == len(frame)

    def _has_leading_space(self, text: bytes) -> bool:
        starts = self.grid.separator.encode() + b" ", b"\n "
        return b" " in text and (text.startswith(b" ") or any(start in text for start in starts))

    def _n_full_rows(self, text: bytes) -> int:
        """Count the lines with the right number of separators, far quicker than parsing them."""
        separator, quote = self.grid.separator.encode(), self.grid.quote.encode()
        if separator == b" ":  # several in a row are one, so their number says nothing
            return 0
        n_separators = len(self.layout.names) - 1 + self.layout.padding
        if quote in text:
            signs = text.translate(None, bytes(set(range(256)) - set(separator + quote + b"\n")))
            n_full = unquoted(signs, quote).split(b"\n").count(separator * n_separators)
        else:
            n_full = int((_count_per_line(text, separator) == n_separators).sum())
        padding = separator * self.layout.padding
        return min(n_full, text.count(padding + b"\n")) if padding else n_full

    def _check_cell_counts(self) -> int:
        """Refuse a row with too few or too many cells, which pandas takes. Return the last line."""
        n_columns, line = len(self.layout.names), self.layout.first_line
        for line, cells in self.grid.records(self.layout.first_line):
            # Where rows end in a separator, the empty cell after it stands for no column.
            found = len(cells) - (self.layout.padding > 0 and not cells[-1])
            if any(cells[n_columns:]) or (found < n_columns and any(cells)):
                hint = " Put quotes around a cell that holds the separator." * (found > n_columns)
                raise ValueError(
                    f"{self.grid.place(line)} has {counted(found, 'cell')}, "
                    f"but the table has {counted(n_columns, 'column')}.{hint}"
                )
        return line


def _count_per_line(text: bytes, sign: bytes) -> np.ndarray:
    """Count a sign in each line, 64 bytes at a time, while other threads run."""
    codes = np.frombuffer(text, np.uint8)
    ends = np.append(np.flatnonzero(codes[:-1] == ord("\n")), len(codes)).astype(np.uint64)
    bits = np.packbits(codes == ord(sign), bitorder="little")
    words = np.pad(bits, (0, 8 - len(bits) % 8)).view("<u8")
    through_word = np.cumsum(np.bitwise_count(words), dtype=np.int64)[ends // 64]
    return np.diff(through_word - np.bitwise_count(words[ends // 64] >> ends % 64), prepend=0)


def _joined(parts: list[pd.Series]) -> pd.Series:
    """Join the pieces of a column of categories, each of which numbers its own."""
    known: dict[str, int] = {}
    codes = []
    for part in parts:
        own = [known.setdefault(text, len(known)) for text in part.array.categories.tolist()]
        codes.append(np.array([*own, -1], np.int32)[part.array.codes])
    return pd.Series(pd.Categorical.from_codes(np.concatenate(codes), [*known], validate=False))
