"""The Michigan step: replacing the least useful rules inside one set."""

import numpy as np

from fuzzy_gbml.search.arrays import lanes
from fuzzy_gbml.search.arrays.draws import below, uniform
from fuzzy_gbml.search.arrays.lanes import keep_loops_plain
from fuzzy_gbml.search.arrays.pool import Pool, RuleSets
from fuzzy_gbml.search.operators.antecedents import (
    Drafting,
    draft_copy,
    draft_crossover,
    draft_from_row,
    finish,
    mutate,
    positions_to_skip,
)
from fuzzy_gbml.utils.jit import batch_kernel, inlined

# One rule in this many is replaced, rounding up.
RULES_PER_REPLACEMENT = 5
_REPLACED = np.iinfo(np.int64).max


@inlined
def _tournament(state: np.ndarray, fitness: np.ndarray, size: int) -> int:
    first, second = below(state, size), below(state, size)
    return first + (second - first) * (fitness[second] > fitness[first])


@inlined
def _take_missed_row(masks: np.ndarray, rank: int) -> int:
    """Return the row with `rank` missed rows before it, and clear its bit."""
    block = 0
    while lanes.count(masks[block]) <= rank:
        rank -= lanes.count(masks[block])
        block += 1
    later = np.int64(masks[block])
    for _ in range(rank):
        later &= later - 1
    bit = later & -later
    masks[block] ^= bit
    return block * lanes.LANES + lanes.count(bit - 1)


@batch_kernel
def replace_least_fit(
    drafting: Drafting,
    pool: Pool,
    sets: RuleSets,
    members: np.ndarray,
    missed: np.ndarray,
    tally: np.ndarray,
    crossover_probability: float,
    summed_hazards: np.ndarray,
    new_rules: np.ndarray,
) -> None:
    """Run one Michigan iteration on each of ``sets[members]``.

    It uses up `missed` and `tally`, which come from `classify`; `new_rules` is scratch.
    """
    keep_loops_plain()
    state, mutation_hazard = drafting.state, drafting.mutation_hazards[1]
    for i in members:
        rules, size = sets.rules[i], np.int64(sets.sizes[i])
        fitness = tally[i]
        n_new = (size + RULES_PER_REPLACEMENT - 1) // RULES_PER_REPLACEMENT
        n_missed = 0
        for block in range(missed.shape[1]):
            n_missed += lanes.count(missed[i, block])
        n_from_rows = min((n_new + below(state, np.int64(2))) // 2, n_missed)

        for new in range(n_new):
            if new < n_from_rows:
                row = _take_missed_row(missed[i], below(state, n_missed - new))
                length = draft_from_row(drafting, row, summed_hazards)
            else:
                mother = np.int64(rules[_tournament(state, fitness, size)])
                father = np.int64(rules[_tournament(state, fitness, size)])
                if uniform(state) < crossover_probability:
                    length = draft_crossover(drafting, pool, mother, father)
                else:
                    length = draft_copy(drafting, pool, mother)
                column = positions_to_skip(drafting, mutation_hazard)
                length, _ = mutate(drafting, length, column, mutation_hazard)
            new_rules[new] = finish(drafting, pool, length)

        for new in range(n_new):
            least_fit = 0
            for place in range(1, size):
                least_fit += (place - least_fit) * (fitness[place] <= fitness[least_fit])
            rules[least_fit], fitness[least_fit] = new_rules[new], _REPLACED
