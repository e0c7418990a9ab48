"""Round numbers near a column's quantiles, among which fitted breakpoints are chosen.

Knot i of n lies near quantile i / n, and knots 0 and n are infinite. Each is put between two that
are already there, so the coarse ones, with many factors of 2 in their position, are the roundest.
"""

import math

import numpy as np

from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.utils.jit import inlined, kernel

MOST_KNOTS, _FEWEST_KNOTS = 1024, 16
_MOST_ROWS = 50_000
# A knot may leave the middle of its interval's rows by this share of them, to be rounder.
_LEEWAY = 0.08
_LARGEST = 1e300  # past this, rounding could overflow
# Breakpoints as sixteenths: very low, low, medium, high, very high, and the four negations.
SCALE = np.array(
    [
        *([0, 0, 1, 4], [0, 0, 1, 8], [4, 8, 8, 12], [8, 15, 16, 16], [12, 15, 16, 16]),
        *([1, 4, 16, 16], [1, 8, 16, 16], [0, 0, 8, 15], [0, 0, 12, 15]),
    ]
)


def place_knots(data: TrainingData) -> np.ndarray:
    """Return a row of knots per column. Where there are few values, knots repeat."""
    n_rows, n_columns = data.values.shape
    n_knots = int(np.clip(2 ** round(math.log2(n_rows)), _FEWEST_KNOTS, MOST_KNOTS))
    knots = np.zeros((n_columns, n_knots + 1))
    for position, column in enumerate(data.values.T):
        extremes = [np.fmin.reduce(column), np.fmax.reduce(column)]
        if max(map(abs, extremes)) > _LARGEST:
            raise ValueError(
                f"Column {data.columns.names[position]!r} holds a number beyond ±{_LARGEST:g}. "
                "If it marks a missing value, make it NaN."
            )
        some = (
            column
            if n_rows <= _MOST_ROWS
            else np.append(column[:: n_rows // _MOST_ROWS + 1], extremes)
        )
        knots[position] = knots_of(some[~np.isnan(some)], n_knots)
    return knots


def knots_of(values: np.ndarray, n_knots: int) -> np.ndarray:
    """Return the knots of some values."""
    distinct, counts = np.unique(values if len(values) else [0.0], return_counts=True)
    # A value that most rows share would otherwise leave few knots for all the others.
    shares = np.append(0.0, np.sqrt(counts).cumsum())
    knots, spans = np.empty(n_knots + 1), np.empty((n_knots + 1, 2), np.int64)
    _bisect(distinct, shares, bool((distinct % 1 == 0).all()), spans, knots)
    return knots


@inlined
def roundest(low: float, high: float, least_step: float) -> float:
    """Return the number with the fewest digits from `low` to `high`, or else `low`."""
    if low <= 0 <= high:
        return 0.0
    exponent = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(exponent, max(exponent - 15, -290), -1):
        # Dividing by a power of ten gives the float that prints as the decimal.
        up, down = 10.0 ** float(max(power, 0)), 10.0 ** float(max(-power, 0))
        for multiple in (5.0, 1.0):
            units = np.rint((low / 2 + high / 2) * down / up / multiple) * multiple
            if up / down >= least_step and low <= units * up / down <= high:
                return units * up / down
    return low


def middling(low: float, high: float) -> float:
    """Return a round number in the middle half of an interval."""
    if low == high:
        return low
    return float(roundest.py_func(0.75 * low + 0.25 * high, 0.25 * low + 0.75 * high, 0.0))


@inlined
def _first_from(ascending: np.ndarray, start: int, stop: int, least: float) -> int:
    while start < stop:
        middle = (start + stop) >> 1
        start, stop = (middle + 1, stop) if ascending[middle] < least else (start, middle)
    return start


@kernel
def _bisect(
    values: np.ndarray, shares: np.ndarray, is_whole: bool, spans: np.ndarray, knots: np.ndarray
) -> None:
    """Fill in the knots. ``spans[i]`` counts the values under knot i, and those up to it."""
    n = len(knots) - 1
    knots[0], knots[n], spans[0, 1], spans[n, 0] = -np.inf, np.inf, 0, len(values)
    step = n // 2
    while step:
        for i in range(step, n, 2 * step):
            first, stop = spans[i - step, 1], spans[i + step, 0]
            if first >= stop:  # no value lies between the two
                twin = i - step if i > step else i + step
                knots[i], spans[i, 0], spans[i, 1] = knots[twin], spans[twin, 0], spans[twin, 1]
                continue
            middle, leeway = (
                (shares[first] + shares[stop]) / 2,
                _LEEWAY * (shares[stop] - shares[first]),
            )
            low = _first_from(shares, first + 1, stop, middle - leeway) - 1
            high = _first_from(shares, first + 1, stop, middle + leeway) - 1
            # A knot may lie in the gap above a value, which leaves that value under it.
            above = values[high + 1] if high + 1 < len(values) else values[high]
            reach = (min(above, knots[i + step]) - values[high]) * (
                0.5 if stop - first < len(values) / 8 else 0.05
            )
            knots[i] = roundest(values[low], values[high] + reach, 1.0 if is_whole else 0.0)
            spans[i, 0] = under = _first_from(values, first, stop, knots[i])
            spans[i, 1] = under + (under < stop and values[under] == knots[i])
        step //= 2
