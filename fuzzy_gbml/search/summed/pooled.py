"""Moving rules between the pool and a workspace."""

from typing import Any

import numpy as np

from fuzzy_gbml.search.arrays.draws import below
from fuzzy_gbml.search.arrays.pool import COLUMN_SHIFT, Pool, RuleSets
from fuzzy_gbml.search.summed.binning import BinnedRows
from fuzzy_gbml.search.summed.conditions import describe
from fuzzy_gbml.search.summed.fitting import compact
from fuzzy_gbml.search.summed.penalties import Penalties
from fuzzy_gbml.search.summed.workspace import CANDIDATE, DROPPED, KEPT, UNPLACED, Workspace
from fuzzy_gbml.utils.jit import inlined, subroutine

# What a set inherits: after its base votes, its loss, its error, and a checksum of its rules.
LOSS, ERROR, CHECKSUM = -3, -2, -1
_MOST_BORROWED, _DRAWS = 16, 60


@inlined
def _read(pool: Pool, pooled: int, rule: Any) -> None:
    rule.length, rule.label = pool.lengths[pooled], pool.classes[pooled]
    rule.weight = pool.weights[pooled]
    for i in range(rule.length):
        rule.conditions[i] = pool.conditions[pooled, i]


@subroutine
def _repeats(work: Workspace, slot: int, shift: int) -> bool:
    """Tell whether an earlier rule has this one's class and, past `shift` bits, its conditions."""
    rule = work.rules[slot]
    for earlier in range(slot):
        other = work.rules[earlier]
        is_same = other.label == rule.label and other.length == rule.length
        for i in range(rule.length * is_same):
            is_same &= other.conditions[i] >> shift == rule.conditions[i] >> shift
        if is_same:
            return True
    return False


@subroutine
def load(
    rows: BinnedRows, costs: Penalties, work: Workspace, pool: Pool, sets: RuleSets, member: int
) -> bool:
    """Put a set in the workspace, and tell whether it is as it was when it was last fitted."""
    inherited, n_classes, checksum = sets.inherited[member], len(rows.priors), 0.0
    work.state[0].size = size = n_classes + sets.sizes[member]
    for slot in range(size):
        rule = work.rules[slot]
        rule.length, rule.label, rule.status, rule.n_holding = 0, slot, KEPT, costs.total_evidence
        if slot < n_classes:
            rule.weight = (
                inherited[slot] if inherited[slot] == inherited[slot] else np.log(rows.priors[slot])
            )
        else:
            _read(pool, sets.rules[member, slot - n_classes], rule)
            checksum += (rule.weight + 1) * slot
            if not 0 <= rule.label < n_classes:
                rule.label, rule.weight, rule.status = 0, 0.0, UNPLACED
            # Crossover often brings a rule twice.
            if rule.length == 0 or _repeats(work, slot, np.int64(0)):
                rule.status = DROPPED
        describe(rows, costs, work, slot, np.bool_(True))
    compact(work)
    return checksum == inherited[CHECKSUM]


@subroutine
def borrow(rows: BinnedRows, costs: Penalties, work: Workspace, pool: Pool, mates: RuleSets) -> int:
    """Make candidates of other sets' rules on new columns or classes, and return how many."""
    state, n_classes = work.state[0], len(rows.priors)
    first, stop = state.size, min(state.size + _MOST_BORROWED, len(work.rules) - 1)
    for _ in range(_DRAWS):
        mate = below(work.random, len(mates.sizes))
        n_rules, rule = np.int64(mates.sizes[mate]), work.rules[state.size]
        # A far larger set's rules are too special.
        if state.size < stop and 0 < n_rules <= 2 * (first - n_classes) + 4:
            _read(pool, mates.rules[mate, below(work.random, n_rules)], rule)
            rule.weight, rule.status = 0.0, CANDIDATE
            is_placed = 0 <= rule.label < n_classes
            if is_placed and not _repeats(work, state.size, np.int64(COLUMN_SHIFT)):
                describe(rows, costs, work, state.size, np.bool_(False))
                state.size += rule.status == CANDIDATE
    return state.size - first


@subroutine
def store(work: Workspace, pool: Pool, sets: RuleSets, member: int, first_id: int) -> None:
    """Write the fitted set back, with its rules in the pool from `first_id` on."""
    rules, inherited, state = work.rules, sets.inherited[member], work.state[0]
    n_classes, checksum = len(work.probabilities), 0.0
    for slot in range(state.size):
        rule = rules[slot]
        if slot < n_classes:
            inherited[slot] = rule.weight
            continue
        sets.rules[member, slot - n_classes] = pooled = first_id + slot - n_classes
        pool.lengths[pooled], pool.classes[pooled], pool.weights[pooled] = (
            rule.length,
            rule.label,
            rule.weight,
        )
        checksum += (np.float64(pool.weights[pooled]) + 1) * slot
        for i in range(rule.length):
            pool.conditions[pooled, i] = rule.conditions[i]
    sets.sizes[member] = state.size - n_classes
    inherited[LOSS], inherited[ERROR], inherited[CHECKSUM] = state.loss, state.error, checksum
