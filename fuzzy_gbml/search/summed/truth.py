"""What a reader may rely on, checked on the rows for which each rule holds."""

import math

import numpy as np

from fuzzy_gbml.search.arrays import lanes
from fuzzy_gbml.search.arrays.lanes import LANES, ZERO
from fuzzy_gbml.search.summed.binning import BinnedRows
from fuzzy_gbml.search.summed.conditions import describe
from fuzzy_gbml.search.summed.penalties import Penalties
from fuzzy_gbml.search.summed.workspace import DROPPED, KEPT, UNPLACED, Workspace
from fuzzy_gbml.utils.jit import inlined, subroutine

# Two rules say nearly the same from this overlap (Jaccard's) or correlation of their rows on.
_MOST_OVERLAP, _MOST_CORRELATION = 0.88, 0.85
# With fewer rows than this, and than this share, there are hardly any for the ELSE to describe.
_FEW_ROWS, _FEW_SHARE = 10, 0.02


@inlined
def evidence(n_holding: float, n_own: float, prior: float) -> float:
    """Return the squared z for a class being commoner among some rows than its prior, or 0.

    It is the lesser by the normal and by the likelihood-ratio test: the first flatters rare
    classes.
    """
    if n_own <= prior * n_holding:
        return 0.0
    n_others = max(n_holding - n_own, 1e-9)
    ratio = n_own * math.log(n_own / n_holding / prior) + n_others * math.log(
        n_others / n_holding / (1 - prior)
    )
    return min((n_own - prior * n_holding) ** 2 / (n_holding * prior * (1 - prior)), 2 * ratio)


@inlined
def hardly_any(n_rows: float, n_all: float) -> bool:
    """Tell whether the ELSE has so few rows that it names the table's commonest class."""
    return n_rows < min(_FEW_ROWS, _FEW_SHARE * n_all)


@subroutine
def _weigh_by_class(rows: BinnedRows, work: Workspace, slot: int, kind: int) -> float:
    """Write each class's weight in a slot's mask into the matrix's last row; return their sum."""
    masks, block_classes, weights, by_class = (
        work.holds[slot],
        rows.block_classes,
        rows.weights,
        work.matrix[-1],
    )
    held, total = lanes.broadcast(ZERO), 0.0
    for block in range(len(masks)):
        held = held + lanes.where(masks[block], lanes.load(weights, kind, block * LANES), 0)
        if block + 1 == len(masks) or block_classes[block + 1] != block_classes[block]:
            by_class[block_classes[block]] = weight = lanes.total(held)
            held, total = lanes.broadcast(ZERO), total + weight
    return total


@subroutine
def mark_untrue(rows: BinnedRows, costs: Penalties, work: Workspace) -> None:
    """Mark the rules that are not true alone. One with no class gets its truest."""
    by_class = work.matrix[-1]
    for slot in range(len(rows.priors), work.state[0].size):
        rule, best = work.rules[slot], 0.0
        rule.n_holding = _weigh_by_class(rows, work, slot, np.int64(1))
        for label in range(len(rows.priors)):
            if rule.status == UNPLACED or label == rule.label:
                strength = evidence(rule.n_holding, by_class[label], rows.priors[label])
                if strength > best:
                    best, rule.label = strength, label
        if best <= costs.least_evidence[rule.label]:
            rule.status = DROPPED
        elif rule.status == UNPLACED:
            rule.status = KEPT
            describe(rows, costs, work, slot, np.bool_(False))


@subroutine
def else_class(rows: BinnedRows, costs: Penalties, work: Workspace) -> int:
    """Return the commonest class of the rows for which no kept rule holds."""
    spare, n_classes = len(work.holds) - 1, len(rows.priors)
    left = work.holds[spare]
    for block in range(len(left)):
        left[block] = 0xFFFFFFFF
    for slot in range(n_classes, work.state[0].size):
        if work.rules[slot].status == KEPT:
            masks = work.holds[slot]
            for block in range(len(left)):
                left[block] &= ~masks[block]
    if hardly_any(_weigh_by_class(rows, work, spare, np.int64(0)), costs.total_weight):
        _weigh_by_class(rows, work, np.int64(0), np.int64(0))  # a base vote holds for all rows
    commonest = 0
    for label in range(n_classes):
        commonest = label if work.matrix[-1, label] > work.matrix[-1, commonest] else commonest
    return commonest


@subroutine
def are_twins(rows: BinnedRows, work: Workspace, slot: int, other: int) -> bool:
    """Tell whether two rules say nearly the same thing."""
    one, two = work.rules[slot], work.rules[other]
    n_all, is_opposed = work.rules[0].n_holding, one.label != two.label
    # Between two classes, a rule also says the opposite of the rows for which it fails.
    n_one, n_two = one.n_holding, n_all - two.n_holding if is_opposed else two.n_holding
    if (is_opposed and len(rows.priors) > 2) or min(n_one, n_two) < 0.7 * max(n_one, n_two):
        return False
    both, weights, flip = lanes.broadcast(ZERO), rows.weights, -np.int64(is_opposed)
    these, those = work.holds[slot], work.holds[other]
    for block in range(len(these)):
        both = both + lanes.where(
            these[block] & (those[block] ^ flip), lanes.load(weights, 1, block * LANES), 0
        )
    n_both = np.float64(lanes.total(both))
    spreads = n_one * (n_all - n_one) * n_two * (n_all - n_two)
    is_correlated = n_both * n_all - n_one * n_two >= _MOST_CORRELATION * math.sqrt(
        max(spreads, 0.0)
    )
    return is_correlated or (not is_opposed and n_both >= _MOST_OVERLAP * (n_one + n_two - n_both))
