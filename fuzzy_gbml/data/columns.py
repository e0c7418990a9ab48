"""The columns that a model was trained on, and tables as numbers."""

import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from fuzzy_gbml.data.categories import Category, category_text, code_of, codes_by_key
from fuzzy_gbml.data.notation import Notation
from fuzzy_gbml.utils.limits import check_limit, check_memory
from fuzzy_gbml.utils.wording import DataWarning, listed, named

UNSEEN = -1.0
_SLICE_CELLS, _LEAST_SLICE_ROWS = 200_000, 4096
type TableLike = pd.DataFrame | np.ndarray


@dataclass(frozen=True)
class Columns:
    """The names and kinds of a training table's columns.

    Attributes
    ----------
    names : tuple of str
        A DataFrame's column names, or x0, x1, ... for an array.
    categories : tuple
        Per column, its categories in the order of their codes, or None if it is numeric.
    by_name : bool
        Whether the names are the user's. A DataFrame's columns are then found by name.
    notation : Notation or None
        How the file wrote them, if the table came from `read_table`.
    orders : dict
        By position, an ordered column's codes from the lowest to the highest.
    has_gaps : tuple of bool or None
        Per column, whether a training row lacked a value. None where that is not known.
    whole : frozenset of int
        The positions of the numeric columns that held whole numbers only.
    """

    names: tuple[str, ...]
    categories: tuple[tuple[Category, ...] | None, ...]
    by_name: bool
    notation: Notation | None = None
    orders: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    has_gaps: tuple[bool, ...] | None = None
    whole: frozenset[int] = frozenset()

    @classmethod
    def learn(cls, X: Any, categorical_features: Any = None) -> Columns:
        """Describe X. Text, category and boolean columns are categorical.

        `categorical_features` adds others, as names, positions or a boolean mask.
        """
        table = as_table(X)
        check_limit("rows", table.shape[0])
        check_limit("features", table.shape[1])
        check_memory(8 * table.size, f"A table of {table.shape[0]:,} x {table.shape[1]:,}")
        by_name = isinstance(table, pd.DataFrame)
        names = names_of(table)
        declared = _positions(categorical_features, names)
        dtypes = table.dtypes if isinstance(table, pd.DataFrame) else [table.dtype] * len(names)
        categories = tuple(
            _categories_of(_column(table, i), name)
            if i in declared or (dtype.kind not in "iuf" and _is_text(_column(table, i), name))
            else None
            for i, (name, dtype) in enumerate(zip(names, dtypes, strict=True))
        )
        orders = {
            i: _order_of(dtype, categories[i])
            for i, dtype in enumerate(dtypes)
            if _is_ordered(dtype)
        }
        return cls(names, categories, by_name, Notation.of(table), orders)

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return {key: i for i, name in enumerate(self.names) for key in (i, name)}

    def position_of(self, column: Any, parameter: str) -> int:
        """Return the position of a column that a parameter gives by name or by position."""
        position = self._positions.get(str(column), self._positions.get(column))
        if position is None:
            raise ValueError(
                f"{named(parameter)} names {column!r}, but the columns are {listed(self.names)}."
            )
        return position

    def categories_of(self, name: str) -> tuple[Category, ...]:
        """Return a column's categories; none if it is numeric."""
        return self.categories[self._positions[name]] or ()

    def had_gaps(self, name: str) -> bool:
        """Tell whether a column lacked values in training, or may have."""
        return self.has_gaps is None or self.has_gaps[self._positions[name]]

    def is_whole(self, name: str) -> bool:
        """Tell whether a column held whole numbers only."""
        return self._positions[name] in self.whole

    @cached_property
    def is_categorical(self) -> np.ndarray:
        """One boolean per column."""
        return np.array([categories is not None for categories in self.categories])

    @cached_property
    def _codes(self) -> dict[int, dict[str, int]]:
        return {
            i: codes_by_key(categories)
            for i, categories in enumerate(self.categories)
            if categories is not None
        }

    def encode(self, X: Any, watched: Collection[int] = (), first_row: int = 0) -> np.ndarray:
        """Return X as float64: NaN where missing, a category's code, `UNSEEN` for a new one.

        New categories in the `watched` columns get a warning. The result may share memory with X.
        Messages count the rows from `first_row`.
        """
        table = self.aligned(X)
        if not self._codes and _is_plain_numbers(table):
            values = np.asarray(table, dtype=np.float64)
        else:
            values = np.empty(table.shape, order="F")
            for i, name in enumerate(self.names):
                column = _column(table, i)
                if i not in self._codes:
                    values[:, i] = _numbers(column, name)
                    continue
                values[:, i], unseen = _coded(column, self._codes[i])
                if unseen and i in watched:
                    message = f"In {name!r}, {listed(unseen)} did not occur in training."
                    advice = "Each condition on that column takes its mean membership there."
                    warnings.warn(f"{message} {advice}", DataWarning, stacklevel=2)
        if (infinite := np.isinf(values)).any():
            row, position = np.argwhere(infinite)[0] + (first_row, 0)
            raise ValueError(f"Column {self.names[position]!r} holds infinity, in row {row}.")
        return values

    def encode_in_slices(self, X: Any, watched: Collection[int]) -> Iterator[np.ndarray]:
        """Yield a large array's encoded rows in slices that fit the cache, and other X whole."""
        table = as_table(X)
        if isinstance(table, pd.DataFrame) or self._codes or not table.flags.c_contiguous:
            yield self.encode(table, watched)
            return
        step = max(_SLICE_CELLS // table.shape[1], _LEAST_SLICE_ROWS)
        for start in range(0, len(table), step):
            yield self.encode(table[start : start + step], first_row=start)

    def aligned(self, X: Any) -> TableLike:
        """Return these columns of X, in the training order, with their values as they are."""
        table = as_table(X)
        if self.by_name and isinstance(table, pd.DataFrame):
            given = names_of(table)
            if given == self.names:
                return table
            position = {name: i for i, name in enumerate(given)}
            if missing := [name for name in self.names if name not in position]:
                raise ValueError(f"X lacks columns that were there in training: {missing[:10]}.")
            return table.iloc[:, [position[name] for name in self.names]]
        if table.shape[1] != len(self.names):
            raise ValueError(f"X has {table.shape[1]} features, but {len(self.names)} were fitted.")
        return table


def as_table(X: Any) -> TableLike:
    """Return X as a DataFrame or a dense 2-D array that is not empty, with its types kept."""
    if isinstance(X, pd.DataFrame) or type(X) is np.ndarray:
        usable = isinstance(X, pd.DataFrame) or X.dtype.kind != "c"
        if usable and X.ndim == 2 and X.size:
            return X
    elif hasattr(X, "to_pandas"):
        return as_table(X.to_pandas())
    from sklearn.utils import check_array  # a saved model predicts without it

    # Left to itself, numpy would turn the numbers in rows of numbers and text into text.
    dtype = object if isinstance(X, list | tuple) else None
    return check_array(X, dtype=dtype, ensure_all_finite=False, input_name="X")


def names_of(table: TableLike) -> tuple[str, ...]:
    """Return a DataFrame's column names, which must differ, or x0, x1, ... for an array."""
    if not isinstance(table, pd.DataFrame):
        return tuple(f"x{i}" for i in range(table.shape[1]))
    names = tuple(map(str, table.columns.tolist()))
    if len(set(names)) < len(names):
        raise ValueError(f"More than one column is named {Counter(names).most_common(1)[0][0]!r}.")
    return names


def _column(table: TableLike, position: int) -> pd.Series:
    if isinstance(table, pd.DataFrame):
        return table.iloc[:, position]
    return pd.Series(table[:, position])


def _is_plain_numbers(table: TableLike) -> bool:
    dtypes = set(table.dtypes) if isinstance(table, pd.DataFrame) else {table.dtype}
    return all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes)


def _positions(features: Any, names: Sequence[str]) -> set[int]:
    features = [] if features is None else [features] if isinstance(features, str) else [*features]
    if features and all(map(types.is_bool, features)):
        if len(features) != len(names):
            raise ValueError(f"A categorical_features mask needs {len(names)} entries.")
        return set(np.flatnonzero(features).tolist())
    known = {key: i for i, name in enumerate(names) for key in (i, name)}
    if unknown := [feature for feature in features if feature not in known]:
        raise ValueError(f"categorical_features names columns that X lacks: {unknown}.")
    return {known[feature] for feature in features}


def _is_ordered(dtype: Any) -> bool:
    return isinstance(dtype, pd.CategoricalDtype) and bool(dtype.ordered)


def _order_of(dtype: Any, categories: Sequence[Category] | None) -> tuple[int, ...]:
    codes, _ = _coded(pd.Series(dtype.categories), codes_by_key(categories or ()))
    return tuple(codes.astype(int).tolist())


def _is_text(column: pd.Series, name: str) -> bool:
    if getattr(column.dtype, "type", None) is pd.CategoricalDtype.type:  # Arrow's dictionary too
        return True
    kind = types.infer_dtype(column.dropna())
    if kind.startswith(("date", "time", "period")):
        raise ValueError(f"Column {name!r} holds dates or times: drop it, or make it a number.")
    return kind in ("string", "boolean")


def _categories_of(column: pd.Series, name: str) -> tuple[Category, ...]:
    # A level of an ordered column has its place even if no training row has it.
    seen = (
        column.dtype.categories if _is_ordered(column.dtype) else column.dropna().unique()
    ).tolist()
    try:
        check_limit("categories in a column", len(seen))
    except ValueError as error:
        raise ValueError(f"Column {name!r}: {error}") from None
    plain = (value.item() if isinstance(value, np.generic) else value for value in seen)
    by_text = {category_text(v): v if isinstance(v, Category) else str(v) for v in plain}
    return tuple(sorted(by_text.values(), key=lambda value: (isinstance(value, str), value)))


def _coded(column: pd.Series, codes: dict[str, int]) -> tuple[np.ndarray, list[Any]]:
    """Return the column's codes, and its values that have none."""
    positions, distinct = pd.factorize(column)
    values = [
        value.item() if isinstance(value, np.generic) else value for value in distinct.tolist()
    ]
    found = [code_of(value, codes) for value in values]
    unseen = [value for value, code in zip(values, found, strict=True) if code is None]
    # A missing value has position -1, which picks the last.
    return np.array([*(UNSEEN if code is None else code for code in found), np.nan])[
        positions
    ], unseen


def _numbers(column: pd.Series, name: str) -> np.ndarray:
    if column.dtype.kind in "cmM":
        raise ValueError(f"Column {name!r} should hold real numbers, but holds {column.dtype}.")
    try:
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    except ValueError as error:
        raise ValueError(
            f"Column {name!r} is numeric, but holds text ({error}). Correct the value, "
            "or train with the column in categorical_features."
        ) from None
