"""Measures of a set of rule sets in objective space."""

import moocore
import numpy as np
from numpy.typing import ArrayLike

from fuzzy_gbml.objectives import OBJECTIVES, SUM_WEIGHTS

# Error, rules and conditions. One point for all methods keeps their hypervolumes comparable.
REFERENCE_POINT = np.array([1.0, 41.0, 201.0])
_AXES = {name: np.array(axes) for name, axes in OBJECTIVES.items()}


def objective_values(measures: np.ndarray, objectives: str) -> np.ndarray:
    """Turn rows of (loss, rules, conditions) into rows of the objectives' values."""
    used = measures.take(_AXES[objectives], axis=1)
    return (used * SUM_WEIGHTS).sum(axis=1, keepdims=True) if objectives == "weighted" else used


def hypervolume(
    errors: ArrayLike, n_rules: ArrayLike, n_conditions: ArrayLike, objectives: str
) -> float:
    """Return the share of the box under `REFERENCE_POINT` that the rule sets dominate.

    The box has an axis for each measure that `objectives` uses.
    """
    shares = np.array([errors, n_rules, n_conditions]).T / REFERENCE_POINT
    points = shares.take(_AXES[objectives], axis=1)
    return float(moocore.hypervolume(points, ref=np.ones(points.shape[1]))) if len(points) else 0.0


def non_dominated(points: ArrayLike) -> np.ndarray:
    """Return a mask of the rows that no other beats, keeping only the first of equal rows."""
    points = np.asarray(points, dtype=np.float64)
    kept = np.zeros(len(points), dtype=bool)
    # In sorted order, only an earlier row can be at least as good in everything.
    for row in np.lexsort(points.T[::-1]):
        kept[row] = not (points[kept] <= points[row]).all(axis=1).any()
    return kept


def front_members(measures: np.ndarray, objectives: str) -> np.ndarray:
    """Return the positions of the non-dominated (loss, rules, conditions), simplest first."""
    _, n_rules, n_conditions = measures.T
    # Of sets with equal objectives, the simplest comes first and is the one kept.
    members = np.lexsort([n_conditions, n_rules])
    members = members[non_dominated(objective_values(measures[members], objectives))]
    return members[np.argsort(n_conditions[members])] if objectives == "conditions" else members
