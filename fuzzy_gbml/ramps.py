"""Terms placed by the data: ramps between round numbers near a column's quantiles."""

import math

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
_NAMES = (
    *(falling for falling, _ in _FALLING.values()),
    *(rising for _, rising in reversed(_FALLING.values())),
)
# Positions in (-inf, the five knots, inf).
_CORNERS = np.array(
    [(0, 0, 1 + full, 1 + none) for full, none in _FALLING]
    + [(5 - none, 5 - full, 6, 6) for full, none in reversed(_FALLING)]
)
# The outer knots leave out the tails, so that an outlier cannot flatten every ramp.
_QUANTILES = (0.02, 0.25, 0.5, 0.75, 0.98)
# Knots move this far towards even spacing, which keeps them apart where many values are equal.
_EVEN_SHARE = 0.3


def ramps(column: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return the breakpoints and names of a column's 20 ramps, or 2 if it has just two values."""
    low, high = column.min(), column.max()
    if ((column == low) | (column == high)).all():
        first, *_, last = _rounded(np.linspace(low, high, 11))
        both = [[-np.inf, -np.inf, first, last], [first, last, np.inf, np.inf]]
        return np.array(both), ("low", "high")
    quantiles = np.quantile(column, _QUANTILES)
    # If nearly all values are equal, the rest are all that there is to tell apart.
    if quantiles[-1] - quantiles[0] <= 1e-12 * max(abs(quantiles[0]), 1e-280):
        quantiles[0], quantiles[-1] = low, high
    even = np.linspace(quantiles[0], quantiles[-1], len(quantiles))
    knots = _rounded(quantiles + _EVEN_SHARE * (even - quantiles))
    return np.array([-np.inf, *knots, np.inf])[_CORNERS], _NAMES


def _rounded(knots: np.ndarray) -> list[float]:
    """Round ascending knots, moving none by more than a quarter of the way to a neighbour."""
    gaps = np.diff(knots).tolist()
    room = map(min, [gaps[0], *gaps], [*gaps, gaps[-1]])
    return [
        round(knot, -math.floor(math.log10(gap / 2))) + 0.0
        for knot, gap in zip(knots.tolist(), room, strict=True)
    ]
