"""Firing rules on rows, and combining their votes."""

import numpy as np

from fuzzy_gbml.rules.arrays import TILE, Decisions, Inference


def decide(
    inference: Inference,
    values: np.ndarray,
    *,
    scores: bool = False,
    strengths: bool = False,
    compatibilities: bool = False,
) -> Decisions:
    """Classify encoded rows."""
    from fuzzy_gbml.rules.kernels import decide_rows  # printing a model needs no numba

    n_rows, n_classes, n_rules = len(values), len(inference.base_votes), len(inference.weights)
    tile = min(n_rows, TILE)
    decisions = Decisions(
        predicted=np.empty(n_rows, np.int32),
        deciders=np.empty(n_rows, np.int32),
        scores=np.empty((n_classes, n_rows if scores else tile)),
        strengths=np.empty((n_rules, n_rows if strengths else tile), np.float32),
        compatibilities=np.empty((n_rules, n_rows if compatibilities else tile), np.float32),
    )
    # Passing memory and strides apart lets one compiled kernel read C and Fortran order in place.
    if not values.flags.forc:
        values = np.ascontiguousarray(values)
    cells = values.ravel(order="K")
    cells.flags.writeable = False
    steps = (values.shape[1], 1) if values.flags.c_contiguous else (1, n_rows)
    decide_rows(inference, cells, steps, decisions, np.empty((2, TILE)))
    return decisions


def softmax(scores: np.ndarray) -> np.ndarray:
    """Return the probabilities for scores of shape (classes, rows)."""
    odds = np.exp(scores - scores.max(axis=0))
    odds /= odds.sum(axis=0)
    return odds
