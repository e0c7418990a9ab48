"""The Michigan step under summed votes: new rules are aimed at what the set still gets wrong.

A new rule is a stem and one or more conditions. The stem is nothing but a class, or one of the
set's rules, or such a rule less one condition.
"""

import numpy as np

from fuzzy_gbml.search.arrays.draws import below, uniform
from fuzzy_gbml.search.single_winner.michigan import RULES_PER_REPLACEMENT
from fuzzy_gbml.search.summed.ballots import Ballots, Desk, copy_line, is_repeat
from fuzzy_gbml.search.summed.fitting import drop_least_fit, fit, penalties
from fuzzy_gbml.search.summed.screening import best_term, write_residuals
from fuzzy_gbml.search.summed.task import Task
from fuzzy_gbml.search.summed.votes import derivatives, fire
from fuzzy_gbml.utils.jit import batch_kernel, inlined, spliced

# Lines past the largest set: one for a new rule before the least fit goes, and the last for a stem.
SPARE_LINES = 2
_BARE_STEM_PROBABILITY, _SHORTENING_PROBABILITY = 0.4, 0.7
# A column's best term gets a close look if its rough gain is this share of the best so far.
_PROMISING = 0.5
# Nothing to speak of, but not the 0 that would have the rule's class chosen again.
_FIRST_WEIGHT = 1e-9


@inlined
def _draw_stem(sets: Ballots, member: int, n_fitted: int, state: np.ndarray) -> int:
    """Write a random stem into the last line, and return that line."""
    n_classes = sets.n_classes
    stem, source = sets.lengths.shape[1] - 1, below(state, n_classes)
    if n_fitted > n_classes and uniform(state) >= _BARE_STEM_PROBABILITY:
        source = n_classes + below(state, n_fitted - n_classes)
    copy_line(sets, member, source, stem)
    length = np.int64(sets.lengths[member, stem])
    if length and (length == sets.terms.shape[2] or uniform(state) < _SHORTENING_PROBABILITY):
        for place in range(below(state, length), length - 1):
            sets.terms[member, stem, place] = sets.terms[member, stem, place + 1]
        sets.lengths[member, stem] -= 1
    sets.weights[member, stem] = _FIRST_WEIGHT
    return stem


@inlined
def _add_condition(sets: Ballots, member: int, line: int, term: int) -> None:
    place, terms = np.int64(sets.lengths[member, line]), sets.terms[member, line]
    while place and terms[place - 1] > term:
        terms[place] = terms[place - 1]
        place -= 1
    terms[place] = term
    sets.lengths[member, line] += 1


@spliced
def _gain(task: Task, desk: Desk, sets: Ballots, member: int, line: int, n_fitted: int) -> float:
    """Estimate the fall in loss from adding the line and refitting all weights."""
    fire(task, desk, sets, member, line)
    shared, explained = desk.per_line[0], desk.per_line[1]
    slope = derivatives(task, desk, sets, member, line, n_fitted, shared)
    for i in range(n_fitted):
        explained[i] = 0
    for i in range(n_fitted):
        factor, inverse = shared[i], desk.inverse[i]
        if factor != 0:
            for j in range(n_fitted):
                explained[j] += factor * inverse[j]
    curvature = shared[line]
    for i in range(n_fitted):
        curvature -= shared[i] * explained[i]
    cost, linear, ridge = penalties(task, sets, member, line)
    return max(slope - linear, 0.0) ** 2 / (max(curvature, 0.0) + ridge) / 2 - cost


@spliced
def _best_extension(
    task: Task, desk: Desk, sets: Ballots, member: int, n_fitted: int, state: np.ndarray
) -> tuple[int, float]:
    """Return the term of some random columns that adds most to the stem (or -1), and its gain."""
    line, stem = sets.sizes[member], sets.lengths.shape[1] - 1
    fire(task, desk, sets, member, stem)
    curvature = write_residuals(task, desk, stem, np.int64(sets.classes[member, stem]))
    n_columns, best, best_gain = len(task.column_starts) - 1, np.int64(-1), -np.inf
    n_tried, offset = min(n_columns, task.candidate_columns), below(state, n_columns)
    least_promising = 0.0
    for i in range(n_tried):
        # One column from each of equal stretches, so that none is drawn twice.
        low, high = i * n_columns // n_tried, (i + 1) * n_columns // n_tried
        column = (offset + low + below(state, high - low)) % n_columns
        first, stop = task.column_starts[column], task.column_starts[column + 1]
        for place in range(sets.lengths[member, stem]):
            if first <= sets.terms[member, stem, place] < stop:
                stop = first
        term, rough_gain = best_term(task, desk, first, stop, curvature)
        if rough_gain > least_promising:
            least_promising = max(least_promising, _PROMISING * rough_gain)
            copy_line(sets, member, stem, line)
            _add_condition(sets, member, line, term)
            if not is_repeat(sets, task.opposites, member, line, line):
                gain = _gain(task, desk, sets, member, line, n_fitted)
                if gain > best_gain:
                    best, best_gain = term, gain
    return best, best_gain


@spliced
def _add_rule(
    task: Task, desk: Desk, sets: Ballots, member: int, n_fitted: int, state: np.ndarray
) -> None:
    """Add conditions to a random stem, each of which must make it a better rule."""
    stem, best_gain = _draw_stem(sets, member, n_fitted, state), -np.inf
    while sets.lengths[member, stem] < sets.terms.shape[2]:
        term, gain = _best_extension(task, desk, sets, member, n_fitted, state)
        if gain <= best_gain:
            break
        best_gain = gain
        _add_condition(sets, member, stem, term)
        if uniform(state) >= task.growth:
            break
    if best_gain > -np.inf:
        copy_line(sets, member, stem, sets.sizes[member])
        sets.sizes[member] += 1


@batch_kernel
def fit_and_improve(
    task: Task,
    desk: Desk,
    sets: Ballots,
    first: int,
    stop: int,
    takes_step: np.ndarray,
    states: np.ndarray,
) -> None:
    """Fit sets `first` to `stop`, with a Michigan step on those marked in `takes_step`.

    The step adds some rules, refits the set, and removes up to as many of the least fit.
    """
    most_lines = sets.lengths.shape[1] - SPARE_LINES
    for member in range(first, stop):
        fit(task, desk, sets, member)
        if not takes_step[member]:
            continue
        state, n_fitted = states[member], sets.sizes[member]
        n_new = 1 + below(state, 1 + (n_fitted - sets.n_classes) // RULES_PER_REPLACEMENT)
        for _ in range(min(n_new, most_lines + 1 - n_fitted)):
            _add_rule(task, desk, sets, member, n_fitted, state)
        fit(task, desk, sets, member)
        n_removed = max(below(state, n_new + 1), sets.sizes[member] - most_lines)
        for _ in range(n_removed):
            drop_least_fit(task, desk, sets, member, np.inf)
        if n_removed:
            fit(task, desk, sets, member)
