"""The kernels of inference and of measuring."""

import math

import numpy as np

from fuzzy_gbml.rules.arrays import ELSE, TILE, Decisions, Inference
from fuzzy_gbml.terms.degrees import HOLDS_FROM
from fuzzy_gbml.terms.membership import membership, shape_of
from fuzzy_gbml.utils.jit import kernel, spliced, subroutine

# Degrees are added up as whole numbers of 1 / this, so the order of adding does not matter.
_DEGREE_SCALE = 2**20


@spliced
def _tile(outputs: np.ndarray, which: int, start: int) -> np.ndarray:
    """Return an output from row `start` on. One that nobody asked for is a single tile wide."""
    return outputs[which][start if start < outputs.shape[1] else 0 :]


@subroutine
def _add_votes(
    inference: Inference,
    cells: np.ndarray,
    steps: tuple[int, int],
    out: Decisions,
    gathered: np.ndarray,
    start: int,
    size: int,
) -> None:
    for label in range(len(out.scores)):
        scores = _tile(out.scores, label, start)
        for row in range(size):
            scores[row] = inference.base_votes[label]
    for rule in range(len(inference.weights)):
        strengths = _tile(out.strengths, rule, start)
        degrees = _tile(out.compatibilities, rule, start)
        for row in range(size):
            strengths[row], degrees[row] = inference.weights[rule], 1
        for condition in range(inference.starts[rule], inference.starts[rule + 1]):
            first = start * steps[0] + inference.columns[condition] * steps[1]
            column = cells[first:]
            if steps[0] != 1:
                for row in range(size):
                    gathered[row] = cells[np.uint64(first + row * steps[0])]
                column = gathered
            shape = shape_of(inference.shapes, condition)
            codes_at = inference.lookup_starts[condition] + 2
            if codes_at > 1:
                for row in range(size):
                    code = np.int64(column[row]) if column[row] == column[row] else -2
                    degree = inference.lookup[np.uint64(codes_at + code)]
                    strengths[row] *= degree
                    degrees[row] *= degree
            else:
                for row in range(size):
                    degree = membership(column[row], shape)
                    strengths[row] *= degree
                    degrees[row] *= degree
        scores = _tile(out.scores, inference.consequents[rule], start)
        for row in range(size):
            old, vote = scores[row], np.float64(strengths[row])
            scores[row] = old + vote if inference.is_summed else (old if old > vote else vote)


@subroutine
def _choose_classes(
    inference: Inference, out: Decisions, best: np.ndarray, rival: np.ndarray, start: int, size: int
) -> None:
    """Write each row's class, and in `deciders` whether it is rejected."""
    predicted, is_rejected = out.predicted[start:], out.deciders[start:]
    margin, is_summed = inference.tie_margin, inference.is_summed
    for has_costs in range(1 + (len(inference.costs) > 0)):
        for row in range(size):
            best[row], predicted[row] = -np.inf, 0
        for label in range(len(out.scores)):
            scores = _tile(out.scores, label, start)
            cost = inference.costs[label] if has_costs else 1.0
            factor, offset = (1.0, math.log(cost)) if is_summed else (cost, 0.0)
            for row in range(size):
                score, leader = scores[row] * factor + offset, best[row]
                predicted[row] = label if score > leader + margin else predicted[row]
                rival[row] = leader if score > leader else max(rival[row], score)
                best[row] = score if score > leader else leader
        for row in range(0 if has_costs else size):
            is_rejected[row] = (not is_summed) & (best[row] == max(rival[row], 0.0))
            if is_summed and best[row] - rival[row] <= margin:  # the probabilities tie too
                _tile(out.scores, np.int64(predicted[row]), start)[row] = best[row]
    for row in range(size):
        predicted[row] = inference.else_class if is_rejected[row] else predicted[row]


@kernel
def decide_rows(
    inference: Inference,
    cells: np.ndarray,
    steps: tuple[int, int],
    out: Decisions,
    scratch: np.ndarray,
) -> None:
    """Classify the rows whose values lie in `cells`, so many `steps` apart by row and by column."""
    for start in range(0, len(out.predicted), TILE):
        size = min(TILE, len(out.predicted) - start)
        _add_votes(inference, cells, steps, out, scratch[0], start, size)
        _choose_classes(inference, out, scratch[0], scratch[1], start, size)
        predicted, deciders, least = out.predicted[start:], out.deciders[start:], scratch[0]
        for row in range(size):
            least[row], deciders[row] = np.inf if deciders[row] else 0.0, ELSE
        for rule in range(len(inference.weights)):
            strengths, label = _tile(out.strengths, rule, start), inference.consequents[rule]
            for row in range(size):
                takes_over = (predicted[row] == label) & (strengths[row] > least[row])
                deciders[row] = rule if takes_over else deciders[row]
                least[row] = strengths[row] if takes_over else least[row]


@kernel
def add_up(
    decisions: Decisions,
    labels: np.ndarray,
    weights: np.ndarray,
    is_summed: bool,
    is_left: np.ndarray,
    holding: np.ndarray,
    firing: np.ndarray,
    log_loss: np.ndarray,
) -> None:
    """Add to `holding`, `firing` and `log_loss` of `Tally`, for rows that are sorted by class."""
    n_rules, start = len(holding) - 1, 0
    while start < len(labels):
        label, stop = labels[start], start + 1
        while stop < len(labels) and labels[stop] == label:
            stop += 1
        own, left = weights[start:stop], is_left[start:stop]
        for rule in range(n_rules):
            degrees, total, fired = decisions.compatibilities[rule][start:stop], 0, 0
            for row in range(len(own)):
                total += own[row] * (degrees[row] >= HOLDS_FROM)
                fired += own[row] * np.int32(degrees[row] * _DEGREE_SCALE)
                left[row] &= degrees[row] < HOLDS_FROM
            holding[rule, label] += total
            firing[rule] += fired / _DEGREE_SCALE
        for row in range(start, stop):
            is_else = is_left[row] if is_summed else decisions.deciders[row] == ELSE
            holding[n_rules, label] += weights[row] * is_else
            if is_summed and label < len(decisions.scores):  # the model may never have seen it
                top, odds = decisions.scores[decisions.predicted[row], row], 0.0
                for other in range(len(decisions.scores)):
                    behind = decisions.scores[other, row] - top
                    odds += 1.0 if behind == 0 else math.exp(behind) if behind > -20 else 0.0
                log_loss[label] += weights[row] * (
                    math.log(odds) + top - decisions.scores[label, row]
                )
        start = stop
