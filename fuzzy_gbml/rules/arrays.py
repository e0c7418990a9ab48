"""A rule base and its decisions as the arrays that kernels take."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fuzzy_gbml.data.columns import Columns
from fuzzy_gbml.terms.terms import Terms

ELSE = -1
TILE = 256


class Inference(NamedTuple):
    """A rule base as the kernel takes it."""

    starts: np.ndarray  # rule r's conditions are starts[r] to starts[r + 1]
    columns: np.ndarray  # of each condition
    shapes: np.ndarray  # of each condition
    lookup_starts: np.ndarray  # of each condition; -1 in a numeric column
    lookup: np.ndarray  # memberships of a missing value, of an unseen category, and by code
    consequents: np.ndarray
    weights: np.ndarray
    base_votes: np.ndarray  # each class's score before any rule votes
    else_class: int
    is_summed: bool
    tie_margin: float  # a class must pass the scores before it by this much
    costs: np.ndarray  # of missing each class; empty if they are equal


class Decisions(NamedTuple):
    """What a rule base makes of some rows."""

    predicted: np.ndarray  # (rows,) positions in the classes
    deciders: np.ndarray  # (rows,) the strongest rule of that class, or `ELSE`
    scores: np.ndarray  # (classes, rows) if asked for
    strengths: np.ndarray  # (rules, rows) weight x compatibility, if asked for
    compatibilities: np.ndarray  # (rules, rows) if asked for


def conditions_of(
    terms: Terms, antecedents: Sequence[Sequence[int]], columns: Columns
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the first five fields of `Inference`."""
    used = np.array([term for antecedent in antecedents for term in antecedent], dtype=np.intp)
    lookups, lookup_starts, size = [np.empty(0, np.float32)], np.full(len(used), -1), 0
    for i, position in enumerate(used.tolist()):
        if (categories := columns.categories[terms[position].column]) is not None:
            lookups.append(terms.memberships(position, np.r_[np.nan, -1 : len(categories)]))
            lookup_starts[i], size = size, size + len(lookups[-1])
    starts = np.cumsum([0, *map(len, antecedents)])
    return starts, terms.columns[used], terms.shapes[used], lookup_starts, np.concatenate(lookups)
