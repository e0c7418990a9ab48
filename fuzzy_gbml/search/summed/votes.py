"""Kernels over the rows: one set's compatibilities, probabilities, log loss and its derivatives."""

import math

import numpy as np

from fuzzy_gbml.search.arrays import lanes
from fuzzy_gbml.search.arrays.lanes import LANES
from fuzzy_gbml.search.summed.ballots import Ballots, Desk
from fuzzy_gbml.search.summed.task import Task
from fuzzy_gbml.terms.terms import fill_memberships
from fuzzy_gbml.utils.jit import inlined, spliced, subroutine

ZERO, ONE = np.float32(0), np.float32(1)


@inlined
def dot(left: np.ndarray, i: int, right: np.ndarray, j: int) -> float:
    """Return ``left[i] @ right[j]``, added up in the same order on every machine."""
    total = lanes.broadcast(ZERO)
    for start in range(0, left.shape[1], LANES):
        total = lanes.add(
            total, lanes.multiply(lanes.load(left, i, start), lanes.load(right, j, start))
        )
    return np.float64(lanes.total(total))


@inlined
def _multiply(left: np.ndarray, i: int, right: np.ndarray, j: int, out: np.ndarray, k: int) -> None:
    """Set ``out[k] = left[i] * right[j]``."""
    for start in range(0, left.shape[1], LANES):
        product = lanes.multiply(lanes.load(left, i, start), lanes.load(right, j, start))
        lanes.store(out, k, start, product)


@inlined
def membership_line(task: Task, desk: Desk, term: int) -> int:
    """Return the line of `desk.memberships` that holds the term, filling it if need be."""
    line = term % len(desk.kept_terms)
    if desk.kept_terms[line] != term:
        desk.kept_terms[line] = term
        column = task.rows.values[task.rows.term_columns[term]]
        fill_memberships(column, task.rows.term_shapes, term, desk.memberships[line])
    return line


@subroutine
def fire(task: Task, desk: Desk, sets: Ballots, member: int, line: int) -> None:
    """Write a line's compatibilities."""
    _multiply(task.rows.present, 0, task.rows.present, 0, desk.firing, line)
    for i in range(sets.lengths[member, line]):
        held = membership_line(task, desk, np.int64(sets.terms[member, line, i]))
        _multiply(desk.firing, line, desk.memberships, held, desk.firing, line)


@inlined
def _exp(x: np.float32) -> np.float32:
    """Return exp(x) for x <= 0, to five digits. Unlike the library one, it is vectorised."""
    x = max(x, np.float32(-20)) * np.float32(1 / 32)
    series = np.float32(1 / 6) + x * (np.float32(1 / 24) + x * np.float32(1 / 120))
    power = ONE + x * (ONE + x * (np.float32(0.5) + x * series))
    for _ in range(5):
        power *= power
    return power


@spliced
def log_loss(task: Task, desk: Desk, sets: Ballots, member: int) -> float:
    """Write the set's probabilities and error, and return its weighted log loss."""
    votes, top, total = desk.probabilities, desk.per_row[0], desk.per_row[1]
    is_wrong = behind = desk.per_row[2]
    n_classes, n_rows = votes.shape
    for line in range(sets.sizes[member]):
        label, weight = sets.classes[member, line], np.float32(sets.weights[member, line])
        for start in range(0, n_rows, LANES):
            vote = lanes.multiply(lanes.broadcast(weight), lanes.load(desk.firing, line, start))
            if line >= n_classes:
                vote = lanes.add(vote, lanes.load(votes, label, start))
            lanes.store(votes, label, start, vote)
    for row in range(n_rows):
        top[row], total[row] = -np.inf, 0
    for label in range(n_classes):
        for row in range(n_rows):
            vote, leader, was_wrong = votes[label, row], top[row], is_wrong[row]
            would_be_wrong = ZERO if task.labels[row] == label else ONE
            top[row], is_wrong[row] = (
                max(leader, vote),
                would_be_wrong if vote > leader else was_wrong,
            )
    sets.errors[member] = dot(desk.per_row, 2, task.row_weights, 0)

    for row in range(n_rows):
        behind[row] = top[row] - votes[np.uint32(task.labels[row]), row]
    for label in range(n_classes):
        for row in range(n_rows):
            votes[label, row] = _exp(votes[label, row] - top[row])
            total[row] += votes[label, row]
    for label in range(n_classes):
        for row in range(n_rows):
            votes[label, row] /= total[row]

    # A block's rows share one weight, so one logarithm serves them all.
    loss = dot(desk.per_row, 2, task.row_weights, 0)
    for row in range(n_rows):
        total[row] = total[row] if task.row_weights[0, row] > 0 else ONE
    for start in range(0, n_rows, LANES):
        product = 1.0
        for row in range(LANES):
            product *= total[np.uint64(start + row)]
        loss += task.row_weights[0, start] * math.log(product)
    return loss


@subroutine
def derivatives(
    task: Task, desk: Desk, sets: Ballots, member: int, line: int, stop: int, out: np.ndarray
) -> float:
    """Write the line's Hessian entries with itself and the first `stop` lines; return its slope.

    The slope is how fast the log loss falls as the line's weight grows.
    """
    label, scratch = sets.classes[member, line], desk.per_row
    _multiply(desk.firing, line, desk.probabilities, label, desk.expected, line)
    _multiply(desk.expected, line, task.row_weights, 0, scratch, 0)
    minus, slope = lanes.broadcast(-ONE), lanes.broadcast(ZERO)
    for start in range(0, len(task.labels), LANES):
        fired = lanes.multiply(
            lanes.load(desk.firing, line, start), lanes.load(task.row_weights, 0, start)
        )
        for_others = lanes.multiply(minus, lanes.load(scratch, 0, start))
        for_own = lanes.add(fired, for_others)
        lanes.store(scratch, 0, start, for_others)
        lanes.store(scratch, 1, start, for_own)
        slope = lanes.add(slope, for_own if task.labels[start] == label else for_others)
    for other in range(stop):
        is_same_class = np.int64(sets.classes[member, other] == label)
        is_needed = is_same_class or task.couples_classes
        out[other] = dot(scratch, is_same_class, desk.expected, other) if is_needed else 0.0
    out[line] = dot(scratch, 1, desk.expected, line)
    return np.float64(lanes.total(slope))
