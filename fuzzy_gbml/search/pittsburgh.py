"""Making whole rule sets: the first population, and children by crossover and mutation."""

import numpy as np

from fuzzy_gbml.compiling import inlined, lean_kernel
from fuzzy_gbml.search.antecedents import (
    Drafting,
    draft_copy,
    draft_from_row,
    finish,
    mutate,
    positions_to_skip,
)
from fuzzy_gbml.search.draws import below, draw_to_front, uniform
from fuzzy_gbml.search.pool import Pool, RuleSets
from fuzzy_gbml.search.rows import Rows


@lean_kernel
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
    return second if (ranks[second] < ranks[first]) | is_less_crowded else first


@inlined
def _append_rules(parents: RuleSets, parent: int, inherited: np.ndarray, size: int) -> int:
    """Copy the parent's rules to ``inherited[size:]``, and return their number."""
    for place in range(parents.sizes[parent]):
        inherited[size + place] = parents.rules[parent, place]
    return np.int64(parents.sizes[parent])


@lean_kernel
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
        size = np.int64(0)
        if uniform(state) < crossover_probability:
            for parent in (mother, father):
                available = _append_rules(parents, parent, inherited, size)
                taken = 1 + below(state, available)
                draw_to_front(state, inherited, size, size + available, taken)
                size += taken
            kept = min(size, children.rules.shape[1])
            draw_to_front(state, inherited, np.int64(0), size, kept)
            size = kept
        else:
            size = _append_rules(parents, mother, inherited, size)

        hazard = mutation_hazards[size]
        column = positions_to_skip(drafting, hazard)
        for place in range(size):
            rule = np.int64(inherited[place])
            if column < n_columns:
                length, column = mutate(drafting, draft_copy(drafting, pool, rule), column, hazard)
                rule = finish(drafting, pool, length)
            else:
                column -= n_columns
            children.rules[child, place] = rule
        children.sizes[child] = size
