"""Ramps between round numbers near a column's quantiles."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

# A falling ramp is full up to one of the five knots and 0 from a later one. They are listed by
# their midpoints, each with its name and that of its mirror image about the middle knot.
_FALLING = {
    (0, 1): ("very low", "very high"),
    (0, 2): ("low", "high"),
    (1, 2): ("below medium", "above medium"),
    (0, 3): ("fairly low", "fairly high"),
    (1, 3): ("in the lower half", "in the upper half"),
    (0, 4): ("on the low side", "on the high side"),
    (1, 4): ("not so high", "not so low"),
    (2, 3): ("at most medium", "at least medium"),
    (2, 4): ("not high", "not low"),
    (3, 4): ("not very high", "not very low"),
}
# Each ramp's breakpoints, as positions in (-inf, the five knots, inf).
_CORNERS = {name: (0, 0, 1 + full, 1 + none) for (full, none), (name, _) in _FALLING.items()} | {
    name: (5 - none, 5 - full, 6, 6) for (full, none), (_, name) in reversed(_FALLING.items())
}
STEEPNESS = {name: 4 / (none - full) for (full, none), both in _FALLING.items() for name in both}
# The outer knots leave out the tails, so that an outlier cannot flatten every ramp.
_QUANTILES = (0.02, 0.25, 0.5, 0.75, 0.98)
# Knots move this far towards even spacing, which keeps them apart where many values are equal.
_EVEN_SHARE = 0.3
_FEW_VALUES = 16


def ramps(
    column: np.ndarray, cuts: Sequence[tuple[float, float]] = ()
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return the breakpoints and names of a column's ramps, and of a steep pair at each cut.

    Of ramps that agree on all of the column's values, only one is kept.
    """
    values = np.unique(column)
    if len(values) == 2:
        first, *_, last = _rounded(np.linspace(values[0], values[1], 11))
        return np.array(_pair(first, last)), ("low", "high")
    points = [-np.inf, *_knots(column, values[0], values[-1]), np.inf]
    terms = {name: [points[corner] for corner in corners] for name, corners in _CORNERS.items()}
    for low, high in cuts:
        terms[f"at most {low:.15g}"], terms[f"at least {high:.15g}"] = _pair(low, high)
    # Among many values, only equal ramps are likely to agree.
    told_by = values if len(values) <= _FEW_VALUES else None
    kept: dict[Any, str] = {}
    for name in sorted(terms, key=lambda name: STEEPNESS.get(name, np.inf)):
        kept.setdefault(_meaning(terms[name], told_by), name)
    kept.pop(None, None)
    names = tuple(name for name in terms if name in kept.values())
    return np.array([terms[name] for name in names]), names


def _pair(low: float, high: float) -> list[list[float]]:
    return [[-np.inf, -np.inf, low, high], [low, high, np.inf, np.inf]]


def _meaning(points: list[float], values: np.ndarray | None) -> Any:
    """Return what tells a ramp from others on these values, or None if it is flat on them."""
    if values is None:
        return tuple(points)
    is_falling = points[0] == -np.inf
    climbed = np.interp(values, points[2:] if is_falling else points[:2], [0, 1])
    return None if climbed[0] == climbed[-1] else (is_falling, climbed.round(6).tobytes())


def _knots(column: np.ndarray, low: float, high: float) -> list[float]:
    quantiles = np.quantile(column, _QUANTILES)
    # If nearly all values are equal, the rest are all that there is to tell apart.
    if quantiles[-1] - quantiles[0] <= 1e-12 * max(abs(quantiles[0]), 1e-280):
        quantiles[0], quantiles[-1] = low, high
    even = np.linspace(quantiles[0], quantiles[-1], len(quantiles))
    return _rounded(quantiles + _EVEN_SHARE * (even - quantiles))


def _rounded(knots: np.ndarray) -> list[float]:
    """Round ascending knots, moving none by more than a quarter of the way to a neighbour."""
    gaps = np.diff(knots).tolist()
    room = map(min, [gaps[0], *gaps], [*gaps, gaps[-1]])
    return [
        round(knot, -math.floor(math.log10(gap / 2))) + 0.0
        for knot, gap in zip(knots.tolist(), room, strict=True)
    ]
