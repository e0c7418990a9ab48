"""A column's cells as numbers or as categories."""

import re
import unicodedata
from collections import Counter, defaultdict
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from fuzzy_gbml.limits import LIMITS
from fuzzy_gbml.readers import numbers
from fuzzy_gbml.readers.options import folded_value, listed, shortened
from fuzzy_gbml.readers.source import Source

_BOOLEANS = {"true": True, "false": False}
_WHOLE = re.compile(r"[-+]?\d+", re.ASCII)
# Up to this many values, as in 0, 1, 2, "3+", may be the steps of a scale and not measurements.
_MOST_STEPS = 10
_MANY_VALUES = 2 * LIMITS["categories in a column"]
_JUDGED_ROWS = 5_000


class Cells:
    """One column of a file. Its work is done once per distinct cell, not once per row."""

    def __init__(self, source: Source, position: int, column: pd.Series) -> None:
        self.name = source.layout.names[position]
        self.notes: list[str] = []
        self._source, self._position, self._column = source, position, column
        self._declared = source.layout.categories.get(position, [])
        self._decimal = source.decimal or "."

    @cached_property
    def _raw(self) -> tuple[np.ndarray, list[str]]:
        rows, distinct = self._column.factorize()
        return rows, distinct.tolist()

    @cached_property
    def _factorized(self) -> tuple[np.ndarray, list[str]]:
        """Each row's position among the distinct texts, or -1 where it is missing."""
        rows, distinct = self._raw
        texts = (unicodedata.normalize("NFC", cell.strip()) for cell in distinct)
        cleaned = [None if text in self._source.missing else text for text in texts]
        merged, kept = pd.factorize(np.array(cleaned, dtype=object))
        return np.append(merged, -1)[rows], kept.tolist()

    @property
    def codes(self) -> np.ndarray:
        return self._factorized[0]

    @property
    def texts(self) -> list[str]:
        return self._factorized[1]

    @cached_property
    def _counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    @cached_property
    def values(self) -> np.ndarray:
        """Each distinct text as a number, or NaN."""
        return numbers.parse_numbers(self.texts, self._decimal)

    @cached_property
    def _is_present(self) -> np.ndarray:
        return np.array([not numbers.is_missing_number(text) for text in self.texts], dtype=bool)

    @cached_property
    def _holds_only_numbers(self) -> bool:
        return bool(self._is_present.any() and np.isfinite(self.values[self._is_present]).all())

    def has_value(self) -> np.ndarray:
        """Return, for each row, whether `as_categories` gives it one."""
        present = self._is_present if self._holds_only_numbers else [True] * len(self.texts)
        return np.append(present, False).astype(bool)[self.codes]

    def has_rare_text(self) -> bool:
        """Return whether text is so rare among the numbers that it must be a slip."""
        is_bare = ~np.isnan(self.values)
        n_texts = self._counts[self._is_present & ~is_bare].sum()
        return bool(0 < n_texts < min(3, self._counts[is_bare].sum() / 5))

    def is_numeric(self) -> bool:
        """Return whether the column is meant to hold numbers, even if some cells are not."""
        if self._column.dtype.kind in "iuf":
            return True
        if len(self._column) > _JUDGED_ROWS and self._has_many_values():
            some = self._column.iloc[:: len(self._column) // _JUDGED_ROWS + 1]
            return Cells(self._source, self._position, some).is_numeric()
        is_number = np.array([numbers.is_number(text) for text in self.texts], dtype=bool)
        is_word = self._is_present & ~is_number
        is_bare = ~np.isnan(self.values)
        is_other = self._is_present & ~is_bare
        if not is_number.any() or not is_other.any():
            return bool(is_number.any())
        n_cells = self._counts[self._is_present].sum()
        is_whole = not any(re.search(r"\d[.,]\d", text) for text in self._where(is_number))
        is_scale = is_whole and self._is_present.sum() <= _MOST_STEPS
        is_common = self._counts[is_other].min() >= max(3, n_cells / 50)
        is_scale &= is_common or 2 * self._counts[is_bare].sum() <= n_cells
        are_codes = is_word.sum() > max(_MOST_STEPS, is_number.sum() / 10) and is_whole
        mostly = is_number.sum() > is_word.sum() or 2 * self._counts[is_number].sum() > n_cells
        mostly |= not is_whole and is_number.sum() > _MOST_STEPS  # measurements, however few
        if is_bare.any() and (is_scale or are_codes or not mostly):
            self.notes.append(
                f"Column {self.name!r} mixes numbers with text such as "
                f"{self._where(is_other)[0]!r}, and is read as categories."
            )
        return mostly and not (is_scale or are_codes)

    def as_numbers(self, remedy: str = "") -> pd.Series:
        """Return the column as numbers. `remedy` ends the message if a cell is not one."""
        column = self._column
        if column.dtype.kind not in "iuf":
            values = self._without_unit() if np.isnan(self.values).all() else self.values
            if (is_stray := np.isnan(values) & self._is_present).any():
                self._refuse_text(int(is_stray.argmax()), remedy)
            column = pd.Series(np.append(values, np.nan)[self.codes], column.index)
        if (is_infinite := np.isinf(column.to_numpy())).any():
            self._refuse(is_infinite, "the value is infinite. Correct it, or leave the cell empty.")
        return column

    def as_categories(self) -> pd.Series:
        """Return the column as categories, of the type that pandas would give them."""
        if self._has_many_values():
            return self._column  # too many for any model, so not worth tidying
        spellings = self._commonest_spellings()
        if spellings and all(text.lower() in _BOOLEANS for text in spellings):
            return self.recoded([_BOOLEANS[text.lower()] for text in spellings])
        if self._holds_only_numbers:
            return self.recoded([*map(natural_number, self.texts, self.values)])
        self._note_spellings(spellings)
        return self.recoded(list(spellings))

    def recoded(self, categories: list[Any]) -> pd.Series:
        """Return the column with each distinct text replaced by a category, or None."""
        codes, distinct = pd.factorize(np.array(categories, dtype=object), sort=True)
        rows = np.append(codes, -1)[self.codes]
        return pd.Series(pd.Categorical.from_codes(rows, distinct.tolist()), self._column.index)

    def _has_many_values(self) -> bool:
        """Return whether there are too many distinct cells to be categories, however spelt."""
        start = self._column.iloc[: 2 * _MANY_VALUES]
        return start.nunique() > _MANY_VALUES or len(self._raw[1]) > _MANY_VALUES

    def _commonest_spellings(self) -> list[str]:
        # Values that a header declares apart stay apart.
        declared = set(self._declared)
        clashes = Counter(map(folded_value, declared))
        keys = [folded_value(text) for text in self.texts]
        keys = [t if clashes[k] > 1 else k for t, k in zip(self.texts, keys, strict=True)]
        commonest: dict[str, str] = {}
        for i in np.argsort(-self._counts, kind="stable"):
            commonest.setdefault(keys[i], self.texts[i])
        return [commonest[key] for key in keys]

    def _note_spellings(self, spellings: list[str]) -> None:
        spelling_of = dict(zip(self.texts, spellings, strict=True))
        forms = defaultdict(list)
        for cell in self._raw[1]:
            if spelling := spelling_of.get(unicodedata.normalize("NFC", cell.strip())):
                forms[spelling].append(cell)
        merged = [
            f"{listed(cell for cell in cells if cell != spelling)} as {spelling!r}"
            for spelling, cells in forms.items()
            if len(cells) > 1
        ]
        if merged:
            self.notes.append(f"In {self.name!r}, read {shortened(merged)}.")

    def _without_unit(self) -> np.ndarray:
        """Return the values of cells that carry the column's commonest unit."""
        parts = [numbers.split_unit(text) for text in self.texts]
        units = Counter(unit for _, unit in parts if unit).most_common(1)
        if not units:
            return self.values
        unit = units[0][0]
        self.notes.append(f"Read column {self.name!r} as numbers, in {unit!r}.")
        return numbers.parse_numbers([n if u == unit else "" for n, u in parts], self._decimal)

    def _where(self, mask: np.ndarray) -> list[str]:
        return [self.texts[i] for i in np.flatnonzero(mask)]

    def _refuse_text(self, code: int, remedy: str) -> NoReturn:
        text, other_mark = self.texts[code], numbers.OTHER_MARK[self._decimal]
        if not np.isnan(numbers.parse_numbers([text], other_mark)[0]):
            remedy = f" The decimal mark is taken to be {self._decimal!r}: see --decimal."
        self._refuse(self.codes == code, f"{text[:80]!r} is not a number.{remedy}")

    def _refuse(self, is_wrong: np.ndarray, problem: str) -> NoReturn:
        place = self._source.place_of_row(self._column.index[is_wrong.argmax()])
        raise ValueError(f"{place}, column {self.name!r}: {problem}")


def natural_number(text: str, value: float) -> int | float | None:
    """Return a number as an int where it is whole, keeping every digit of a long code."""
    if np.isnan(value):
        return None
    return int(text) if _WHOLE.fullmatch(text) else int(value) if value % 1 == 0 else float(value)
