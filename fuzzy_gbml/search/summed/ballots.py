"""Rule sets with their own classes and weights, and the arrays that their kernels work in."""

from typing import NamedTuple

import numpy as np

from fuzzy_gbml.search.arrays.lanes import aligned_empty
from fuzzy_gbml.search.arrays.rows import Rows
from fuzzy_gbml.utils.jit import inlined

_MEMBERSHIP_BYTES = 32_000_000


class Ballots(NamedTuple):
    """Set i votes with its first ``sizes[i]`` lines.

    A line is a rule. The first lines, one per class, have no conditions: they are the base votes.
    """

    terms: np.ndarray  # (sets, lines, longest rule) ascending
    lengths: np.ndarray  # (sets, lines)
    classes: np.ndarray  # (sets, lines)
    weights: np.ndarray  # (sets, lines)
    sizes: np.ndarray  # (sets,)
    losses: np.ndarray  # (sets,) summed over the rows, penalties included
    errors: np.ndarray  # (sets,) the weight of the misclassified rows
    n_classes: int


class Desk(NamedTuple):
    """One thread's scratch arrays. After a fit they describe the fitted set."""

    memberships: np.ndarray  # (terms kept, rows)
    kept_terms: np.ndarray  # the term that each line of `memberships` holds
    firing: np.ndarray  # (lines, rows) compatibilities
    expected: np.ndarray  # (lines, rows) those times the probability of the line's class
    probabilities: np.ndarray  # (classes, rows)
    residuals: np.ndarray  # (2, rows) the loss's slope and curvature in one class's votes
    per_row: np.ndarray  # (3, rows)
    inverse: np.ndarray  # (lines, lines) of the loss's Hessian
    per_line: np.ndarray  # (2, lines)
    per_category: np.ndarray  # (a column's terms and its gaps, 3)


def new_desk(rows: Rows, n_classes: int, n_lines: int) -> Desk:
    """Return scratch arrays for sets of up to `n_lines` lines."""
    n_rows = rows.values.shape[1]
    n_kept = max(1, min(len(rows.term_columns), _MEMBERSHIP_BYTES // (4 * n_rows)))
    return Desk(
        memberships=aligned_empty((n_kept, n_rows), np.float32),
        kept_terms=np.full(n_kept, -1),
        firing=aligned_empty((n_lines, n_rows), np.float32),
        expected=aligned_empty((n_lines, n_rows), np.float32),
        probabilities=aligned_empty((n_classes, n_rows), np.float32),
        residuals=aligned_empty((2, n_rows), np.float32),
        per_row=aligned_empty((3, n_rows), np.float32),
        inverse=np.empty((n_lines, n_lines)),
        per_line=np.empty((2, n_lines)),
        per_category=np.empty((np.bincount(rows.term_columns).max(initial=0) + 1, 3), np.float32),
    )


def desk_bytes(n_rows: int, n_classes: int, n_lines: int) -> int:
    """Return an upper estimate of a desk's size."""
    return _MEMBERSHIP_BYTES + 4 * n_rows * (2 * n_lines + n_classes + 7) + 8 * n_lines**2


def new_ballots(base_votes: np.ndarray, n_lines: int, max_rule_length: int) -> Ballots:
    """Return sets with these base votes, of shape (sets, classes), and no rules."""
    n_sets, n_classes = base_votes.shape
    ballots = Ballots(
        terms=np.zeros((n_sets, n_lines, max_rule_length), np.int32),
        lengths=np.zeros((n_sets, n_lines), np.int32),
        classes=np.tile(np.arange(n_lines, dtype=np.int32), (n_sets, 1)),
        weights=np.zeros((n_sets, n_lines)),
        sizes=np.full(n_sets, n_classes, np.int64),
        losses=np.zeros(n_sets),
        errors=np.zeros(n_sets),
        n_classes=n_classes,
    )
    ballots.weights[:, :n_classes] = base_votes
    return ballots


@inlined
def copy_line(sets: Ballots, member: int, source: int, target: int) -> None:
    """Copy one line of a set over another."""
    for i in range(sets.lengths[member, source]):
        sets.terms[member, target, i] = sets.terms[member, source, i]
    sets.lengths[member, target] = sets.lengths[member, source]
    sets.classes[member, target] = sets.classes[member, source]
    sets.weights[member, target] = sets.weights[member, source]


@inlined
def is_repeat(sets: Ballots, opposites: np.ndarray, member: int, line: int, stop: int) -> bool:
    """Tell whether one of the first `stop` lines has the same conditions, or says the same."""
    length, terms = sets.lengths[member, line], sets.terms[member]
    # Between two classes, a vote for one where a term holds is one for the other where it fails.
    has_two_classes = sets.n_classes == 2
    for other in range(stop):
        if sets.lengths[member, other] == length:
            n_equal = 0
            while n_equal < length and terms[line, n_equal] == terms[other, n_equal]:
                n_equal += 1
            if n_equal == length:
                return True
            if length == 1 and has_two_classes and opposites[terms[line, 0]] == terms[other, 0]:
                return True
    return False
