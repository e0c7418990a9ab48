"""Measures of a set of rule sets in objective space."""

from collections.abc import Sequence

import moocore
import numpy as np
from numpy.typing import ArrayLike

# One reference point for all methods keeps their hypervolumes comparable. Other axes end at 1.
REFERENCE = {"rules": 41.0, "conditions": 201.0}


def reference_point(names: Sequence[str], n_features: int) -> np.ndarray:
    """Return the far corner of the box in which hypervolume is measured."""
    return np.array([(REFERENCE | {"features": n_features + 1}).get(name, 1.0) for name in names])


def hypervolume(points: ArrayLike, reference: np.ndarray) -> float:
    """Return the share of the box under the reference point that the points dominate."""
    shares = np.reshape(points, (-1, len(reference))) / reference
    return float(moocore.hypervolume(shares, ref=np.ones(len(reference)))) if len(shares) else 0.0


def non_dominated(points: ArrayLike) -> np.ndarray:
    """Return a mask of the rows that no other beats, keeping only the first of equal rows."""
    points = np.asarray(points, dtype=np.float64)
    kept = np.zeros(len(points), dtype=bool)
    # In sorted order, only an earlier row can be at least as good in everything.
    for row in np.unique(points, axis=0, return_index=True)[1]:
        kept[row] = not (points[kept] <= points[row]).all(axis=1).any()
    return kept
