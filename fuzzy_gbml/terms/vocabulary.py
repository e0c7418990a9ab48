"""The terms that a search starts with: even triangles, ramps placed by the data, or the user's."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fuzzy_gbml.data.columns import Columns
from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.terms.knots import SCALE, place_knots
from fuzzy_gbml.terms.membership import membership, shape_of
from fuzzy_gbml.terms.naming import Spread, name_numeric
from fuzzy_gbml.terms.terms import ALWAYS, NEVER, Term, Terms, shapes_of
from fuzzy_gbml.utils.jit import kernel

# The even partitions into 2, 3, 4 and 5 triangles: terms 1 to 14.
PARTITIONS = (
    ("on the low side", "on the high side"),
    ("low", "medium", "high"),
    ("clearly low", "below medium", "above medium", "clearly high"),
    ("very low", "fairly low", "close to medium", "fairly high", "very high"),
)
NamedBreakpoints = Mapping[str, Any]


def vocabulary(data: TrainingData, given: Mapping[int, NamedBreakpoints] | None = None) -> Terms:
    """Return a term per category, and per numeric column the `given` terms or the 14 triangles.

    A constant column gets none.
    """
    terms: list[Term] = []
    weights = data.sample_weights
    for position, categories in enumerate(data.columns.categories):
        column = data.values[:, position]
        is_present = ~np.isnan(column)
        present = column[is_present]
        counts = np.ones(len(present)) if weights is None else weights[is_present]
        if not varies(present):
            continue
        if categories is None:
            named = given[position] if given and position in given else _even_partitions(present)
            means = np.zeros(len(named))
            _average_memberships(
                present, counts / counts.max(), shapes_of([*named.values()]), means
            )
            rows = zip(named.items(), means.tolist(), strict=True)
            terms += [Term(position, name, tuple(points), mean) for (name, points), mean in rows]
        else:
            shares = np.bincount(present.astype(int), counts, len(categories)) / counts.sum()
            terms += [
                Term(position, str(categories[code]), None, share, (code,), share)
                for code, share in enumerate(shares.tolist())
            ]
    return Terms(tuple(terms))


def scale_terms(data: TrainingData, knots: np.ndarray | None = None) -> dict[int, NamedBreakpoints]:
    """Return, for each numeric column that varies, the ramps of the one short scale."""
    knots = place_knots(data) if knots is None else knots
    corners = knots[:, SCALE * (knots.shape[1] // 16)].tolist()
    placed: dict[int, NamedBreakpoints] = {}
    for position in np.flatnonzero(~data.columns.is_categorical).tolist():
        if varies((spread := Spread(data.values[:, position])).distinct):
            distinct = dict.fromkeys(spread.with_slopes(points) for points in corners[position])
            terms = [
                Term(position, "", points, 0)
                for points in distinct
                if points not in (NEVER, ALWAYS)
            ]
            placed[position] = {term.name: term.breakpoints for term in name_numeric(terms, spread)}
    return placed


def checked_terms(terms: Any, columns: Columns) -> dict[int, NamedBreakpoints]:
    """Return a user's terms by column position, with their breakpoints as floats."""
    example = "such as {'bmi': {'obese': (29, 31, inf, inf)}}"
    if terms is None:
        return {}
    if not (
        isinstance(terms, Mapping) and all(isinstance(t, Mapping) and t for t in terms.values())
    ):
        raise ValueError(f"terms must give columns their named breakpoints, {example}.")
    checked: dict[int, NamedBreakpoints] = {}
    for key, named in terms.items():
        position = columns.position_of(key, "terms")
        if columns.is_categorical[position]:
            raise ValueError(
                f"terms names {key!r}, which is categorical: its categories are its terms."
            )
        checked[position] = {str(n): checked_breakpoints(p, key, n) for n, p in named.items()}
    return checked


def varies(column: np.ndarray) -> bool:
    """Tell whether the range is wide enough for float64 to hold breakpoints inside it."""
    if not len(column):
        return False
    low, high = float(column.min()), float(column.max())
    return high - low > max(1e-14 * abs(low), 1e-300)


def checked_breakpoints(points: Any, column: Any, name: Any) -> tuple[float, ...]:
    """Return a user's breakpoints as floats."""
    try:
        # JSON has no infinity, and writes an open side as two nulls.
        sides = zip(points, (-np.inf, -np.inf, np.inf, np.inf), strict=True)
        a, b, c, d = (infinity if point is None else float(point) for point, infinity in sides)
    except TypeError, ValueError:
        a = b = c = d = np.nan
    is_paired = np.isinf(a) == np.isinf(b) and np.isinf(c) == np.isinf(d)
    if not (
        a <= b <= c <= d and is_paired and b < np.inf and c > -np.inf and np.isfinite([b, c]).any()
    ):
        raise ValueError(
            f"The term {name!r} of {column!r} needs four ascending breakpoints, with two "
            f"infinities for an open side; got {points!r}."
        )
    return a, b, c, d


def _even_partitions(column: np.ndarray) -> NamedBreakpoints:
    share = _EVEN_SHARES.clip(0, 1)
    breakpoints = column.min() * (1 - share) + column.max() * share
    # Open outer sides do what clipping values to the training range would.
    points = np.where(np.isinf(_EVEN_SHARES), _EVEN_SHARES, breakpoints)
    return dict(zip(_EVEN_NAMES, points.tolist(), strict=True))


def _unit_partition(n_terms: int) -> np.ndarray:
    breakpoints = (np.arange(n_terms)[:, None] + np.array([-1, 0, 0, 1])) / (n_terms - 1)
    breakpoints[0, :2], breakpoints[-1, 2:] = -np.inf, np.inf
    return breakpoints


_EVEN_SHARES = np.concatenate([_unit_partition(len(names)) for names in PARTITIONS])
_EVEN_NAMES = tuple(name for names in PARTITIONS for name in names)


@kernel
def _average_memberships(
    column: np.ndarray, weights: np.ndarray, shapes: np.ndarray, out: np.ndarray
) -> None:
    # Whole numbers add up the same in any order, so these loops may use vector instructions.
    whole = 0
    for row in range(len(column)):
        whole += np.int32(weights[row] * 2**30)
    for term in range(len(shapes)):
        shape, total = shape_of(shapes, term), 0
        for row in range(len(column)):
            total += np.int32(membership(column[row], shape) * weights[row] * 2**30)
        out[term] = total / whole
