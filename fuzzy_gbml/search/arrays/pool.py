"""The pool of learned rules, and rule sets as lists of ids into it.

Most of a child's rules are inherited, and many mutants were met before, so each is learned once.
"""

from typing import NamedTuple

import numpy as np

from fuzzy_gbml.rules.consequents import INVALID
from fuzzy_gbml.search.arrays.draws import mixed
from fuzzy_gbml.search.arrays.sorting import counting_sort
from fuzzy_gbml.utils.jit import batch_kernel, inlined

# This table of recent rules fits in the cache. A rule that falls out is merely learned again.
_BUCKETS = 2**14


class Pool(NamedTuple):
    """Rules by id. Ids are handed out in order, so the newest are the ones still to learn."""

    terms: np.ndarray  # (capacity, longest rule) a rule's terms, ascending
    lengths: np.ndarray
    classes: np.ndarray
    weights: np.ndarray
    buckets: np.ndarray  # per hash of the terms, the latest rule with it, or -1
    size: np.ndarray  # (1,) so that kernels can change it


class RuleSets(NamedTuple):
    """Set i is ``rules[i, : sizes[i]]``."""

    rules: np.ndarray
    sizes: np.ndarray

    def take(self, which: np.ndarray | slice) -> "RuleSets":
        """Return these sets: a view for a slice, a copy for positions."""
        return RuleSets(self.rules[which], self.sizes[which])

    def in_use(self) -> np.ndarray:
        """Return the mask of the places in `rules` that hold a rule."""
        return np.arange(self.rules.shape[1]) < self.sizes[:, None]


def new_pool(capacity: int, max_rule_length: int) -> Pool:
    """Return an empty pool."""
    return Pool(
        terms=np.empty((capacity, max_rule_length), np.int32),
        lengths=np.empty(capacity, np.int32),
        classes=np.empty(capacity, np.int32),
        weights=np.empty(capacity, np.float32),
        buckets=np.full(_BUCKETS, -1, np.int32),
        size=np.zeros(1, np.int64),
    )


def new_rule_sets(n_sets: int, max_rules: int) -> RuleSets:
    """Return empty rule sets."""
    return RuleSets(np.zeros((n_sets, max_rules), np.int32), np.zeros(n_sets, np.int32))


@batch_kernel
def order_by_size(
    sets: RuleSets, members: np.ndarray, scratch: np.ndarray, out: np.ndarray
) -> None:
    """Write the members, smallest first: loops of a steady length are predicted, and faster."""
    counting_sort(members, sets.sizes, scratch[: sets.rules.shape[1] + 1], out)


def forget_unused(pool: Pool, sets: RuleSets) -> None:
    """Keep only the rules of these sets, and renumber them."""
    in_use = sets.in_use()
    kept, sets.rules[in_use] = np.unique(sets.rules[in_use], return_inverse=True)
    for array in (pool.terms, pool.lengths, pool.classes, pool.weights):
        array[: len(kept)] = array[kept]
    pool.buckets[:], pool.size[0] = -1, len(kept)


@inlined
def rule_id(pool: Pool, terms: np.ndarray, length: int) -> int:
    """Return the id of the rule ``terms[:length]``, adding it if it is new."""
    digest = np.int64(length)
    for i in range(length):
        digest = mixed(digest, np.int64(terms[i]))
    bucket = digest & (_BUCKETS - 1)
    rule = np.int64(pool.buckets[bucket])
    if rule >= 0 and pool.lengths[rule] == length:
        differences = 0
        for i in range(length):
            differences |= pool.terms[rule, i] ^ terms[i]
        if differences == 0:
            return rule
    added = pool.size[0]
    pool.size[0] += 1
    pool.buckets[bucket], pool.lengths[added] = added, length
    for i in range(length):
        pool.terms[added, i] = terms[i]
    return added


@batch_kernel
def drop_invalid(
    pool: Pool,
    sets: RuleSets,
    members: np.ndarray,
    parents: RuleSets,
    parent_of: np.ndarray,
    measures: np.ndarray,
) -> None:
    """Drop the invalid rules of ``sets[members]``, and write their rules and conditions.

    A set left with none becomes a copy of its parent.
    """
    for member in members:
        source, size, n_conditions = sets.rules[member][: sets.sizes[member]], 0, 0
        for _ in range(2):
            for rule in source:
                is_valid = pool.classes[rule] != INVALID
                sets.rules[member, size] = rule
                size += is_valid
                n_conditions += is_valid * pool.lengths[rule]
            if size > 0:
                break
            source = parents.rules[parent_of[member]][: parents.sizes[parent_of[member]]]
        sets.sizes[member], measures[member, 1], measures[member, 2] = size, size, n_conditions
