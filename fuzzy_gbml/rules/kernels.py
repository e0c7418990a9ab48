"""The kernels of inference and of measuring."""

import math

import numpy as np

from fuzzy_gbml.rules.arrays import ELSE, TILE, Decisions, Inference
from fuzzy_gbml.terms.degrees import HOLDS_FROM
from fuzzy_gbml.terms.membership import membership, shape_of
from fuzzy_gbml.utils.jit import lean_kernel


@lean_kernel
def decide_rows(
    inference: Inference,
    cells: np.ndarray,
    row_step: int,
    column_step: int,
    out: Decisions,
    scratch: np.ndarray,
) -> None:
    gathered, best, rival = scratch[0], scratch[1], scratch[2]
    for start in range(0, len(out.predicted), TILE):
        size = min(TILE, len(out.predicted) - start)
        predicted, deciders = out.predicted[start:], out.deciders[start:]
        # An output that nobody asked for is one tile wide.
        scores_at = start if start < out.scores.shape[1] else 0
        strengths_at = start if start < out.strengths.shape[1] else 0
        degrees_at = start if start < out.compatibilities.shape[1] else 0
        for label in range(len(out.scores)):
            scores = out.scores[label][scores_at:]
            for row in range(size):
                scores[row] = inference.base_votes[label]

        for rule in range(len(inference.weights)):
            strengths = out.strengths[rule][strengths_at:]
            degrees = out.compatibilities[rule][degrees_at:]
            for row in range(size):
                strengths[row], degrees[row] = inference.weights[rule], 1
            for condition in range(inference.starts[rule], inference.starts[rule + 1]):
                first = start * row_step + inference.columns[condition] * column_step
                column = cells[first:]
                if row_step != 1:
                    for row in range(size):
                        gathered[row] = cells[np.uint64(first + row * row_step)]
                    column = gathered
                shape, codes_at = (
                    shape_of(inference.shapes, condition),
                    inference.lookup_starts[condition] + 2,
                )
                if codes_at > 1:
                    for row in range(size):
                        code = np.int64(column[row]) if column[row] == column[row] else -2
                        degree = inference.lookup[np.uint64(codes_at + code)]
                        strengths[row], degrees[row] = (
                            strengths[row] * degree,
                            degrees[row] * degree,
                        )
                else:
                    for row in range(size):
                        degree = membership(column[row], shape)
                        strengths[row], degrees[row] = (
                            strengths[row] * degree,
                            degrees[row] * degree,
                        )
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


@lean_kernel
def add_up(
    decisions: Decisions,
    labels: np.ndarray,
    weights: np.ndarray,
    is_summed: bool,
    is_left: np.ndarray,
    holding: np.ndarray,
    log_loss: np.ndarray,
) -> None:
    """Write the `holding` and `log_loss` of `Tally`, for rows that are sorted by class."""
    n_rules, start = len(holding) - 1, 0
    while start < len(labels):
        label, stop = labels[start], start + 1
        while stop < len(labels) and labels[stop] == label:
            stop += 1
        own, left = weights[start:stop], is_left[start:stop]
        for rule in range(n_rules):
            degrees, total = decisions.compatibilities[rule][start:stop], 0
            for row in range(len(own)):
                total += own[row] * (degrees[row] >= HOLDS_FROM)
                left[row] &= degrees[row] < HOLDS_FROM
            holding[rule, label] += total
        for row in range(start, stop):
            is_else = is_left[row] if is_summed else decisions.deciders[row] == ELSE
            holding[n_rules, label] += weights[row] * is_else
            if is_summed:
                top, odds = decisions.scores[decisions.predicted[row], row], 0.0
                for other in range(len(log_loss)):
                    behind = decisions.scores[other, row] - top
                    odds += 1.0 if behind == 0 else math.exp(behind) if behind > -20 else 0.0
                log_loss[label] += weights[row] * (
                    math.log(odds) + top - decisions.scores[label, row]
                )
        start = stop
