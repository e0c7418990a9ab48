"""The entropies, in bits, of binned columns and of their pairs, with and without the class."""

import time
from numbers import Integral
from typing import Any

import numpy as np
from scipy.special import xlogy
from sklearn.utils import check_scalar, gen_batches

from fuzzy_gbml.utils.jit import inlined, kernel
from fuzzy_gbml.utils.limits import LIMITS, check_memory

# Python sees Ctrl-C only between kernel calls, so a call counts about this many values.
_VALUES_PER_CALL = 10_000_000
_VALUES_PER_BINNING_BLOCK = 32_768
# Whole numbers add up the same in any order, so columns that should tie do tie exactly.
_FIXED_POINT_BIT = 2.0**57


class Entropies:
    """The entropies of a labelled table.

    Attributes
    ----------
    of_class : float
        H(Y).
    alone, with_class : ndarray of shape (n_columns,)
        H(X) and H(X, Y).
    """

    def __init__(
        self, values: np.ndarray, is_categorical: np.ndarray, labels: np.ndarray, n_bins: int
    ) -> None:
        check_scalar(
            n_bins, "n_bins", Integral, min_val=2, max_val=LIMITS["categories in a column"]
        )
        n_rows, n_columns = values.shape
        check_memory(n_rows * (2 * n_columns + 40), f"Binning {n_rows:,} x {n_columns:,} values")
        self._bins = _bins_by_column(values, is_categorical, n_bins, np.argsort(labels))
        self._n_bins = self._bins.max(axis=1).astype(np.int64) + 1
        self._class_starts = np.unique(np.cumsum([0, *np.bincount(labels)]))
        n_cells = int(np.sort(self._n_bins)[-2:].prod())
        check_memory(8 * n_cells, f"Counting {n_cells:,} pairs of categories")
        self._counts = np.zeros((2, n_cells), np.uint32)
        self._count_terms = _count_terms(n_rows)
        self._shared: np.ndarray | None = None
        # The extra column is constant, so pairing with it leaves the other's own entropies.
        singles = self._count(n_columns, np.arange(n_columns + 1))
        self.alone, self.with_class = singles[:-1].T.copy()
        self.of_class = singles[-1, 1]

    def share_pairs(self, seconds: float) -> None:
        """Count every pair of columns once, for all later calls of `paired`, if there is time."""
        n_columns, start = len(self.alone), time.perf_counter()
        self._count(0, np.arange(1, n_columns))
        if (time.perf_counter() - start) * n_columns / 2 > seconds:
            return
        n_pairs = _pairs_before(n_columns)
        check_memory(16 * n_pairs, f"Ranking {n_columns:,} features by several criteria")
        self._shared = np.empty((n_pairs, 2))
        for column in range(1, n_columns):
            pairs = slice(_pairs_before(column), _pairs_before(column + 1))
            self._shared[pairs] = self._count(column, np.arange(column))

    def paired(self, column: int, others: np.ndarray) -> np.ndarray:
        """Return H(column, other) and H(column, other, Y), of shape (2, len(others))."""
        if self._shared is None:
            return self._count(column, others).T
        pairs = _pairs_before(np.maximum(others, column)) + np.minimum(others, column)
        return self._shared.take(pairs, axis=0).T

    def _count(self, column: int, others: np.ndarray) -> np.ndarray:
        sums = np.empty((len(others), 2), np.int64)
        table = self._bins, self._n_bins, self._class_starts, self._count_terms, self._counts
        step = 1 + _VALUES_PER_CALL // self._bins.shape[1]
        for start in range(0, len(others), step):
            part = slice(start, start + step)
            _sum_count_terms(*table, column, others[part], sums[part])
        return sums / _FIXED_POINT_BIT


def _count_terms(n_rows: int) -> np.ndarray:
    """Return what a cell with 0 to `n_rows` rows adds to an entropy, in fixed point."""
    shares = np.arange(n_rows + 1) / n_rows
    return np.rint(xlogy(shares, shares) * (-_FIXED_POINT_BIT / np.log(2))).astype(np.int64)


def _pairs_before(column: Any) -> Any:
    return column * (column - 1) >> 1


def _bins_by_column(
    values: np.ndarray, is_categorical: np.ndarray, n_bins: int, row_order: np.ndarray
) -> np.ndarray:
    """Return the bin numbers, of shape (n_columns + 1, n_rows). The extra column is all 0."""
    n_rows, n_columns = values.shape
    # Halving is exact, and keeps the widest range of floats from overflowing.
    low, high = (np.nan_to_num(limit.reduce(values)) / 2 for limit in (np.fmin, np.fmax))
    span = np.where(is_categorical | (high == low), 1, high - low)
    scale = np.where(is_categorical, 2, n_bins)
    last_bin = np.where(is_categorical, high - low, (n_bins - 1) / 2) * 2
    bins = np.zeros((n_columns + 1, n_rows), np.uint16)
    for rows in gen_batches(n_rows, 1 + _VALUES_PER_BINNING_BLOCK // n_columns):
        positions = np.minimum((values[rows] / 2 - low) / span * scale, last_bin)
        # fmin skips NaN, which puts missing values in a bin after the last.
        bins[:-1, rows] = np.fmin(positions, last_bin + 1).T
    for column in bins:
        column[:] = column[row_order]
    return bins


@kernel
def _sum_count_terms(
    bins: np.ndarray,
    n_bins: np.ndarray,
    class_starts: np.ndarray,
    count_terms: np.ndarray,
    counts: np.ndarray,
    column: int,
    others: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Write each pair's entropy without and with the class. `counts` is 0 before and after."""
    in_class, overall = counts[0], counts[1]
    for pair in range(len(others)):
        first, second = bins[column], bins[others[pair]]
        width = n_bins[others[pair]]
        n_cells = n_bins[column] * width
        sums[pair, 1] = 0
        for label in range(len(class_starts) - 1):
            rows = slice(class_starts[label], class_starts[label + 1])
            left, right = first[rows], second[rows]
            for row in range(len(left)):
                in_class[np.uint32(left[row] * width + right[row])] += 1
            sums[pair, 1] += _drain(in_class, overall, count_terms, left, right, width, n_cells)
        sums[pair, 0] = _drain(overall, overall, count_terms, first, second, width, n_cells)


@inlined
def _drain(
    counts: np.ndarray,
    totals: np.ndarray,
    count_terms: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    width: int,
    n_cells: int,
) -> int:
    """Add `counts` to `totals`, clear them, and return the sum of their terms."""
    # With many categories or classes most cells are empty, and the rows lead to the others.
    by_row = 2 * len(first) < n_cells
    entropy = 0
    for step in range(len(first) if by_row else n_cells):
        cell = np.uint32(first[step] * width + second[step] if by_row else step)
        count = counts[cell]
        entropy += count_terms[count]
        totals[cell] += count
        counts[cell] = 0
    return entropy
