"""Choosing the parents."""

import numpy as np

from fuzzy_gbml.search.arrays.draws import below, uniform
from fuzzy_gbml.utils.jit import batch_kernel


@batch_kernel
def choose_parents(
    state: np.ndarray,
    ranks: np.ndarray,
    crowding: np.ndarray,
    favourite: int,
    focus: float,
    out: np.ndarray,
) -> None:
    """Fill `out` by binary tournaments: the lower front wins, and then the less crowded.

    With probability `focus`, the favourite takes a tournament's place.
    """
    for row in range(out.shape[0]):
        for child in range(out.shape[1]):
            first, second = below(state, len(ranks)), below(state, len(ranks))
            is_less_crowded = (ranks[second] == ranks[first]) & (crowding[second] > crowding[first])
            out[row, child] = first + (second - first) * (
                (ranks[second] < ranks[first]) | is_less_crowded
            )
            if focus > 0 and row == 0 and uniform(state) < focus:
                out[row, child] = favourite
