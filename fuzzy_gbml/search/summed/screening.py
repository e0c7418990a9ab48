"""Kernels that find which term of a column best fits what a set still gets wrong."""

import numpy as np

from fuzzy_gbml.search.arrays import lanes
from fuzzy_gbml.search.arrays.lanes import LANES
from fuzzy_gbml.search.summed.ballots import Desk
from fuzzy_gbml.search.summed.task import Task
from fuzzy_gbml.search.summed.votes import ONE, ZERO, dot, membership_line
from fuzzy_gbml.utils.jit import inlined, spliced, subroutine

# Past this many categories, one scattered pass over the rows beats a vector pass for each.
_FEW_CATEGORIES = 32


@subroutine
def write_residuals(task: Task, desk: Desk, line: int, label: int) -> float:
    """Write one class's `desk.residuals` where the line fires, and return their total curvature."""
    slopes, curvatures, fired = desk.residuals[0], desk.residuals[1], desk.firing[line]
    probabilities, weights = desk.probabilities[label], task.row_weights[0]
    for row in range(len(fired)):
        wanted = ONE if task.labels[row] == label else ZERO
        slopes[row] = weights[row] * fired[row] * (wanted - probabilities[row])
    for row in range(len(fired)):
        probability = probabilities[row]
        curvatures[row] = weights[row] * fired[row] * fired[row] * probability * (ONE - probability)
    curvature = dot(desk.residuals, 1, task.rows.present, 0) + 1e-9
    # What the line alone could explain is taken out, so that a term is judged on what it adds.
    explained = np.float32(dot(desk.residuals, 0, task.rows.present, 0) / curvature)
    for row in range(len(fired)):
        slopes[row] -= explained * curvatures[row]
    return curvature


@inlined
def _weigh_term(task: Task, desk: Desk, term: int) -> tuple[float, float, float]:
    """Return the sums of membership x slope, membership x curvature and membership^2 x that."""
    held = membership_line(task, desk, term)
    slope = linear = square = lanes.broadcast(ZERO)
    for start in range(0, desk.residuals.shape[1], LANES):
        degree = lanes.load(desk.memberships, held, start)
        curved = lanes.multiply(degree, lanes.load(desk.residuals, 1, start))
        slope = lanes.add(slope, lanes.multiply(degree, lanes.load(desk.residuals, 0, start)))
        linear = lanes.add(linear, curved)
        square = lanes.add(square, lanes.multiply(curved, degree))
    return lanes.total(slope), lanes.total(linear), lanes.total(square)


@spliced
def _tally_categories(task: Task, desk: Desk, first: int, stop: int) -> None:
    """Write the sums of `_weigh_term` for all the categories of a column."""
    codes, sums = task.rows.values[task.rows.term_columns[first]], desk.per_category
    gaps = stop - first
    for code in range(gaps + 1):
        sums[code, 0] = sums[code, 1] = 0
    for row in range(len(codes)):
        place = np.uint64(codes[row] if codes[row] == codes[row] else gaps)
        sums[place, 0] += desk.residuals[0, row]
        sums[place, 1] += desk.residuals[1, row]
    for code in range(gaps):
        when_missing = task.rows.term_shapes[first + code, -1]
        sums[code, 2] = sums[code, 1] + when_missing**2 * sums[gaps, 1]
        sums[code, 0] += when_missing * sums[gaps, 0]
        sums[code, 1] += when_missing * sums[gaps, 1]


@subroutine
def best_term(
    task: Task, desk: Desk, first: int, stop: int, total_curvature: float
) -> tuple[int, float]:
    """Return the term from `first` to `stop` that best fits `desk.residuals`, and a rough gain."""
    is_tallied = stop - first > _FEW_CATEGORIES and task.is_category[first]
    if is_tallied:
        _tally_categories(task, desk, first, stop)
    best, best_gain = np.int64(-1), 0.0
    for term in range(first, stop):
        opposite = task.opposites[term]
        # The slopes add up to 0, so a term's opposite has the same sums but for the slope's sign.
        if opposite < term:
            continue
        if is_tallied:
            sums = desk.per_category[term - first]
            slope, linear, square = sums[0], sums[1], sums[2]
        else:
            slope, linear, square = _weigh_term(task, desk, term)
        curvature = max(square - linear**2 / total_curvature, 0.0)
        curvature += task.shrinkages[term] * task.ridge
        gain = np.float64(slope) ** 2 / curvature / 2 - task.term_costs[term]
        if gain > best_gain and (slope > 0 or opposite != term):
            best, best_gain = term if slope > 0 else opposite, gain
    return best, best_gain
