"""One pass over the rows: a set's probabilities and its loss."""

import math
from typing import Any

import numpy as np

from fuzzy_gbml.search.arrays import lanes
from fuzzy_gbml.search.arrays.lanes import LANES, ONE, ZERO
from fuzzy_gbml.search.arrays.pool import COLUMN_SHIFT
from fuzzy_gbml.search.summed.binning import BinnedRows
from fuzzy_gbml.search.summed.codes import PAYLOAD, SET
from fuzzy_gbml.search.summed.derivatives import add_derivatives, clear_derivatives
from fuzzy_gbml.search.summed.penalties import LEAST_NOISE, Penalties
from fuzzy_gbml.search.summed.workspace import CANDIDATE, TILE, Workspace
from fuzzy_gbml.terms.degrees import HOLDS_FROM
from fuzzy_gbml.utils.jit import inlined, subroutine

_HOLDS_ABOVE = HOLDS_FROM - 1e-5  # whole numbers often lie exactly halfway up a side
_LN_2 = math.log(2)


@subroutine
def fire(
    rows: BinnedRows, rule: Any, first: int, n_places: int, out: np.ndarray, slot: int
) -> None:
    """Write the rule's compatibilities on the places from `first` on."""
    values = rows.values
    if rule.length == 0:
        for start in range(0, n_places, LANES):
            lanes.store(out, slot, start, lanes.broadcast(ONE))
    for i in range(rule.length):
        column, members, shape = (
            rule.conditions[i] >> COLUMN_SHIFT,
            rule.conditions[i] & PAYLOAD,
            rule.shapes[i],
        )
        left, rise, end, fall, when_missing = shape[0], shape[1], shape[2], shape[3], shape[4]
        is_set, has_gaps = rows.columns[column].kind == SET, rows.columns[column].gap_share > 0
        rises, falls = left > -np.inf, end < np.inf
        for start in range(0, n_places, LANES):
            x = lanes.load(values, column, first + start)
            if is_set:
                degree = lanes.bit_at(lanes.maximum(x, 0), members)
            else:
                degree = (x - left) * rise if rises else lanes.broadcast(ONE)
                if falls:
                    degree = lanes.minimum(degree, 1 - (x - end) * fall)
                if rises:
                    degree = lanes.minimum(degree, 1)
                degree = lanes.maximum(degree, 0)
            if has_gaps:
                degree = lanes.where(lanes.is_nan(x), when_missing, degree)
            lanes.store(out, slot, start, degree * lanes.load(out, slot, start) if i else degree)


@inlined
def _exp(x: Any) -> Any:
    """Return exp(x) for x <= 0, to five digits."""
    x = lanes.maximum(x, -20) * (1 / 32)
    square = x * x
    power = (1 + x) + square * ((0.5 + x * (1 / 6)) + square * (1 / 24 + x * (1 / 120)))
    for _ in range(5):
        power = power * power
    return power


@inlined
def _log(x: Any) -> Any:
    """Return log(x) for x >= 1, to six digits."""
    mantissa, exponent = lanes.split_exponent(x)
    t = (mantissa - 1) / (mantissa + 1)
    s = t * t
    return exponent * _LN_2 + t * (
        2 + s * (2 / 3 + s * (2 / 5 + s * (2 / 7 + s * (2 / 9 + s * 0.2))))
    )


@subroutine
def _add_votes(
    rows: BinnedRows, work: Workspace, first: int, n_places: int, wants_masks: bool
) -> None:
    """Fire the rules on a tile, and write the classes' scores where their probabilities go."""
    votes, firing, holds = work.probabilities, work.firing, work.holds
    for label in range(len(votes)):
        base_vote = lanes.broadcast(np.float32(work.rules[label].weight))
        for start in range(first, first + n_places, LANES):
            lanes.store(votes, label, start, base_vote)
    for slot in range(len(votes), work.state[0].size):
        rule = work.rules[slot]
        fire(rows, rule, first, n_places, firing, slot)
        label, weight = rule.label, np.float32(rule.weight)
        for start in range(0, n_places, LANES):
            degree, place = lanes.load(firing, slot, start), first + start
            if wants_masks:
                holds[slot, np.uint64(place) // LANES] = lanes.greater(degree, _HOLDS_ABOVE)
            if weight:  # a candidate has none yet
                lanes.store(votes, label, place, degree * weight + lanes.load(votes, label, place))


@subroutine
def _normalise(rows: BinnedRows, work: Workspace, first: int, n_places: int) -> tuple[float, float]:
    """Turn a tile's scores into probabilities, and return its log loss and its errors' weight."""
    votes, weights, else_class = work.probabilities, rows.weights, work.state[0].else_class
    loss = errors = lanes.broadcast(ZERO)
    for start in range(first, first + n_places, LANES):
        label = np.int64(rows.block_classes[np.uint64(start) // LANES])
        own, total = lanes.load(votes, label, start), lanes.broadcast(ZERO)
        top = earlier = lanes.broadcast(np.float32(-np.inf))
        for other in range(len(votes)):
            if other == label:
                earlier = top
            top = lanes.maximum(top, lanes.load(votes, other, start))
        is_wrong = lanes.greater(top, own)
        if label != else_class:  # the ELSE wins a tie, and otherwise the first class
            rival = lanes.maximum(earlier, lanes.load(votes, else_class, start))
            is_wrong |= ~lanes.greater(own, rival)
        for other in range(len(votes)):
            odds = _exp(lanes.load(votes, other, start) - top)
            lanes.store(votes, other, start, odds)
            total = total + odds
        scale, weight = 1 / total, lanes.load(weights, 0, start)
        for other in range(len(votes)):
            lanes.store(votes, other, start, lanes.load(votes, other, start) * scale)
        loss = loss + weight * (top - own + _log(total))
        errors = errors + lanes.where(is_wrong, weight, 0)
    return np.float64(lanes.total(loss)), np.float64(lanes.total(errors))


@subroutine
def score_rows(
    rows: BinnedRows, costs: Penalties, work: Workspace, wants_derivatives: bool
) -> float:
    """Describe the set in the workspace, and return its loss with the penalties.

    The masks in `holds` are written only along with the derivatives.
    """
    state, n_places = work.state[0], rows.values.shape[1]
    loss = error = penalty = 0.0
    for slot in range(state.size):
        rule = work.rules[slot]
        if rule.status != CANDIDATE:
            loss += rule.cost
            penalty += rule.shrinkage * rule.weight * (1 + costs.ridge * rule.weight / 2)
    if wants_derivatives:
        clear_derivatives(work)
    for first in range(0, n_places, TILE):
        width = min(TILE, n_places - first)
        _add_votes(rows, work, first, width, wants_derivatives)
        tile_loss, tile_error = _normalise(rows, work, first, width)
        loss, error = loss + tile_loss, error + tile_error
        if wants_derivatives:
            add_derivatives(rows, work, first, width)
    state.noise, state.error = loss / costs.whole_loss + LEAST_NOISE, error
    growth = math.expm1(min(penalty / costs.whole_loss, 50))
    state.loss = loss + state.noise * costs.whole_loss * growth
    return state.loss
