"""Kernels that tidy and size up a batch of sets."""

import numpy as np

from fuzzy_gbml.rules.consequents import INVALID
from fuzzy_gbml.search.arrays.lanes import keep_loops_plain
from fuzzy_gbml.search.arrays.pool import Pool, RuleSets
from fuzzy_gbml.search.arrays.sorting import counting_sort
from fuzzy_gbml.search.scoring import CONDITIONS, ERROR, LOSS, RULES
from fuzzy_gbml.utils.jit import batch_kernel


@batch_kernel
def drop_invalid(
    pool: Pool, sets: RuleSets, parents: RuleSets, parent_of: np.ndarray, most: int
) -> None:
    """Drop the invalid rules, and those past the `most` conditions of a set.

    A set left with none becomes a copy of its parent.
    """
    keep_loops_plain()
    for member in range(len(sets.sizes)):
        source, size, n_conditions = sets.rules[member][: sets.sizes[member]], 0, 0
        for _ in range(2):
            for rule in source:
                is_kept = (pool.classes[rule] != INVALID) & (
                    n_conditions + pool.lengths[rule] <= most
                )
                sets.rules[member, size] = rule
                size += is_kept
                n_conditions += is_kept * pool.lengths[rule]
            if size > 0:
                break
            source = parents.rules[parent_of[member]][: parents.sizes[parent_of[member]]]
        sets.sizes[member] = size


@batch_kernel
def order_by_size(
    pool: Pool, sets: RuleSets, starts: np.ndarray, members: np.ndarray, measures: np.ndarray
) -> None:
    """Write the sets' sizes, and into ``members[0]`` their positions, smallest first.

    Loops of a steady length are predicted, and faster.
    """
    keep_loops_plain()
    for member in range(len(sets.sizes)):
        n_conditions = 0
        for rule in sets.rules[member][: sets.sizes[member]]:
            n_conditions += pool.lengths[rule]
        members[1, member] = member
        measures[member, RULES], measures[member, CONDITIONS] = sets.sizes[member], n_conditions
    counting_sort(members[1], sets.sizes, starts, members[0])


@batch_kernel
def write_errors(missed: np.ndarray, total_weight: int, measures: np.ndarray) -> None:
    """Write the share of the weight that each set misses, which is also its loss."""
    for member in range(len(missed)):
        measures[member, LOSS] = measures[member, ERROR] = missed[member, 0] / total_weight
