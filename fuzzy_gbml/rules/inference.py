"""Firing rules on rows, and combining their votes."""

from typing import NamedTuple

import numpy as np

from fuzzy_gbml.terms.terms import Terms, membership, shape_of
from fuzzy_gbml.utils.jit import lean_kernel

ELSE = -1
_TILE = 256


class Inference(NamedTuple):
    """A rule base as the kernel takes it."""

    starts: np.ndarray  # rule r's conditions are starts[r] to starts[r + 1]
    columns: np.ndarray  # of each condition
    shapes: np.ndarray  # of each condition
    consequents: np.ndarray
    weights: np.ndarray
    base_votes: np.ndarray  # each class's score before any rule votes
    else_class: int
    is_summed: bool


class Decisions(NamedTuple):
    """What a rule base makes of some rows."""

    predicted: np.ndarray  # (rows,) positions in the classes
    deciders: np.ndarray  # (rows,) the strongest rule of that class, or `ELSE`
    scores: np.ndarray  # (classes, rows) if asked for
    strengths: np.ndarray  # (rules, rows) weight x compatibility, if asked for


def conditions_of(
    terms: Terms, antecedents: tuple[tuple[int, ...], ...]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the first three fields of `Inference`."""
    used = np.array([term for antecedent in antecedents for term in antecedent], dtype=np.intp)
    return np.cumsum([0, *map(len, antecedents)]), terms.columns[used], terms.shapes[used]


def decide(
    inference: Inference, values: np.ndarray, *, scores: bool = False, strengths: bool = False
) -> Decisions:
    """Classify encoded rows."""
    n_rows, n_classes, n_rules = len(values), len(inference.base_votes), len(inference.weights)
    decisions = Decisions(
        predicted=np.empty(n_rows, np.int32),
        deciders=np.empty(n_rows, np.int32),
        scores=np.empty((n_classes, n_rows if scores else min(n_rows, _TILE))),
        strengths=np.empty((n_rules, n_rows if strengths else min(n_rows, _TILE)), np.float32),
    )
    # Passing memory and strides apart lets one compiled kernel read C and Fortran order in place.
    if not values.flags.forc:
        values = np.ascontiguousarray(values)
    cells = values.ravel(order="K")
    cells.flags.writeable = False
    steps = (values.shape[1], 1) if values.flags.c_contiguous else (1, n_rows)
    _decide(inference, cells, *steps, decisions, np.empty((3, _TILE)))
    return decisions


@lean_kernel
def _decide(
    inference: Inference,
    cells: np.ndarray,
    row_step: int,
    column_step: int,
    out: Decisions,
    scratch: np.ndarray,
) -> None:
    column, best, rival = scratch[0], scratch[1], scratch[2]
    for start in range(0, len(out.predicted), _TILE):
        size = min(_TILE, len(out.predicted) - start)
        predicted, deciders = out.predicted[start:], out.deciders[start:]
        # An output that nobody asked for is one tile wide.
        scores_at = start if start < out.scores.shape[1] else 0
        strengths_at = start if start < out.strengths.shape[1] else 0
        for label in range(len(out.scores)):
            scores = out.scores[label][scores_at:]
            for row in range(size):
                scores[row] = inference.base_votes[label]

        for rule in range(len(inference.weights)):
            strengths = out.strengths[rule][strengths_at:]
            for row in range(size):
                strengths[row] = inference.weights[rule]
            for condition in range(inference.starts[rule], inference.starts[rule + 1]):
                first = start * row_step + inference.columns[condition] * column_step
                for row in range(size):
                    column[row] = cells[np.uint64(first + row * row_step)]
                shape = shape_of(inference.shapes, condition)
                for row in range(size):
                    strengths[row] *= membership(column[row], shape)
            scores = out.scores[inference.consequents[rule]][scores_at:]
            for row in range(size):
                old, vote = scores[row], np.float64(strengths[row])
                scores[row] = old + vote if inference.is_summed else (old if old > vote else vote)

        for row in range(size):
            best[row], predicted[row] = -np.inf, 0
        for label in range(len(out.scores)):
            scores = out.scores[label][scores_at:]
            for row in range(size):
                score, leader = scores[row], best[row]
                predicted[row] = label if score > leader else predicted[row]
                rival[row] = leader if score > leader else max(rival[row], score)
                best[row] = score if score > leader else leader
        for row in range(size):
            is_rejected = (not inference.is_summed) & (best[row] == rival[row])
            predicted[row] = inference.else_class if is_rejected else predicted[row]
            # From here on, the strength that a rule must pass to be the decider.
            best[row], deciders[row] = np.inf if is_rejected else 0.0, ELSE

        for rule in range(len(inference.weights)):
            strengths, label = out.strengths[rule][strengths_at:], inference.consequents[rule]
            for row in range(size):
                takes_over = (predicted[row] == label) & (strengths[row] > best[row])
                deciders[row] = rule if takes_over else deciders[row]
                best[row] = strengths[row] if takes_over else best[row]
