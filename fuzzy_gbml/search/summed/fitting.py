"""Fitting a set's weights by Newton's method, and choosing its rules on the same quadratic model.

The unknowns are the rules' weights, and how far each base vote lies under the ELSE's. None may be
negative. Sweeping an unknown into or out of the Hessian tells what it gains, with all others
refitted.
"""

import numpy as np

from fuzzy_gbml.search.summed.binning import BinnedRows
from fuzzy_gbml.search.summed.derivatives import takes_classes_alone
from fuzzy_gbml.search.summed.penalties import Penalties
from fuzzy_gbml.search.summed.truth import are_twins, else_class, mark_untrue
from fuzzy_gbml.search.summed.votes import score_rows
from fuzzy_gbml.search.summed.workspace import CANDIDATE, DROPPED, KEPT, UNPLACED, Workspace
from fuzzy_gbml.utils.jit import inlined, subroutine

# Within this many tolerances of its least, the loss is near enough to quadratic to judge rules by.
_TRUSTED = 10.0
# A rule that fits a small group exactly would overshoot to where the loss is flat, and look idle.
_LONGEST_STEP = 4.0
# Past this weight a rule is worth ever more than the curvature of its well-fitted rows shows.
_SATURATING_WEIGHT = 3.0
_BASE_RIDGE = 0.01


@subroutine
def _sweep(work: Workspace, size: int, pivot: int) -> None:
    """Free an unknown, or fix it at 0 again. Column `size` holds the free ones' best values."""
    matrix, pivot_row = work.matrix, work.matrix[pivot]
    scale = 1 / pivot_row[pivot]
    for i in range(size + 1):
        row = matrix[i]
        factor = row[pivot] * scale
        if factor != 0 and i != pivot:
            for j in range(size + 1):
                row[j] -= factor * pivot_row[j]
            row[pivot] = factor if scale > 0 else -factor
    for j in range(size + 1):
        pivot_row[j] *= abs(scale)
    pivot_row[pivot] = -scale
    work.rules[pivot].is_free = scale > 0


@inlined
def _worth(work: Workspace, size: int, slot: int) -> float:
    """Return the fall in loss that a rule brings, or would, less its cost, per condition."""
    rule, value = work.rules[slot], work.matrix[slot, size]
    gain = value * abs(value) / (2 * abs(work.matrix[slot, slot]))
    if rule.is_free:
        gain *= 1 + (min(rule.weight, value) / _SATURATING_WEIGHT) ** 2
    return (gain - rule.cost) / rule.length


@subroutine
def _fix_negatives(work: Workspace, size: int) -> None:
    while True:
        worst, least = -1, 0.0
        for slot in range(size):
            is_bounded = work.rules[slot].is_free and slot != work.state[0].else_class
            if is_bounded and work.matrix[slot, size] < least:
                worst, least = slot, work.matrix[slot, size]
        if worst < 0:
            return
        _sweep(work, size, worst)


@inlined
def _tie_base_votes(work: Workspace, size: int, n_classes: int) -> None:
    """Make the ELSE's unknown lower all base votes at once, so that none can pass the ELSE's.

    That changes no probability, but it counts in a Hessian that takes each class alone.
    """
    rules, matrix, top = work.rules, work.matrix, work.state[0].else_class
    for slot in range(size):
        if rules[slot].label != top:
            own = matrix[slot, rules[slot].label]
            matrix[max(slot, top), min(slot, top)] = own
            matrix[top, top] += own * (slot < n_classes)
    rules[top].gradient = 0


@subroutine
def _set_up(costs: Penalties, work: Workspace, size: int, n_classes: int) -> float:
    """Turn the derivatives into a least-squares problem in the unknowns; return its value now."""
    rules, matrix, top = work.rules, work.matrix, work.rules[work.state[0].else_class].weight
    if takes_classes_alone(work):
        _tie_base_votes(work, size, n_classes)
    for slot in range(size):
        rule = rules[slot]
        rule.previous, rule.is_free = rule.weight, False
        shrinkage = rule.shrinkage * work.state[0].noise
        value, ridge, gradient = rule.weight, shrinkage * costs.ridge, rule.gradient - shrinkage
        if slot < n_classes:
            value, gradient, ridge = top - rule.weight, -gradient, _BASE_RIDGE
        matrix[size, slot], rule.gradient = value, gradient - ridge * value
        # The small extra outweighs float32's rounding, which could make the matrix singular.
        matrix[slot, slot] = (
            matrix[slot, slot] * (1 + 1e-5) + ridge + abs(rule.gradient) / _LONGEST_STEP + 1e-9
        )
        for other in range(slot):
            matrix[slot, other] *= -1 if other < n_classes <= slot else 1
            matrix[other, slot] = matrix[slot, other]
    now = 0.0
    for slot in range(size):
        pull = 0.0
        for other in range(size):
            pull += matrix[slot, other] * matrix[size, other]
        matrix[slot, size] = pull + rules[slot].gradient
        now -= matrix[size, slot] * (pull / 2 + rules[slot].gradient)
    for slot in range(size):
        matrix[size, slot] = matrix[slot, size]
    matrix[size, size] = 0
    return now


@inlined
def _free_kept(work: Workspace, size: int) -> None:
    """Solve for the base votes and the rules that the set already has."""
    top = work.state[0].else_class
    for slot in range(size):
        if work.rules[slot].status == KEPT and slot != top:
            _sweep(work, size, slot)
    if takes_classes_alone(work):  # last, as it fills the matrix
        _sweep(work, size, top)
    _fix_negatives(work, size)


@subroutine
def _take_candidates(costs: Penalties, work: Workspace, size: int, n_wanted: int) -> None:
    for _ in range(n_wanted):
        best, most = -1, costs.least_gain
        for slot in range(size):
            if work.rules[slot].status == CANDIDATE and _worth(work, size, slot) > most:
                best, most = slot, _worth(work, size, slot)
        if best < 0:
            return
        work.rules[best].status = KEPT
        _sweep(work, size, best)
        _fix_negatives(work, size)


@subroutine
def _prune(rows: BinnedRows, costs: Penalties, work: Workspace, size: int, n_unwanted: int) -> None:
    """Drop the older of twins, rules that do not pay, so many more, and all past the limits."""
    rules, n_classes = work.rules, len(rows.priors)
    for slot in range(size - 1 if costs.least_gain > -np.inf else 0, n_classes - 1, -1):
        for other in range(n_classes, slot):
            if rules[slot].is_free and rules[other].is_free and are_twins(rows, work, slot, other):
                _sweep(work, size, other)
    while True:
        _fix_negatives(work, size)
        worst, least, n_rules, n_conditions = -1, np.inf, 0, 0
        for slot in range(n_classes, size):
            if not rules[slot].is_free:
                rules[slot].status = DROPPED
                continue
            n_rules, n_conditions = n_rules + 1, n_conditions + rules[slot].length
            if _worth(work, size, slot) < least:
                worst, least = slot, _worth(work, size, slot)
        is_too_large = n_rules > costs.max_rules or n_conditions > costs.max_conditions
        if worst < 0 or not (is_too_large or n_unwanted > 0 or least < costs.least_gain):
            return
        n_unwanted -= 1
        _sweep(work, size, worst)


@subroutine
def compact(work: Workspace) -> bool:
    """Remove the rules that are dropped or were not taken, and tell whether one had a weight."""
    size, has_lost_rules = 0, False
    for slot in range(work.state[0].size):
        if work.rules[slot].status in (KEPT, UNPLACED):
            work.rules[size] = work.rules[slot]
            size += 1
        else:
            has_lost_rules |= work.rules[slot].status == DROPPED and work.rules[slot].previous > 0
    work.state[0].size = size
    return has_lost_rules


@subroutine
def _move(work: Workspace, size: int, n_classes: int) -> None:
    """Give the unknowns their best values. The ELSE's base vote is the largest, and 0."""
    rules, top = work.rules, work.state[0].else_class
    shift = rules[top].weight
    for slot in range(size):
        value = work.matrix[slot, size] if rules[slot].is_free and slot != top else 0.0
        rules[slot].weight = value if slot >= n_classes else -value
        rules[slot].previous -= shift * (slot < n_classes)


@subroutine
def fit(
    rows: BinnedRows, costs: Penalties, work: Workspace, n_wanted: int, n_unwanted: int
) -> None:
    """Fit the set from its present weights. Take up to so many candidates; drop so many rules."""
    state, rules, n_classes = work.state[0], work.rules, len(rows.priors)
    # Small sets are cheap to fit closely, and the gaps between rivals are smaller.
    tolerance = costs.tolerance * max(state.size - n_classes, 8) / 32
    is_checked, is_done, before, n_steps = False, False, np.inf, 0
    while True:
        size, is_placed = state.size, True
        for slot in range(size):
            is_placed &= rules[slot].status != UNPLACED
        loss = score_rows(rows, costs, work, not is_done)
        n_steps += 1
        if not is_checked:
            mark_untrue(rows, costs, work)
            is_checked, state.else_class = True, else_class(rows, costs, work)
            if not is_placed:
                compact(work)
                continue
        if loss > before + tolerance / 10 and n_steps < costs.most_steps:
            for slot in range(size):
                rules[slot].weight = (rules[slot].weight + rules[slot].previous) / 2
            continue
        if is_done:
            return
        now = _set_up(costs, work, size, n_classes)
        is_within_bounds = True
        for slot in range(n_classes):
            is_within_bounds &= rules[slot].weight <= rules[state.else_class].weight
        _free_kept(work, size)
        change = abs(now - work.matrix[size, size] / 2)
        is_trusted = change < _TRUSTED * tolerance or n_steps >= costs.most_steps // 2
        _take_candidates(costs, work, size, n_wanted)
        fitted = work.matrix[size, size] / 2
        if is_trusted:
            _prune(rows, costs, work, size, n_unwanted)
            n_unwanted = 0
        change = max(change, abs(now - fitted)) + abs(work.matrix[size, size] / 2 - fitted)
        _move(work, size, n_classes)
        was_else, state.else_class = state.else_class, else_class(rows, costs, work)
        has_lost_rules = compact(work)
        is_same = (
            not has_lost_rules
            and n_wanted == 0
            and is_within_bounds
            and was_else == state.else_class
        )
        if is_same and n_steps > 1 and state.size == size and change < tolerance / 5:
            # So small a step is not worth another pass, and the loss before it is known.
            for slot in range(size):
                rules[slot].weight = rules[slot].previous
            return
        is_done = (
            is_trusted
            and was_else == state.else_class
            and (change < tolerance or n_steps >= costs.most_steps)
        )
        before, n_wanted = loss if is_same else np.inf, 0
