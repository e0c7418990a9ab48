"""The membership function, as kernels use it."""

import numpy as np

from fuzzy_gbml.terms.degrees import NEGLIGIBLE
from fuzzy_gbml.utils.jit import inlined, kernel

Shape = tuple[float, float, float, float, float]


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


@kernel
def fill_memberships(column: np.ndarray, shapes: np.ndarray, term: int, out: np.ndarray) -> None:
    """Write each value's membership of one term."""
    shape = shape_of(shapes, term)
    for row in range(len(column)):
        out[row] = membership(column[row], shape)
