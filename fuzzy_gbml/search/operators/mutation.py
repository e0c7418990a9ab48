"""Mutation: now and then a rule's position takes another term, or don't care."""

import math
from typing import Any

import numpy as np
from pymoo.core.mutation import Mutation

from fuzzy_gbml.choices import checked
from fuzzy_gbml.search.arrays.draws import uniform
from fuzzy_gbml.search.arrays.pool import Pool, RuleSets
from fuzzy_gbml.search.operators.antecedents import (
    CERTAIN,
    Drafting,
    draft_copy,
    finish,
    mutate,
    positions_to_skip,
)
from fuzzy_gbml.search.scoring import Scoring
from fuzzy_gbml.utils.jit import batch_kernel


class RuleMutation(Mutation):
    """Give each of the n positions of a set's s rules another value, with probability 1 / (n s).

    Parameters
    ----------
    prob : float, default=1.0
        The share of the sets that are exposed to that.
    """

    def __init__(self, prob: float = 1.0) -> None:
        super().__init__(prob=1.0)
        self.probability = checked("mutation_probability", prob)

    def mutate(self, scoring: Scoring, sets: RuleSets) -> None:
        """Change the sets in place."""
        mutate_sets(scoring.drafting, scoring.pool, sets, self.probability)

    def _do(
        self, problem: Any, X: np.ndarray, *_: Any, random_state: Any = None, **__: Any
    ) -> np.ndarray:
        return problem.varied(X, random_state, lambda sets: self.mutate(problem.scoring, sets))


@batch_kernel
def mutate_sets(drafting: Drafting, pool: Pool, sets: RuleSets, probability: float) -> None:
    """Mutate each set with this probability."""
    n_columns = len(drafting.is_categorical)
    for member in range(len(sets.sizes)):
        size = sets.sizes[member]
        if size == 0 or (probability < 1 and uniform(drafting.state) >= probability):
            continue
        hazard = min(-math.log1p(-1 / (n_columns * size)), CERTAIN)
        column, place = positions_to_skip(drafting, hazard), 0
        while column < n_columns * (size - place):
            place, column = place + column // n_columns, column % n_columns
            length = draft_copy(drafting, pool, np.int64(sets.rules[member, place]))
            length, column = mutate(drafting, length, column, hazard)
            sets.rules[member, place] = finish(drafting, pool, length)
            place += 1
