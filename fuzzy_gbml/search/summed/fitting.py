"""Fitting one set's weights by Newton's method, and dropping the rules that do not pay."""

import numpy as np

from fuzzy_gbml.search.summed.ballots import Ballots, Desk, copy_line, is_repeat
from fuzzy_gbml.search.summed.screening import write_residuals
from fuzzy_gbml.search.summed.task import Task
from fuzzy_gbml.search.summed.votes import derivatives, dot, fire, log_loss
from fuzzy_gbml.utils.jit import spliced, subroutine

_MOST_STEPS = 25
# Within this many tolerances of its least, the loss is near enough to quadratic to judge rules by.
_TRUSTED = 10.0
# A rule that fits a small group exactly would overshoot to where the loss is flat, and look idle.
_LONGEST_STEP = 3.0
# Adding one number to all base votes changes nothing, so a little shrinkage has to pin them.
_BASE_SHRINKAGE = 0.01


@subroutine
def penalties(task: Task, sets: Ballots, member: int, line: int) -> tuple[float, float, float]:
    """Return a line's fixed cost, and its penalties on w and on w^2 / 2 for a weight w."""
    length = sets.lengths[member, line]
    cost, linear = task.joining_cost * max(length - 1, 0), 0.0
    for i in range(length):
        cost += task.term_costs[sets.terms[member, line, i]]
        linear += task.shrinkages[sets.terms[member, line, i]]
    return cost, linear, linear * task.ridge if length else _BASE_SHRINKAGE


@subroutine
def _tidy(task: Task, desk: Desk, sets: Ballots, member: int) -> None:
    """Drop repeated rules and those with no conditions, and fire the rest."""
    size = np.int64(0)
    for line in range(sets.sizes[member]):
        if line < sets.n_classes or not is_repeat(sets, task.opposites, member, line, size):
            copy_line(sets, member, line, size)
            fire(task, desk, sets, member, size)
            size += 1
    sets.sizes[member] = size


@spliced
def _choose_classes(task: Task, desk: Desk, sets: Ballots, member: int) -> None:
    """Give each rule of weight 0 the class that is most short of votes where the rule fires."""
    n_classes, most = sets.n_classes, desk.per_line[0]
    for label in range(n_classes):
        has_residuals = False
        for line in range(n_classes, sets.sizes[member]):
            if sets.weights[member, line] == 0:
                if not has_residuals:
                    write_residuals(task, desk, label, label)
                    has_residuals = True
                shortfall = dot(desk.residuals, 0, desk.firing, line)
                if label == 0 or shortfall > most[line]:
                    most[line], sets.classes[member, line] = shortfall, label


@subroutine
def _penalised_loss(task: Task, desk: Desk, sets: Ballots, member: int) -> float:
    loss = log_loss(task, desk, sets, member)
    for line in range(sets.sizes[member]):
        cost, linear, ridge = penalties(task, sets, member, line)
        loss += cost + sets.weights[member, line] * (
            linear + ridge * sets.weights[member, line] / 2
        )
    return loss


@subroutine
def _eliminate(matrix: np.ndarray, size: int, pivot: int, spare: np.ndarray) -> None:
    """Do one Gauss-Jordan step in place.

    A step on every line inverts the matrix. One more step on a line of the inverse leaves, in the
    other lines, the inverse of the matrix without it.
    """
    scale = 1 / max(matrix[pivot, pivot], 1e-9)
    matrix[pivot, pivot] = 1
    for j in range(size):
        spare[j] = matrix[pivot, j] * scale
    for i in range(size):
        factor, line = matrix[i, pivot], matrix[i]
        if factor != 0:
            line[pivot] = 0
            for j in range(size):
                line[j] -= factor * spare[j]
    for j in range(size):
        matrix[pivot, j] = spare[j]


@spliced
def _take_newton_step(task: Task, desk: Desk, sets: Ballots, member: int) -> float:
    """Write the inverse Hessian and the step, take it, and return the fall that it promises."""
    size, matrix = sets.sizes[member], desk.inverse
    slopes, step = desk.per_line[0], desk.per_line[1]
    for line in range(size):
        _, linear, ridge = penalties(task, sets, member, line)
        slopes[line] = derivatives(task, desk, sets, member, line, line, matrix[line])
        slopes[line] -= linear + ridge * sets.weights[member, line]
        # The small extra outweighs float32's rounding, which could make the matrix singular.
        curvature = matrix[line, line] * (1 + 1e-5) + ridge
        matrix[line, line] = max(curvature, abs(slopes[line]) / _LONGEST_STEP)
        for other in range(line):
            matrix[other, line] = matrix[line, other]
    for line in range(size):
        _eliminate(matrix, size, line, step)
    promised = 0.0
    for line in range(size):
        change = 0.0
        for other in range(size):
            change += matrix[line, other] * slopes[other]
        step[line] = change
        sets.weights[member, line] += change
        promised += change * slopes[line] / 2
    return promised


@subroutine
def drop_least_fit(task: Task, desk: Desk, sets: Ballots, member: int, least: float) -> bool:
    """Strike out the rule that gains least, if one gains under `least`, and tell whether one did.

    The other weights shift to make up for it. A rule whose weight is negative gains less than 0.
    """
    size, weights, worst = sets.sizes[member], sets.weights[member], np.int64(-1)
    for line in range(sets.n_classes, size):
        if sets.lengths[member, line]:
            gain = weights[line] * abs(weights[line]) / (2 * desk.inverse[line, line])
            gain -= penalties(task, sets, member, line)[0]
            if gain < least:
                worst, least = line, gain
    if worst < 0:
        return False
    share = weights[worst] / desk.inverse[worst, worst]
    for line in range(size):
        weights[line] -= share * desk.inverse[worst, line]
    _eliminate(desk.inverse, size, worst, desk.per_line[0])
    sets.lengths[member, worst] = 0
    return True


@subroutine
def fit(task: Task, desk: Desk, sets: Ballots, member: int) -> None:
    """Fit the set's weights from their present values, and write its loss and error."""
    _tidy(task, desk, sets, member)
    loss = _penalised_loss(task, desk, sets, member)
    _choose_classes(task, desk, sets, member)
    n_steps, is_settled = 0, False
    while not is_settled:
        n_steps += 1
        promised = _take_newton_step(task, desk, sets, member)
        has_dropped = False
        if promised < _TRUSTED * task.tolerance or n_steps > _MOST_STEPS:
            while drop_least_fit(task, desk, sets, member, task.least_gain):
                has_dropped = True
        if has_dropped:
            _tidy(task, desk, sets, member)
        before, loss = loss, _penalised_loss(task, desk, sets, member)
        is_settled = not has_dropped and (promised < task.tolerance or n_steps > _MOST_STEPS)
        share = 1.0
        while loss > before and share > 1e-4 and not (has_dropped or is_settled):
            share /= 2
            for line in range(sets.sizes[member]):
                sets.weights[member, line] -= share * desk.per_line[1, line]
            loss = _penalised_loss(task, desk, sets, member)
    sets.losses[member] = loss
