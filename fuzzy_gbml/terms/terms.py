"""Fuzzy terms: named trapezoids over the columns, in the user's units."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fuzzy_gbml.data.columns import Columns
from fuzzy_gbml.utils.jit import inlined, lean_kernel

# Memberships and rule weights under this are rounding residue, and count as 0.
NEGLIGIBLE = 1e-6

# The even partitions into 2, 3, 4 and 5 triangles: terms 1 to 14.
PARTITIONS = (
    ("on the low side", "on the high side"),
    ("low", "medium", "high"),
    ("clearly low", "below medium", "above medium", "clearly high"),
    ("very low", "fairly low", "close to medium", "fairly high", "very high"),
)

Shape = tuple[float, float, float, float, float]
# From a column's position and its values, none missing, to its terms' breakpoints and names.
Placement = Callable[[int, np.ndarray], tuple[np.ndarray, tuple[str, ...]]]


@dataclass(frozen=True, eq=False)
class Terms:
    """A list of terms, ordered by column.

    Attributes
    ----------
    columns : ndarray of shape (n_terms,)
        The position of each term's column.
    breakpoints : ndarray of shape (n_terms, 4)
        Membership is 0 up to the first, 1 from the second to the third, and 0 from the fourth.
        An open side is infinite. A category is a triangle on its code, and so crisp.
    names : tuple of str
    when_missing : ndarray of shape (n_terms,)
        The membership of a missing value.
    """

    columns: np.ndarray
    breakpoints: np.ndarray
    names: tuple[str, ...]
    when_missing: np.ndarray

    def __len__(self) -> int:
        return len(self.names)

    @classmethod
    def learn(
        cls, columns: Columns, values: np.ndarray, numeric: Placement | None = None
    ) -> "Terms":
        """Make the terms of an encoded training table. A constant column gets none.

        `numeric` places one numeric column's terms; the default is `even_partitions`.
        """
        owners: list[int] = []
        names: list[str] = []
        shapes = [np.empty((0, 4))]
        means = [np.empty(0)]
        for position, categories in enumerate(columns.categories):
            column = values[:, position].copy()
            present = column[~np.isnan(column)]
            if not _varies(present):
                continue
            if categories is None:
                placed = numeric(position, present) if numeric else even_partitions(present)
                breakpoints, column_names = placed
                mean = np.zeros(len(breakpoints))
                _average_memberships(present, _slopes(breakpoints, mean), mean)
            else:
                breakpoints = np.arange(len(categories))[:, None] + np.array([-1.0, 0, 0, 1])
                column_names = tuple(map(str, categories))
                mean = np.bincount(present.astype(int), minlength=len(categories)) / len(present)
            owners += [position] * len(column_names)
            names += column_names
            shapes.append(breakpoints)
            means.append(mean)
        return cls(
            np.array(owners, np.int32), np.concatenate(shapes), tuple(names), np.concatenate(means)
        )

    @cached_property
    def shapes(self) -> np.ndarray:
        """The terms as `membership` takes them."""
        return _slopes(self.breakpoints, self.when_missing)

    def column_starts(self, n_columns: int) -> np.ndarray:
        """Return `starts`, where column i's terms are ``starts[i]`` to ``starts[i + 1]``."""
        return np.searchsorted(self.columns, np.arange(n_columns + 1)).astype(np.int32)

    def take(self, positions: np.ndarray) -> "Terms":
        """Return the terms at these ascending positions."""
        return Terms(
            columns=self.columns[positions],
            breakpoints=self.breakpoints[positions],
            names=tuple(self.names[position] for position in positions),
            when_missing=self.when_missing[positions],
        )

    def memberships(self, term: int, column: np.ndarray) -> np.ndarray:
        """Return one term's membership for each of a column's encoded values."""
        result = np.empty(len(column), np.float32)
        fill_memberships(np.array(column, dtype=np.float64), self.shapes, int(term), result)
        return result


def even_partitions(column: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return the breakpoints and names of the 14 triangles over a column's range."""
    share = _EVEN_SHARES.clip(0, 1)
    breakpoints = column.min() * (1 - share) + column.max() * share
    # Open outer sides do what clipping values to the training range would.
    return np.where(np.isinf(_EVEN_SHARES), _EVEN_SHARES, breakpoints), _EVEN_NAMES


def _unit_partition(n_terms: int) -> np.ndarray:
    breakpoints = (np.arange(n_terms)[:, None] + np.array([-1, 0, 0, 1])) / (n_terms - 1)
    breakpoints[0, :2], breakpoints[-1, 2:] = -np.inf, np.inf
    return breakpoints


_EVEN_SHARES = np.concatenate([_unit_partition(len(names)) for names in PARTITIONS])
_EVEN_NAMES = tuple(name for names in PARTITIONS for name in names)


def _varies(column: np.ndarray) -> bool:
    """Tell whether the range is wide enough for float64 to hold breakpoints inside it."""
    if not len(column):
        return False
    low, high = float(column.min()), float(column.max())
    return high - low > max(1e-14 * abs(low), 1e-300)


def _slopes(breakpoints: np.ndarray, when_missing: np.ndarray) -> np.ndarray:
    """Return, per term: left foot, its slope, right foot, its slope, missing value's membership."""
    shapes = np.ones((len(breakpoints), 5))
    feet, tops = breakpoints[:, ::3], breakpoints[:, 1:3]
    shapes[:, 0:4:2], shapes[:, 4] = feet, when_missing
    widths = np.subtract(tops, feet, where=np.isfinite(feet), out=np.ones(feet.shape))
    shapes[:, 1:4:2] = 1 / abs(widths)
    return shapes


@inlined
def shape_of(shapes: np.ndarray, term: int) -> Shape:
    """Return a term as scalars, which stay in registers while a loop writes to arrays."""
    return shapes[term, 0], shapes[term, 1], shapes[term, 2], shapes[term, 3], shapes[term, 4]


@inlined
def membership(value: float, shape: Shape) -> np.float32:
    """Return how far a value belongs to a term."""
    left, rise, right, fall, when_missing = shape
    rising, falling = (value - left) * rise, (right - value) * fall
    degree = rising if rising < falling else falling
    degree = degree if value == value else when_missing
    degree = degree if degree < 1.0 else 1.0
    return np.float32(degree if degree >= NEGLIGIBLE else 0.0)


@lean_kernel
def fill_memberships(column: np.ndarray, shapes: np.ndarray, term: int, out: np.ndarray) -> None:
    """Write each value's membership of one term."""
    shape = shape_of(shapes, term)
    for row in range(len(column)):
        out[row] = membership(column[row], shape)


@lean_kernel
def _average_memberships(column: np.ndarray, shapes: np.ndarray, out: np.ndarray) -> None:
    for term in range(len(shapes)):
        shape = shape_of(shapes, term)
        # Whole numbers add up the same in any order, so this loop may use vector instructions.
        total = 0
        for row in range(len(column)):
            total += np.int32(membership(column[row], shape) * np.float32(2**30))
        out[term] = total / 2**30 / len(column)
