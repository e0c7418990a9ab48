"""All of a grid's rows as columns: one call of pandas, with every row's cells counted."""

import io
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from fuzzy_gbml.readers.grid import Grid, Layout
from fuzzy_gbml.utils.limits import check_limit
from fuzzy_gbml.utils.wording import counted


@dataclass(frozen=True)
class Parser:
    """How to turn a grid's rows into columns."""

    grid: Grid
    layout: Layout
    decimal: str
    text_types: dict[int, str]  # "category" where the cells repeat, else "object"
    missing_numbers: Collection[str] = ()  # marks for the columns that are not text

    def columns(self) -> list[pd.Series]:
        """Return the columns: as numbers where every cell is one, otherwise as text."""
        n_columns = len(self.layout.names)
        check_limit("features", n_columns - 1)
        text = self.grid.data[self.grid.offset_of(self.layout.first_line) :]
        frame = self._if_regular(text)
        if frame is None:
            frame = self._checked_row_by_row(text)
        check_limit("rows", len(frame))
        dtypes = frame.dtypes.tolist()[:n_columns]
        # pandas may have converted text that nobody expected, or taken some of it for gaps.
        if found := [i for i, dtype in enumerate(dtypes) if not self._is_as_asked(i, dtype)]:
            text_types = self.text_types | dict.fromkeys(found, "object")
            return replace(self, text_types=text_types).columns()
        return [column for _, column in frame.items()][:n_columns]

    def _is_as_asked(self, position: int, dtype: Any) -> bool:
        if self.text_types.get(position) == "category":
            return not len(dtype.categories) or dtype.categories.inferred_type == "string"
        return position in self.text_types or dtype.kind in "iuf"

    def _if_regular(self, text: bytes) -> pd.DataFrame | None:
        """Return the rows if each is one line with all its cells.

        pandas fills up a short row in silence, so each line gets one more cell to show its end.
        """
        ending = f"{self.grid.separator}0\n".encode()
        marked = text.replace(b"\n", ending)
        n_lines, n_columns = (len(marked) - len(text)) // 2, len(self.layout.names)
        try:
            frame = self._parse(marked)
        except ValueError:
            return None
        if frame.shape != (n_lines, n_columns + self.layout.padding + 1):
            return None
        is_padded = frame.iloc[:, n_columns:-1].isna().all(axis=None)
        return frame if is_padded and frame.iloc[:, -1].eq(0).all() else None

    def _checked_row_by_row(self, text: bytes) -> pd.DataFrame:
        grid, n_columns = self.grid, len(self.layout.names)
        line = first = self.layout.first_line
        for line, cells in grid.records(first, but_plain=n_columns * (not self.layout.padding)):
            # Where rows end in a separator, the empty cell after it stands for no column.
            found = len(cells) - (self.layout.padding > 0 and not cells[-1])
            if any(cells[n_columns:]) or (found < n_columns and any(cells)):
                hint = " Put quotes around a cell that holds the separator." * (found > n_columns)
                raise ValueError(
                    f"{grid.place(line)} has {counted(found, 'cell')}, "
                    f"but the table has {counted(n_columns, 'column')}.{hint}"
                )
        try:
            return self._parse(text, names=range(n_columns), usecols=range(n_columns))
        except ValueError:
            raise ValueError(f"{grid.place(line)} has an unclosed quote.") from None

    def _parse(self, text: bytes, **options: Any) -> pd.DataFrame:
        n_columns = len(self.layout.names)
        gaps: Any = [""]
        if self.missing_numbers:  # marks by column are slow in a wide table
            numeric = set(range(n_columns)) - self.text_types.keys()
            every = range(n_columns + self.layout.padding + 1)
            gaps = {i: ["", *self.missing_numbers] if i in numeric else [""] for i in every}
        return pd.read_csv(
            io.BytesIO(text),
            sep=self.grid.separator,
            quotechar=self.grid.quote,
            decimal=self.decimal,
            header=None,
            index_col=False,
            dtype=self.text_types or None,
            na_values=gaps,
            keep_default_na=False,
            skip_blank_lines=not self.grid.has_one_column,
            skipinitialspace=self._has_leading_space(text),  # it slows pandas by a third
            low_memory=False,  # or pandas would cut the text in pieces, and mix types
            **options,
        )

    def _has_leading_space(self, text: bytes) -> bool:
        starts = self.grid.separator.encode() + b" ", b"\n "
        return b" " in text and (text.startswith(b" ") or any(start in text for start in starts))
