"""Mutation: now and then a rule's position takes another term, or don't care."""

from typing import Any

import numpy as np
from pymoo.core.mutation import Mutation

from fuzzy_gbml.choices import checked
from fuzzy_gbml.search.arrays.draws import exponential, uniform
from fuzzy_gbml.search.arrays.lanes import keep_loops_plain
from fuzzy_gbml.search.arrays.pool import Pool, RuleSets
from fuzzy_gbml.search.operators.antecedents import (
    Drafting,
    draft_copy,
    finish,
    mutate,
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
    keep_loops_plain()
    n_columns, waiting = len(drafting.is_categorical), exponential(drafting.state)
    for member in range(len(sets.sizes)):
        size = sets.sizes[member]
        if size == 0 or (probability < 1 and uniform(drafting.state) >= probability):
            continue
        # The wait for a mutation has no memory, so what is left of it passes to the next set.
        hazard = drafting.mutation_hazards[size]
        if waiting >= hazard * n_columns * size:
            waiting -= hazard * n_columns * size
            continue
        column, place, waiting = int(waiting / hazard), 0, exponential(drafting.state)
        while column < n_columns * (size - place):
            skipped = int((column + 0.5) / n_columns)  # much faster than a whole division
            place, column = place + skipped, column - skipped * n_columns
            length = draft_copy(drafting, pool, np.int64(sets.rules[member, place]))
            length, column = mutate(drafting, length, column, hazard)
            sets.rules[member, place] = finish(drafting, pool, length)
            place += 1
