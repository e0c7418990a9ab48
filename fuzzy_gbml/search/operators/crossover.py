"""Making whole rule sets: the first population, and children by crossover and mutation."""

import numpy as np

from fuzzy_gbml.search.arrays.draws import below, draw_to_front, uniform
from fuzzy_gbml.search.arrays.pool import Pool, RuleSets
from fuzzy_gbml.search.arrays.rows import Rows
from fuzzy_gbml.search.operators.antecedents import (
    Drafting,
    draft_copy,
    draft_from_row,
    finish,
    mutate,
    positions_to_skip,
)
from fuzzy_gbml.utils.jit import batch_kernel, inlined


@batch_kernel
def fill_empty_sets(
    drafting: Drafting,
    rows: Rows,
    pool: Pool,
    sets: RuleSets,
    row_places: np.ndarray,
    n_rules: int,
    summed_hazards: np.ndarray,
) -> None:
    """Give each empty set a rule from each of `n_rules` rows, drawn from `row_places`."""
    for member in range(len(sets.sizes)):
        if sets.sizes[member] == 0:
            draw_to_front(drafting.state, row_places, np.int64(0), len(row_places), n_rules)
            for place in range(n_rules):
                length = draft_from_row(drafting, rows, np.int64(row_places[place]), summed_hazards)
                sets.rules[member, place] = finish(drafting, pool, length)
            sets.sizes[member] = n_rules


@inlined
def _tournament(state: np.ndarray, ranks: np.ndarray, crowding: np.ndarray) -> int:
    first, second = below(state, len(ranks)), below(state, len(ranks))
    is_less_crowded = (ranks[second] == ranks[first]) & (crowding[second] > crowding[first])
    return first + (second - first) * ((ranks[second] < ranks[first]) | is_less_crowded)


@inlined
def _inherit(
    state: np.ndarray, parents: RuleSets, parent: int, n: int, inherited: np.ndarray, size: int
) -> int:
    """Put `n` random rules of the parent after ``inherited[:size]``, and return the new size."""
    available, wanted = np.int64(parents.sizes[parent]), size + n
    for place in range(available):
        inherited[size] = parents.rules[parent, place]
        size += uniform(state) * (available - place) < wanted - size
    return size


@batch_kernel
def breed(
    drafting: Drafting,
    pool: Pool,
    parents: RuleSets,
    ranks: np.ndarray,
    crowding: np.ndarray,
    crossover_probability: float,
    mutation_hazards: np.ndarray,
    inherited: np.ndarray,
    children: RuleSets,
    parent_of: np.ndarray,
) -> None:
    """Write the children, and each one's first parent.

    ``mutation_hazards[s]`` is for a set of s rules; `inherited` is scratch for two sets' rules.
    """
    state, n_columns = drafting.state, len(drafting.draft)
    for child in range(len(children.sizes)):
        mother, father = _tournament(state, ranks, crowding), _tournament(state, ranks, crowding)
        parent_of[child] = mother
        is_crossed = uniform(state) < crossover_probability
        hers, his = np.int64(parents.sizes[mother]), np.int64(parents.sizes[father])
        if is_crossed:
            hers, his = 1 + below(state, hers), 1 + below(state, his)
        n_inherited = _inherit(state, parents, mother, hers, inherited, np.int64(0))
        if is_crossed:
            n_inherited = _inherit(state, parents, father, his, inherited, n_inherited)

        size = min(n_inherited, children.rules.shape[1])
        hazard = mutation_hazards[size]
        column = positions_to_skip(drafting, hazard)
        for place in range(size):
            # Drawing in turn both shuffles the rules and cuts them at random to the maximum.
            drawn = place + below(state, n_inherited - place) * is_crossed
            rule, inherited[drawn] = np.int64(inherited[drawn]), inherited[place]
            if column < n_columns:
                length, column = mutate(drafting, draft_copy(drafting, pool, rule), column, hazard)
                rule = finish(drafting, pool, length)
            else:
                column -= n_columns
            children.rules[child, place] = rule
        children.sizes[child] = size
