"""A column's cells as numbers or as categories."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from fuzzy_gbml.data.categories import code_of, codes_by_key
from fuzzy_gbml.readers import numbers
from fuzzy_gbml.readers.source import Source
from fuzzy_gbml.readers.spellings import is_code_among, usual_spellings
from fuzzy_gbml.utils.limits import LIMITS
from fuzzy_gbml.utils.wording import listed, option, shortened

_BOOLEANS = {"true": True, "false": False}
# Up to this many values, as in 0, 1, 2, "3+", may be the steps of a scale and not measurements.
_MOST_STEPS = 10
_MANY_VALUES = 2 * LIMITS["categories in a column"]
_JUDGED_ROWS = 5_000


class Cells:
    """One column of a file. Its work is done once per distinct cell, not once per row.

    Attributes
    ----------
    unit : str
        What a row of units says, or `as_numbers` took off the cells.
    gaps : tuple of str
        The less usual marks that were read as missing.
    """

    def __init__(
        self, source: Source, position: int, column: pd.Series, known: Collection[Any] = ()
    ) -> None:
        self.name = source.layout.names[position]
        self.unit = source.layout.units.get(position, "")
        self.are_written_with_unit = False
        self.gaps: tuple[str, ...] = ()
        self.notes: list[str] = []
        self._source, self._position, self._column = source, position, column
        self._declared = source.layout.categories.get(position, [])
        self._known = known
        self._decimal = source.decimal or "."

    @cached_property
    def _raw(self) -> tuple[np.ndarray, list[str]]:
        rows, distinct = self._column.factorize()
        return rows, distinct.tolist()

    @cached_property
    def _factorized(self) -> tuple[np.ndarray, list[str]]:
        """Each row's position among the distinct texts, or -1 where it is missing."""
        rows, distinct = self._raw
        texts = [*map(self._cleaned, distinct)]
        marks = {text for text in texts if self._source.marks.in_any_column(text)}
        if self._position == self._source.layout.target:
            marks.add(self._source.layout.no_label or "")
        if self._source.marks.are_guessed:
            others = [text for text in texts if text not in marks]
            marks = {m for m in marks if m not in self._known and not is_code_among(m, others)}
        merged, kept = pd.factorize(np.array([None if t in marks else t for t in texts], object))
        return np.append(merged, -1)[rows], kept.tolist()

    def _cleaned(self, cell: str) -> str:
        return unicodedata.normalize("NFC", cell.strip()) if self._source.form.tidy else cell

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
        return np.array([not self._source.marks.among_numbers(text) for text in self.texts], bool)

    def has_value(self) -> np.ndarray:
        """Return, for each row, whether `as_categories` gives it one."""
        present = [category is not None for category in self._categories]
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
        is_whole = not any(re.search(r"\d[.,]\d", text) for text in self._where(is_number))
        is_scale = is_whole and self._is_present.sum() <= _MOST_STEPS
        # On a short scale, 1- and (3) are grades rather than an accountant's negative numbers.
        is_grade = [is_scale and text.endswith(("-", ")")) for text in self.texts]
        is_bare = ~np.isnan(self.values) & ~np.array(is_grade, bool)
        is_other = self._is_present & ~is_bare
        if not is_number.any() or not is_other.any():
            return bool(is_number.any())
        n_cells = self._counts[self._is_present].sum()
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
        if column.dtype.kind in "iuf":
            self._note_gaps(self._source.marks_seen.get(self._position, ()))
        else:
            values = self._without_unit() if np.isnan(self.values).all() else self.values
            if (is_stray := np.isnan(values) & self._is_present).any():
                self._refuse_text(int(is_stray.argmax()), remedy)
            self._note_gaps(self._where(~self._is_present))
            column = pd.Series(np.append(values, np.nan)[self.codes], column.index)
        if (is_infinite := np.isinf(column.to_numpy())).any():
            self.refuse(is_infinite, "the value is infinite. Correct it, or leave the cell empty.")
        return column

    def as_categories(self) -> pd.Series:
        """Return the column as text, or as numbers or booleans where those are plainly written."""
        if self._has_many_values():
            return self._column  # too many for any model, so not worth tidying
        category_of = dict(zip(self.texts, self._categories, strict=True))
        self._note_gaps([text for text, category in category_of.items() if category is None])
        if self._declared and self._source.layout.is_closed:
            self._check_declared()
        forms = defaultdict(list)
        for cell in self._raw[1]:
            if (category := category_of.get(self._cleaned(cell))) is not None:
                forms[category].append(cell)
        merged = [
            f"{listed(cell for cell in cells if cell != category)} as {category!r}"
            for category, cells in forms.items()
            if len(cells) > 1
        ]
        if merged:
            advice = f"{option('tidy', False)} keeps them apart"
            self.notes.append(f"In {self.name!r}, read {shortened(merged)}. {advice}.")
        return self.recoded(self._categories)

    @cached_property
    def _categories(self) -> list[Any]:
        """The category of each distinct text, or None."""
        texts, may_merge = self.texts, self._source.form.tidy and not self._declared
        typed: list[Any] = [_BOOLEANS.get(text.lower()) for text in texts]
        if None in typed:
            typed = [numbers.as_written(text, self._decimal) for text in texts]
        # Among numbers, a dash or a dot is a gap. A word such as None is a value.
        others = [text for text, value in zip(texts, typed, strict=True) if value is None]
        are_gaps = all(self._source.marks.is_sign_for_gap(text) for text in others)
        values = [value for value in typed if value is not None]
        if values and are_gaps and (may_merge or len(set(values)) == len(values)):
            has_fractions = any(isinstance(value, float) for value in values)
            return [float(v) if has_fractions and v is not None else v for v in typed]
        if not self._source.form.tidy:
            return list(texts)
        counts = dict(zip(texts, self._counts.tolist(), strict=True))
        return list(usual_spellings(counts, self._declared).values())

    def recoded(self, categories: list[Any]) -> pd.Series:
        """Return the column with each distinct text replaced by a category, or None."""
        codes, distinct = pd.factorize(np.array(categories, dtype=object), sort=True)
        rows = np.append(codes, -1)[self.codes]
        return pd.Series(pd.Categorical.from_codes(rows, distinct.tolist()), self._column.index)

    def refuse(self, is_wrong: np.ndarray, problem: str) -> NoReturn:
        """Raise ValueError, naming the first of these rows."""
        place = self._source.place_of_row(self._column.index[is_wrong.argmax()])
        raise ValueError(f"{place}, column {self.name!r}: {problem}")

    def _check_declared(self) -> None:
        codes = codes_by_key(self._declared)
        for i, text in enumerate(self.texts):
            if code_of(text, codes) is None:
                self.refuse(self.codes == i, f"{text[:80]!r} is not among its declared values.")

    def _has_many_values(self) -> bool:
        """Return whether there are too many distinct cells to be categories, however spelt."""
        start = self._column.iloc[: 2 * _MANY_VALUES]
        return start.nunique() > _MANY_VALUES or len(self._raw[1]) > _MANY_VALUES

    def _note_gaps(self, marks: Collection[str]) -> None:
        self.gaps = tuple(sorted(m for m in marks if not self._source.marks.in_any_column(m)))

    def _without_unit(self) -> np.ndarray:
        """Return the values of cells that carry the column's commonest unit."""
        parts = [*map(numbers.split_unit, self.texts)]
        units = Counter(unit for _, unit in parts if unit).most_common(1)
        if not units:
            return self.values
        self.unit, self.are_written_with_unit = units[0][0], True
        self.notes.append(f"Read column {self.name!r} as numbers, in {self.unit!r}.")
        digits = [number if unit == self.unit else "" for number, unit in parts]
        return numbers.parse_numbers(digits, self._decimal)

    def _where(self, mask: np.ndarray) -> list[str]:
        return [self.texts[i] for i in np.flatnonzero(mask)]

    def _refuse_text(self, code: int, remedy: str) -> NoReturn:
        text, other_mark = self.texts[code], numbers.OTHER_MARK[self._decimal]
        if not np.isnan(numbers.parse_numbers([text], other_mark)[0]):
            remedy = (
                f" The decimal mark is taken to be {self._decimal!r}; {option('decimal')} sets it."
            )
        self.refuse(self.codes == code, f"{text[:80]!r} is not a number.{remedy}")


def notes_of(columns: Iterable[Cells]) -> list[str]:
    """Return the columns' notes, with one for all that have the same marks for gaps."""
    notes, by_gaps = [], defaultdict(list)
    for cells in columns:
        notes += cells.notes
        by_gaps[cells.gaps].append(cells.name)
    return notes + [
        f"In {listed(names)}, read {listed(gaps)} as missing. {option('missing')} names the marks."
        for gaps, names in by_gaps.items()
        if gaps
    ]
