"""A rule's class and weight, from the rows that it covers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from fuzzy_gbml.terms.terms import NEGLIGIBLE
from fuzzy_gbml.utils.jit import batch_kernel

INVALID = -1


def class_weights_of(class_weight: Any, classes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return a weight per class, from None, "balanced" or a mapping of labels to weights."""
    if class_weight is None:
        return np.ones(len(classes))
    if not isinstance(class_weight, Mapping):
        return compute_class_weight(class_weight, classes=np.arange(len(classes)), y=labels)
    known = classes.tolist()
    unknown = [label for label in class_weight if label not in known]
    # A training fold may lack a rare class, so an unknown label alone is no mistake.
    if unknown and any(label not in class_weight for label in known):
        raise ValueError(f"class_weight names {unknown}, but the classes are {known}.")
    weights = np.array([class_weight.get(label, 1) for label in known], dtype=np.float64)
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.max() > 0):
        raise ValueError("class_weight must be finite, not negative, and above 0 for some class.")
    return weights


@batch_kernel
def choose_consequents(
    coverage: np.ndarray, class_weights: np.ndarray, classes: np.ndarray, weights: np.ndarray
) -> None:
    """Write each rule's class (or `INVALID`) and weight.

    `coverage` has a row per rule: its compatibility summed over each class's training rows.
    """
    for rule in range(len(coverage)):
        total, most, best = 0.0, 0.0, INVALID
        for label in range(len(class_weights)):
            covered = coverage[rule, label] * class_weights[label]
            total += covered
            if covered > most:
                most, best = covered, label
        weight = 2 * most / total - 1 if total > 0 else 0.0
        classes[rule] = best if weight >= NEGLIGIBLE else INVALID
        weights[rule] = weight
