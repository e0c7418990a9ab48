"""Making and changing one rule's conditions.

A rule is drafted as its conditions, ascending; a column with none is a don't care. No operator
visits every column, so wide tables cost no more than narrow ones.
"""

from typing import NamedTuple

import numpy as np

from fuzzy_gbml.search.arrays.draws import below, exponential, uniform
from fuzzy_gbml.search.arrays.pool import COLUMN_SHIFT, Pool, rule_id
from fuzzy_gbml.terms.membership import membership, shape_of
from fuzzy_gbml.utils.jit import inlined

# The hazard of a certain event: no exponential draw from 53 bits is as large.
CERTAIN = 40.0


class Drafting(NamedTuple):
    """What drafting a rule needs."""

    state: np.ndarray  # of the random draws
    draft: np.ndarray  # the conditions of the rule being made
    running_totals: np.ndarray  # scratch for one column's terms
    values: np.ndarray  # (columns, rows) in a `RowOrder`
    term_shapes: np.ndarray
    column_starts: np.ndarray  # see `Terms.column_starts`
    is_categorical: np.ndarray
    mutation_hazards: np.ndarray  # of each position, in a set of so many rules


def hazards_of(probabilities: np.ndarray) -> np.ndarray:
    """Return -log(1 - p): one exponential draw then skips a whole run of failed trials."""
    with np.errstate(divide="ignore"):
        return np.minimum(-np.log1p(-probabilities), CERTAIN)


@inlined
def finish(drafting: Drafting, pool: Pool, length: int) -> int:
    """Return the draft's id, after dropping random conditions past the longest allowed."""
    while length > pool.conditions.shape[1]:
        length -= 1
        for i in range(below(drafting.state, length + 1), length):
            drafting.draft[i] = drafting.draft[i + 1]
    return rule_id(pool, drafting.draft, length)


@inlined
def draft_from_row(drafting: Drafting, row: int, summed_hazards: np.ndarray) -> int:
    """Draft a rule that covers the row, and return its length.

    `summed_hazards` is the running sum of `hazards_of` the columns' keep probabilities.
    """
    length, column, reached = 0, 0, 0.0
    while True:
        reached += exponential(drafting.state)
        if reached >= summed_hazards[-1]:
            return length
        width = len(summed_hazards) - column
        while width > 1:  # a binary search with no branch to mispredict
            column += (width >> 1) * (summed_hazards[column + (width >> 1) - 1] <= reached)
            width -= width >> 1
        number = _draw_term(drafting, row, column)
        if number:
            drafting.draft[length] = column << COLUMN_SHIFT | number
            length += 1
        reached = summed_hazards[column]


@inlined
def _draw_term(drafting: Drafting, row: int, column: int) -> int:
    """Draw a term's number in proportion to the row's memberships; 0 if it has none."""
    first, stop = drafting.column_starts[column], drafting.column_starts[column + 1]
    value = drafting.values[column, row]
    if drafting.is_categorical[column] and first < stop and value == value:
        return 1 + int(value)
    totals, total = drafting.running_totals[: stop - first], 0.0
    shapes = drafting.term_shapes[first:stop]
    for i in range(len(totals)):
        total += membership(value, shape_of(shapes, i))
        totals[i] = total
    target, number = uniform(drafting.state) * total, 1
    for i in range(len(totals)):
        number += totals[i] <= target
    return number if number <= len(totals) else 0


@inlined
def draft_crossover(drafting: Drafting, pool: Pool, mother: int, father: int) -> int:
    """Draft a rule that takes each column from either parent, and return its length."""
    past_end = len(drafting.draft)
    length, i, j = 0, 0, 0
    while i < pool.lengths[mother] or j < pool.lengths[father]:
        hers = pool.conditions[mother, i] >> COLUMN_SHIFT if i < pool.lengths[mother] else past_end
        his = pool.conditions[father, j] >> COLUMN_SHIFT if j < pool.lengths[father] else past_end
        from_mother = uniform(drafting.state) < 0.5
        if hers <= his if from_mother else his <= hers:
            drafting.draft[length] = (
                pool.conditions[mother, i] if from_mother else pool.conditions[father, j]
            )
            length += 1
        i += hers <= his
        j += his <= hers
    return length


@inlined
def draft_copy(drafting: Drafting, pool: Pool, rule: int) -> int:
    """Draft a copy of the rule, and return its length."""
    length = np.int64(pool.lengths[rule])
    for i in range(length):
        drafting.draft[i] = pool.conditions[rule, i]
    return length


@inlined
def positions_to_skip(drafting: Drafting, hazard: float) -> int:
    """Draw how many positions stay as they are before the next one mutates."""
    return int(exponential(drafting.state) / hazard)


@inlined
def mutate(drafting: Drafting, length: int, column: int, hazard: float) -> tuple[int, int]:
    """Mutate the draft at `column`, and at each later one with the probability of `hazard`.

    Returns the new length, and the column of the following rule that is next to mutate.
    """
    draft, n_columns = drafting.draft, len(drafting.is_categorical)
    while column < n_columns:
        n_terms = drafting.column_starts[column + 1] - drafting.column_starts[column]
        first, stop = column << COLUMN_SHIFT, (column + 1) << COLUMN_SHIFT
        column += 1 + positions_to_skip(drafting, hazard)
        if n_terms == 0:
            continue
        place = 0
        while place < length and draft[place] < first:
            place += 1
        condition = first + 1 + below(drafting.state, n_terms)
        if place == length or draft[place] >= stop:
            for i in range(length, place, -1):
                draft[i] = draft[i - 1]
            draft[place] = condition
            length += 1
        elif draft[place] != condition:
            draft[place] = condition
        else:  # drawing the present term stands for the one other value, don't care
            length -= 1
            for i in range(place, length):
                draft[i] = draft[i + 1]
    return length, column - n_columns
