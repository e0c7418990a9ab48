"""Pittsburgh crossover: a child takes some of each parent's rules."""

from typing import Any

import numpy as np
from pymoo.core.crossover import Crossover

from fuzzy_gbml.choices import Choices, checked
from fuzzy_gbml.search.arrays.draws import below, uniform
from fuzzy_gbml.search.arrays.lanes import keep_loops_plain
from fuzzy_gbml.search.arrays.pool import RuleSets
from fuzzy_gbml.search.scoring import Scoring
from fuzzy_gbml.utils.jit import batch_kernel, inlined


class PittsburghCrossover(Crossover):
    """Take a uniformly drawn number of random rules from each of two parents, shuffled.

    Parameters
    ----------
    prob : float, default=0.9
        Otherwise the child is a copy of one parent.
    """

    def __init__(self, prob: float = Choices.crossover_probability) -> None:
        # pymoo would toss its own coin for each child, far more slowly than the kernel does.
        super().__init__(n_parents=2, n_offsprings=1, prob=1.0)
        self.probability = checked("crossover_probability", prob)

    def cross(
        self, scoring: Scoring, parents: RuleSets, couples: np.ndarray, children: RuleSets
    ) -> None:
        """Write a child for each column of `couples`, which holds two positions in `parents`."""
        scratch = np.empty(2 * scoring.limits.rules, np.int32)
        cross(scoring.drafting.state, parents, couples, self.probability, scratch, children)

    def _do(
        self, problem: Any, X: np.ndarray, *_: Any, random_state: Any = None, **__: Any
    ) -> np.ndarray:
        scoring, n = problem.scoring, X.shape[1]
        scoring.seed(random_state)
        parents, children = problem.sets_of(X.reshape(2 * n, -1)), scoring.new_sets(n)
        self.cross(scoring, parents, np.arange(2 * n).reshape(2, n), children)
        return scoring.encode(children)[None]


@inlined
def _inherit(
    state: np.ndarray, parents: RuleSets, parent: int, n: int, taken: np.ndarray, size: int
) -> int:
    """Put `n` random rules of the parent after ``taken[:size]``, and return the new size."""
    available, wanted = np.int64(parents.sizes[parent]), size + n
    for place in range(available):
        taken[size] = parents.rules[parent, place]
        size += uniform(state) * (available - place) < wanted - size
    return size


@batch_kernel
def cross(
    state: np.ndarray,
    parents: RuleSets,
    couples: np.ndarray,
    probability: float,
    taken: np.ndarray,
    children: RuleSets,
) -> None:
    """Write the children; `taken` is scratch for two sets' rules."""
    keep_loops_plain()
    for child in range(len(children.sizes)):
        mother, father = couples[0, child], couples[1, child]
        for i in range(children.inherited.shape[1]):
            children.inherited[child, i] = parents.inherited[mother, i]
        hers, his = np.int64(parents.sizes[mother]), np.int64(parents.sizes[father])
        if uniform(state) >= probability:
            for place in range(hers):
                children.rules[child, place] = parents.rules[mother, place]
            children.sizes[child] = hers
            continue
        n_taken = _inherit(state, parents, mother, 1 + below(state, hers), taken, np.int64(0))
        n_taken = _inherit(state, parents, father, 1 + below(state, his), taken, n_taken)
        children.sizes[child] = size = min(n_taken, children.rules.shape[1])
        for place in range(size):
            # Drawing in turn both shuffles the rules and cuts them at random to the maximum.
            drawn = place + below(state, n_taken - place)
            children.rules[child, place], taken[drawn] = taken[drawn], taken[place]
