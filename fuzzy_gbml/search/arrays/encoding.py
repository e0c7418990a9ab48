"""Rule sets as pymoo's X: a row of term numbers per rule, in which -1 throughout is no rule."""

import numpy as np

from fuzzy_gbml.search.arrays.pool import (
    COLUMN_SHIFT,
    NUMBER_BITS,
    Pool,
    RuleSets,
    append_rule,
    rule_id,
)
from fuzzy_gbml.utils.jit import kernel

NO_RULE = -1
# Where a set decides its rules' classes, a rule's first number also holds 1 + its class, shifted.
CLASS_SHIFT = 43


def encode(pool: Pool, sets: RuleSets, n_columns: int, dtype: type) -> np.ndarray:
    """Return the sets' X. Sets that inherit something also decide their rules' classes."""
    numbers: np.ndarray = np.full((*sets.rules.shape, n_columns), NO_RULE, dtype)
    _write_numbers(pool, sets, sets.inherited.shape[1] > 0, numbers)
    return numbers.reshape(len(numbers), sets.rules.shape[1] * n_columns)


@kernel
def _write_numbers(pool: Pool, sets: RuleSets, with_classes: bool, out: np.ndarray) -> None:
    """Write the sets into `out`, of shape (sets, rules, columns) and full of `NO_RULE`."""
    for member in range(len(sets.sizes)):
        for place in range(sets.sizes[member]):
            rule, numbers = sets.rules[member, place], out[member, place]
            for column in range(len(numbers)):
                numbers[column] = 0
            label = np.int64(pool.classes[rule] + 1) * with_classes
            for i in range(pool.lengths[rule]):
                condition = pool.conditions[rule, i]
                numbers[condition >> COLUMN_SHIFT] = (
                    condition & NUMBER_BITS
                ) | label << CLASS_SHIFT
                label = 0


@kernel
def read_numbers(
    numbers: np.ndarray, most: np.ndarray, draft: np.ndarray, pool: Pool, out: RuleSets
) -> bool:
    """Write the sets that `numbers` holds. Return False for a number past its column's `most`.

    A rule that is too long is left out, as an invalid one is.
    """
    for member in range(len(numbers)):
        size = 0
        for rule in numbers[member]:
            length, label, is_rule = 0, 0, False
            for column in range(len(rule)):
                number = np.int64(rule[column])
                is_rule |= number != NO_RULE
                if number > 0 and most[column]:
                    label, number = (
                        label or number >> CLASS_SHIFT,
                        number & ((1 << CLASS_SHIFT) - 1),
                    )
                    draft[length] = column << COLUMN_SHIFT | number
                    length += number > 0
                if rule[column] < NO_RULE or rule[column] > most[column] > 0:
                    return False
            if is_rule and length <= pool.conditions.shape[1]:
                added = append_rule(pool, draft, length) if label else rule_id(pool, draft, length)
                if label:
                    pool.classes[added] = label - 1
                out.rules[member, size] = added
                size += 1
        out.sizes[member] = size
    return True
