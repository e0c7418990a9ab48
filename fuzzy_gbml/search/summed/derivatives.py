"""The log loss's gradients, which point downhill, and the lower half of its Hessian.

Between two classes the Hessian is exact, as a vote for one is a vote against the other. More
classes are each taken alone. That leaves out most products, and the search does as well.
"""

import numpy as np

from fuzzy_gbml.search.arrays import lanes
from fuzzy_gbml.search.arrays.lanes import LANES, ZERO
from fuzzy_gbml.search.summed.binning import BinnedRows
from fuzzy_gbml.search.summed.workspace import Workspace
from fuzzy_gbml.utils.jit import inlined, subroutine

# The rows of `Workspace.per_tile_row`: a class's two derivatives, and the second times a rule.
_SLOPE, _CURVATURE, _PRODUCT = range(3)


@inlined
def takes_classes_alone(work: Workspace) -> bool:
    """Tell whether the Hessian leaves out the products between classes."""
    return len(work.probabilities) > 2


@inlined
def clear_derivatives(work: Workspace) -> None:
    """Set them to 0, and link the rules that share entries of the Hessian."""
    rules, n_classes = work.rules, len(work.probabilities)
    for slot in range(work.state[0].size):
        rule = rules[slot]
        rule.gradient, rule.coupled_to, work.matrix[slot, slot] = 0, -1, 0
        for other in range(slot):
            work.matrix[slot, other] = 0
            is_apart = takes_classes_alone(work) and rules[other].label != rule.label
            if other >= n_classes and not is_apart:
                rule.coupled_to = other


@subroutine
def add_derivatives(rows: BinnedRows, work: Workspace, first: int, n_places: int) -> None:
    """Add the part of a tile, on which the rules have just been fired."""
    rules, probabilities, per_row = work.rules, work.probabilities, work.per_tile_row
    for label in range(len(probabilities)):
        slopes = curvatures = lanes.broadcast(ZERO)
        for start in range(0, n_places, LANES):
            place = first + start
            p, weight = lanes.load(probabilities, label, place), lanes.load(rows.weights, 0, place)
            is_own = np.float32(rows.block_classes[np.uint64(place) // LANES] == label)
            slope, curvature = weight * (is_own - p), weight * p * (1 - p)
            lanes.store(per_row, _SLOPE, start, slope)
            lanes.store(per_row, _CURVATURE, start, curvature)
            slopes, curvatures = slopes + slope, curvatures + curvature
        rules[label].gradient += lanes.total(slopes)
        work.matrix[label, label] += lanes.total(curvatures)
        for slot in range(len(probabilities), work.state[0].size):
            if rules[slot].label == label:
                _add_rule(work, slot, n_places)


@inlined
def _add_rule(work: Workspace, slot: int, n_places: int) -> None:
    rules, firing, per_row, matrix = work.rules, work.firing, work.per_tile_row, work.matrix
    label = rules[slot].label
    gradient = with_base_vote = with_itself = lanes.broadcast(ZERO)
    for start in range(0, n_places, LANES):
        degree = lanes.load(firing, slot, start)
        product = degree * lanes.load(per_row, _CURVATURE, start)
        lanes.store(per_row, _PRODUCT, start, product)
        gradient = gradient + degree * lanes.load(per_row, _SLOPE, start)
        with_base_vote, with_itself = with_base_vote + product, with_itself + product * degree
    rules[slot].gradient += lanes.total(gradient)
    matrix[slot, label] += lanes.total(with_base_vote)
    matrix[slot, slot] += lanes.total(with_itself)
    if not takes_classes_alone(work):
        matrix[slot, 1 - label] = -matrix[slot, label]
    other = rules[slot].coupled_to
    while other >= 0:  # two at a time, as the loads are the limit
        second = rules[other].coupled_to if rules[other].coupled_to >= 0 else other
        one = two = lanes.broadcast(ZERO)
        for start in range(0, n_places, LANES):
            product = lanes.load(per_row, _PRODUCT, start)
            one = one + product * lanes.load(firing, other, start)
            two = two + product * lanes.load(firing, second, start)
        matrix[slot, other] += lanes.total(one) * (1 if rules[other].label == label else -1)
        if second != other:
            matrix[slot, second] += lanes.total(two) * (1 if rules[second].label == label else -1)
        other = rules[second].coupled_to
