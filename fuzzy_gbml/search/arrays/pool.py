"""The pool of rules, and rule sets as lists of ids into it.

Most of a child's rules are inherited, and many mutants were met before, so each is learned once.
"""

from typing import NamedTuple

import numpy as np

from fuzzy_gbml.rules.consequents import INVALID
from fuzzy_gbml.search.arrays.draws import mixed
from fuzzy_gbml.utils.jit import inlined

# A condition is one integer: its column, shifted by this, plus its term number in that column.
COLUMN_SHIFT = 44
NUMBER_BITS = (1 << COLUMN_SHIFT) - 1
# This table of recent rules fits in the cache. A rule that falls out is merely learned again.
_BUCKETS = 2**14


class Pool(NamedTuple):
    """Rules by id. Ids are handed out in order, so the newest are the ones still to learn."""

    conditions: np.ndarray  # (capacity, longest rule) ascending
    lengths: np.ndarray
    classes: np.ndarray  # `INVALID` also until it is learned
    weights: np.ndarray
    buckets: np.ndarray  # per hash of the conditions, the latest rule with it, or -1
    size: np.ndarray  # (1,) so that kernels can change it


class RuleSets(NamedTuple):
    """Set i is ``rules[i, : sizes[i]]``."""

    rules: np.ndarray
    sizes: np.ndarray
    inherited: np.ndarray  # (sets, any) a scorer's own numbers, which pass from parent to child

    def take(self, which: np.ndarray | slice) -> RuleSets:
        """Return these sets: a view for a slice, a copy for positions."""
        return RuleSets(self.rules[which], self.sizes[which], self.inherited[which])

    def put(self, where: np.ndarray | slice, sets: RuleSets) -> None:
        """Copy other sets over some of these."""
        self.rules[where], self.sizes[where], self.inherited[where] = sets

    def in_use(self) -> np.ndarray:
        """Return the mask of the places in `rules` that hold a rule."""
        return np.arange(self.rules.shape[1]) < self.sizes[:, None]


def new_pool(capacity: int, max_rule_length: int) -> Pool:
    """Return an empty pool."""
    return Pool(
        conditions=np.empty((capacity, max_rule_length), np.int64),
        lengths=np.zeros(capacity, np.int32),
        classes=np.zeros(capacity, np.int32),
        weights=np.zeros(capacity, np.float32),
        buckets=np.full(_BUCKETS, -1, np.int32),
        size=np.zeros(1, np.int64),
    )


def new_rule_sets(n_sets: int, max_rules: int, n_inherited: int = 0) -> RuleSets:
    """Return empty rule sets."""
    rules, sizes = np.zeros((n_sets, max_rules), np.int32), np.zeros(n_sets, np.int32)
    return RuleSets(rules, sizes, np.full((n_sets, n_inherited), np.nan))


def keep_only(sets: RuleSets, old: Pool, new: Pool) -> None:
    """Make `new`, which may be `old`, hold just the rules of these sets, and renumber them."""
    in_use = sets.in_use()
    kept, sets.rules[in_use] = np.unique(sets.rules[in_use], return_inverse=True)
    for source, target in zip(old[:4], new[:4], strict=True):
        target[: len(kept)] = source[kept]
    new.buckets[:], new.size[0] = -1, len(kept)


@inlined
def append_rule(pool: Pool, conditions: np.ndarray, length: int) -> int:
    """Add the rule ``conditions[:length]``, not yet learned, and return its id."""
    added = pool.size[0]
    pool.size[0] += 1
    pool.lengths[added], pool.classes[added], pool.weights[added] = length, INVALID, 0
    for i in range(length):
        pool.conditions[added, i] = conditions[i]
    return added


@inlined
def rule_id(pool: Pool, conditions: np.ndarray, length: int) -> int:
    """Return the id of the rule ``conditions[:length]``, adding it if it is new."""
    digest = np.int64(length)
    for i in range(length):
        digest = mixed(digest, conditions[i])
    bucket = digest & (_BUCKETS - 1)
    rule = np.int64(pool.buckets[bucket])
    if rule >= 0 and pool.lengths[rule] == length:
        differences = 0
        for i in range(length):
            differences |= pool.conditions[rule, i] ^ conditions[i]
        if differences == 0:
            return rule
    pool.buckets[bucket] = added = append_rule(pool, conditions, length)
    return added
