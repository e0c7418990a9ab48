"""What the rows of a table look like, so that other lines can be told from them."""

import re
from collections import Counter

from fuzzy_gbml.readers.grid import Record
from fuzzy_gbml.readers.marks import USUAL, is_missing_number
from fuzzy_gbml.readers.numbers import is_number
from fuzzy_gbml.readers.options import folded

_FRACTION = re.compile(r"[.,]\d*[1-9]")


class Body:
    """A table's width and the kinds of its columns, from its first records."""

    def __init__(self, records: list[Record]) -> None:
        lower_half = records[len(records) // 2 :]
        lengths = Counter(len(cells) for _, cells in [*lower_half, *records])
        self.width = max(lengths, key=lambda length: (lengths[length], length))
        rows = [cells for _, cells in records if len(cells) == self.width]
        self.n_used = max(map(extent, rows))
        self.first_cells = [cells[0] for cells in rows]
        self.numeric, self.fractional, self._repetitive = set(), set(), set()
        self._most_filled = max(map(_n_filled, rows))
        self._counts: dict[int, Counter[str]] = {}
        self._columns = [*zip(*rows, strict=True)]
        for i, column in enumerate(self._columns):
            later = [c for c in column[-(len(rows) // 2 or 1) :] if not is_missing_number(c)]
            if 2 * sum(map(is_number, later)) > len(later):
                self.numeric.add(i)
                if len(later) > 3 and all(map(_FRACTION.search, later)):
                    self.fractional.add(i)
            else:
                self._counts[i] = Counter(folded(cell) for cell in column if cell not in USUAL)
                if self._counts[i].total() > 2 * (len(self._counts[i]) - 1) > 0:
                    self._repetitive.add(i)

    def is_full(self, cells: list[str]) -> bool:
        """Return whether a record fills too much of the table's width to be a title."""
        return 2 * _n_filled(cells) > self._most_filled

    def spans(self, cells: list[str]) -> bool:
        """Return whether a record is as wide as a header is, which may lack one name."""
        return self.n_used - 1 <= extent(cells) <= self.width

    def fits(self, cells: list[str]) -> tuple[int, int]:
        """Count the cells that look like their column's values, and those that do not."""
        like = unlike = 0
        for i, cell in enumerate(cells):
            if i in self.numeric and not is_missing_number(cell):
                like, unlike = (like + 1, unlike) if is_number(cell) else (like, unlike + 1)
            elif i in self._counts and cell not in USUAL:
                recurs = self._recurs(i, cell)
                like, unlike = like + recurs, unlike + (i in self._repetitive and not recurs)
        return like, unlike

    def n_words_over_numbers(self, cells: list[str]) -> int:
        """Count the cells in numeric columns that are neither numbers nor gaps."""
        over = (cell for i, cell in enumerate(cells) if i in self.numeric)
        return sum(not (is_number(cell) or is_missing_number(cell)) for cell in over)

    def n_usual_words(self, cells: list[str]) -> int:
        """Count the cells that other rows of a text column hold, letter for letter."""
        words = ((i, cell) for i, cell in enumerate(cells) if i in self._counts)
        # x and y are the commonest names of all, and ticks and answers too.
        return sum(
            self._columns[i].count(cell) > 1 for i, cell in words if cell not in ("x", "y", "")
        )

    def is_row(self, cells: list[str]) -> bool:
        """Return whether a record is plainly a row."""
        like, unlike = self.fits(cells)
        return like > unlike and self.is_full(cells) and len(cells) >= self.n_used

    def may_start(self, cells: list[str]) -> bool:
        """Return whether a record is a row, perhaps a sparse or short one, and not a title."""
        like, unlike = self.fits(cells)
        return self.is_full(cells) or like > unlike or all(map(is_missing_number, cells))

    def _recurs(self, column: int, cell: str) -> bool:
        return self._counts[column][folded(cell)] > 1


def extent(cells: list[str]) -> int:
    """Return the number of cells up to the last that is not empty."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1]), 0)


def _n_filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")
