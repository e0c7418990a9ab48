"""The Michigan step under summed votes: rules are reshaped, and new ones aimed at what is missed.

Every move starts from a stem, which is nothing but a class, or one of the set's rules, or such a
rule less a condition. It then gets the condition that lowers the loss most. Or the set
borrows: it takes the best of some rules of the other sets in its batch.
"""

import numpy as np

from fuzzy_gbml.search.arrays.draws import below, uniform
from fuzzy_gbml.search.arrays.lanes import LANES
from fuzzy_gbml.search.arrays.pool import COLUMN_SHIFT, Pool, RuleSets
from fuzzy_gbml.search.arrays.reference import reference
from fuzzy_gbml.search.summed.binning import BinnedRows
from fuzzy_gbml.search.summed.codes import FITTED, GAP_SHIFT, LISTED, MEAN, SET, packed
from fuzzy_gbml.search.summed.conditions import add_condition, describe, remove_condition
from fuzzy_gbml.search.summed.fitting import fit
from fuzzy_gbml.search.summed.gathering import gather
from fuzzy_gbml.search.summed.penalties import Penalties
from fuzzy_gbml.search.summed.pooled import borrow, load, store
from fuzzy_gbml.search.summed.screening import best_condition
from fuzzy_gbml.search.summed.votes import score_rows
from fuzzy_gbml.search.summed.workspace import CANDIDATE, KEPT, Workspace
from fuzzy_gbml.utils.jit import batch_kernel, inlined, subroutine

_TRIES = 200
# About so many rows screen the columns, and so many then move a condition's breakpoints.
_SCREENING_ROWS, _TUNING_ROWS = 3000.0, 8000.0
# The odds of the moves, as running sums. A step reshapes rules, adds some, removes some, or does
# the first two. Reshaping tunes a condition, swaps it, adds one, or drops one.
_RESHAPE, _ADD, _REMOVE = 0.35, 0.8, 0.88
_TUNE, _SWAP, _NARROW = 0.55, 0.7, 0.9
# A new rule starts from a row's condition, from nothing, or from one of the set's rules.
_SEEDED, _BARE = 0.1, 0.5
_RELABEL = 0.3
_BORROW, _MOST_TAKEN = 0.4, 4  # this share of the steps borrow up to so many rules instead
_SMALL_SET = 20
_RULES_PER_CHANGE = 4  # a larger set takes more changes in one step


@subroutine
def _extend_stem(
    rows: BinnedRows, costs: Penalties, work: Workspace, replaced: int, start: int
) -> bool:
    """Give the stem its best condition, from the condition `start` or from some random columns."""
    stem = work.rules[-1]
    stem.status = CANDIDATE
    describe(rows, costs, work, len(work.rules) - 1, np.bool_(False))
    gather(rows, costs, work, replaced, _TUNING_ROWS if start else _SCREENING_ROWS)
    condition = best_condition(rows, costs, work, start)
    if condition:
        add_condition(stem, condition)
    return condition != 0


@subroutine
def _reshape(
    rows: BinnedRows, costs: Penalties, work: Workspace, slot: int, only_tunes: bool
) -> None:
    """Move one of a rule's conditions, swap it for another, add one, or drop one."""
    rules, aim, move = work.rules, work.aim[0], 0.0 if only_tunes else uniform(work.random)
    rules[-1] = rules[slot]
    stem, start = rules[-1], 0
    if not (_SWAP <= move < _NARROW and stem.length < costs.rule_length):
        start = remove_condition(stem, below(work.random, stem.length))
    if move < _NARROW or stem.length == 0:
        aim.is_centred, aim.needs_truth = stem.length == 0, True
        is_tuned = not _TUNE <= move < _NARROW
        if not _extend_stem(rows, costs, work, slot, start if is_tuned else 0):
            return
        stem.weight = min(aim.weight, 2 * stem.weight + 2)
        if aim.is_centred and stem.weight == aim.weight:
            rules[stem.label].weight += aim.offset
    stem.status = KEPT
    # Of twins, the later stays.
    rules[slot] = stem
    describe(rows, costs, work, slot, np.bool_(True))


@inlined
def _missed_row(rows: BinnedRows, work: Workspace) -> int:
    """Draw a row, the likelier the lower its own class's probability is."""
    best, most = 0, -1.0
    for _ in range(_TRIES):
        row = below(work.random, rows.weights.shape[1])
        need = rows.weights[0, row] * (
            1 - work.probabilities[rows.block_classes[row // LANES], row]
        )
        need /= uniform(work.random) + 1e-12
        if need > most:
            best, most = row, need
    return best


@inlined
def _condition_met_by(rows: BinnedRows, work: Workspace, row: int) -> int:
    """Return a condition on a random column: the row's category, or its half of the values."""
    column, n = rows.searched[below(work.random, len(rows.searched))], rows.knots.shape[1] - 1
    about, place = rows.columns[column], np.int64(rows.bins[column, row])
    if about.kind == LISTED:
        return column << COLUMN_SHIFT | 1 + below(work.random, about.n_terms)
    half = n // 2
    payload = (
        1 << place >> 1
        if about.kind == SET
        else packed(half, half, n, n, n)
        if place > half
        else packed(0, 0, half, half, n)
    )
    return column << COLUMN_SHIFT | FITTED | MEAN << GAP_SHIFT | payload


@subroutine
def _propose(rows: BinnedRows, costs: Penalties, work: Workspace, n_fitted: int) -> None:
    """Grow a random stem, and add each of its stages to the candidates."""
    rules, aim, state, n_classes = work.rules, work.aim[0], work.state[0], len(rows.priors)
    row, kind, seed = _missed_row(rows, work), uniform(work.random), 0
    label = np.int64(rows.block_classes[row // LANES])
    is_bare = kind < _BARE or n_fitted == n_classes
    rules[-1] = rules[label if is_bare else n_classes + below(work.random, n_fitted - n_classes)]
    stem = rules[-1]
    stem.weight, aim.is_centred = 0.0, True
    if kind < _SEEDED and costs.rule_length > 1:
        # Some conditions, as those of an exclusive or, gain nothing alone.
        seed, aim.is_centred = _condition_met_by(rows, work, row), False
        add_condition(stem, seed)
    elif stem.length:
        if stem.length == costs.rule_length or below(work.random, 2):
            remove_condition(stem, below(work.random, stem.length))
            aim.is_centred = stem.length == 0
        if uniform(work.random) < _RELABEL:
            stem.label = label
            aim.is_centred = aim.is_centred and (n_classes == 2 or stem.length == 0)
    while stem.length < costs.rule_length and state.size < len(rules) - 1:
        goes_on = below(work.random, 2) == 1 and stem.length + 1 < costs.rule_length
        aim.needs_truth = not goes_on
        if not _extend_stem(rows, costs, work, np.int64(0), np.int64(0)):
            return
        rules[state.size] = stem
        describe(rows, costs, work, state.size, np.bool_(True))
        state.size += rules[state.size].status == CANDIDATE
        if not goes_on:
            return
        aim.is_centred = False


@subroutine
def _step(
    rows: BinnedRows,
    costs: Penalties,
    work: Workspace,
    pool: Pool,
    mates: RuleSets,
    only_tunes: bool,
) -> tuple[int, int]:
    """Change the set, and return how many candidates it should take and how many rules drop."""
    n_fitted, n_classes = work.state[0].size, len(rows.priors)
    may_borrow = not only_tunes and uniform(work.random) < _BORROW
    if may_borrow and borrow(rows, costs, work, pool, mates):
        n_taken = 1 + below(work.random, np.int64(_MOST_TAKEN))
        return n_taken, below(work.random, n_taken + 2)
    n_rules, kind = n_fitted - n_classes, uniform(work.random)
    # A small set needs large steps to leave a local best. A large one needs small steps too, as
    # among many changes one nearly always spoils the rest.
    scale = max(n_rules, n_classes)
    most = 1 + int(max(scale * uniform(work.random), min(scale, _SMALL_SET)) / _RULES_PER_CHANGE)
    if n_rules and not only_tunes and _ADD <= kind < _REMOVE:
        return 0, 1 + below(work.random, most)
    score_rows(rows, costs, work, np.bool_(False))  # the other moves aim at what the set misses
    if n_rules and (only_tunes or not _RESHAPE <= kind < _ADD):
        n_changed = n_rules if only_tunes else min(1 + below(work.random, most + 1), n_rules)
        offset = below(work.random, n_rules)
        for i in range(n_changed):
            low, high = i * n_rules // n_changed, (i + 1) * n_rules // n_changed
            slot = n_classes + (offset + low + below(work.random, high - low)) % n_rules
            _reshape(rows, costs, work, slot, only_tunes or (i > 0 and below(work.random, 2) == 1))
        if only_tunes or kind < _RESHAPE:
            return 0, 0
    n_new = 1 + below(work.random, most)
    for _ in range(2 * n_new + 3):  # a candidate is cheap beside the fit that follows
        _propose(rows, costs, work, n_fitted)
    return n_new, below(work.random, n_new + 1) * below(work.random, 2)


@batch_kernel
def fit_sets(
    workspace: Workspace,
    first: int,
    stop: int,
    binned: BinnedRows,
    penalties: Penalties,
    pool: Pool,
    sets: RuleSets,
    mates: RuleSets,
    first_id: int,
    seeds: np.ndarray,
    only_tunes: bool,
) -> None:
    """Fit sets `first` to `stop`, each with a Michigan step if there are `seeds`.

    Set i's rules go into the pool from ``first_id + i * max_rules`` on. `mates` is a copy of the
    sets, so that what one borrows does not depend on which were fitted before it.
    """
    rows, costs, work = reference(binned), reference(penalties), reference(workspace)
    takes_step = len(seeds) > 0 and len(binned.searched) > 0
    for member in range(first, stop):
        is_fitted = load(rows, costs, work, pool, sets, member)
        if not is_fitted:
            fit(rows, costs, work, np.int64(0), np.int64(0))
        if takes_step:
            work.random[0] = seeds[member]
            n_wanted, n_unwanted = _step(rows, costs, work, pool, mates, only_tunes)
            fit(rows, costs, work, n_wanted, n_unwanted)
        elif is_fitted:
            continue
        store(work, pool, sets, member, first_id + member * costs.max_rules)
