"""The pool of distinct rules, and rule sets as lists of ids into it.

Most of a child's rules are inherited, and many mutants were met before, so each is learned once.
"""

from typing import NamedTuple

import numpy as np

from fuzzy_gbml.compiling import lean_kernel, subroutine
from fuzzy_gbml.consequents import INVALID
from fuzzy_gbml.search.draws import mixed

_FREE = -1


class Pool(NamedTuple):
    """Distinct rules. Ids are handed out in order, so the newest are the ones still to learn."""

    terms: np.ndarray  # (capacity, longest rule) a rule's terms, ascending
    lengths: np.ndarray
    classes: np.ndarray
    weights: np.ndarray
    buckets: np.ndarray  # a hash table of ids, by terms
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
        buckets=np.full(2 << capacity.bit_length(), _FREE, np.int32),
        size=np.zeros(1, np.int64),
    )


def new_rule_sets(n_sets: int, max_rules: int) -> RuleSets:
    """Return empty rule sets."""
    return RuleSets(np.zeros((n_sets, max_rules), np.int32), np.zeros(n_sets, np.int32))


def forget_unused(pool: Pool, sets: RuleSets) -> None:
    """Keep only the rules of these sets, and renumber them."""
    in_use = sets.in_use()
    kept, sets.rules[in_use] = np.unique(sets.rules[in_use], return_inverse=True)
    pool.classes[: len(kept)], pool.weights[: len(kept)] = pool.classes[kept], pool.weights[kept]
    pool.buckets[:], pool.size[0] = _FREE, 0
    add_rules(pool, pool.terms[kept], pool.lengths[kept], np.empty(len(kept), np.int32))


@subroutine
def rule_id(pool: Pool, terms: np.ndarray, length: int) -> int:
    """Return the id of the rule ``terms[:length]``, adding it if it is new."""
    digest = np.int64(length)
    for i in range(length):
        digest = mixed(digest, np.int64(terms[i]))
    while True:
        digest &= len(pool.buckets) - 1
        rule = pool.buckets[digest]
        if rule == _FREE:
            break
        if pool.lengths[rule] == length:
            differences = 0
            for i in range(length):
                differences |= pool.terms[rule, i] ^ terms[i]
            if differences == 0:
                return rule
        digest += 1
    added = pool.size[0]
    pool.size[0] += 1
    pool.buckets[digest], pool.lengths[added] = added, length
    for i in range(length):
        pool.terms[added, i] = terms[i]
    return added


@lean_kernel
def add_rules(pool: Pool, terms: np.ndarray, lengths: np.ndarray, ids: np.ndarray) -> None:
    """Write the id of each rule ``terms[i, : lengths[i]]``."""
    for i in range(len(lengths)):
        ids[i] = rule_id(pool, terms[i], np.int64(lengths[i]))


@lean_kernel
def drop_invalid(
    pool: Pool, sets: RuleSets, parents: RuleSets, parent_of: np.ndarray, measures: np.ndarray
) -> None:
    """Drop each set's invalid rules, and write its rules and conditions into `measures`.

    A set left with none becomes a copy of its parent.
    """
    for member in range(len(sets.sizes)):
        size = 0
        for place in range(sets.sizes[member]):
            rule = sets.rules[member, place]
            sets.rules[member, size] = rule
            size += pool.classes[rule] != INVALID
        sets.sizes[member] = size
        if size == 0:
            parent = parent_of[member]
            size = sets.sizes[member] = parents.sizes[parent]
            for place in range(size):
                sets.rules[member, place] = parents.rules[parent, place]
        n_conditions = 0
        for place in range(size):
            n_conditions += pool.lengths[sets.rules[member, place]]
        measures[member, 1], measures[member, 2] = size, n_conditions
