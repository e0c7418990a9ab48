"""Choosing the parents."""

import numpy as np

from fuzzy_gbml.search.arrays.draws import below
from fuzzy_gbml.utils.jit import batch_kernel

_DOMINATED_SHARE = 0.05
_SMALL = 12  # smaller sets are soon as good as they get
_REACH = 1.3  # past so many times the favourite's size, sets are seldom parents


@batch_kernel
def choose_parents(
    state: np.ndarray, ranks: np.ndarray, crowding: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out` by binary tournaments: the lower front wins, and then the less crowded."""
    for row in range(out.shape[0]):
        for child in range(out.shape[1]):
            first, second = below(state, len(ranks)), below(state, len(ranks))
            is_less_crowded = (ranks[second] == ranks[first]) & (crowding[second] > crowding[first])
            out[row, child] = first + (second - first) * (
                (ranks[second] < ranks[first]) | is_less_crowded
            )


def focused_shares(
    sizes: np.ndarray, ranks: np.ndarray, favourite: int, focus: float
) -> np.ndarray:
    """Return each set's chance to be a parent, so that every doubling of size gets like time."""
    shares, cheapness = np.where(ranks == 0, 1.0, _DOMINATED_SHARE), 1 / _cost(sizes)
    distinct, places = np.unique(np.log(sizes + 2), return_inverse=True)
    nearness = np.exp(-((4 * (distinct[:, None] - distinct)) ** 2))
    shares *= cheapness / (nearness * np.bincount(places, shares)).sum(axis=1)[places]
    shares *= np.minimum(1, (sizes + 1) / _SMALL) ** 2
    shares *= np.minimum(1, _REACH * (sizes[favourite] + 4) / (sizes + 1)) ** 4
    own = focus * cheapness[favourite] ** 0.25  # or a model of many classes would stop growing
    shares *= (1 - own) / shares.sum()
    shares[favourite] += own
    return shares


def _cost(sizes: np.ndarray) -> np.ndarray:
    """Return about the time that a child with so many conditions takes, the least being 1."""
    return 1 + sizes / 20
