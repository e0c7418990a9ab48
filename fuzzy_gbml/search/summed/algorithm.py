"""The hybrid algorithm under summed votes."""

from typing import Any

import numpy as np

from fuzzy_gbml.search.algorithm import HybridGBML
from fuzzy_gbml.search.arrays.pool import RuleSets
from fuzzy_gbml.search.summed.problem import SummedVoteProblem


class SummedVoteGBML(HybridGBML):
    """`HybridGBML` with each child's weights fitted, starting from those that it inherits.

    The first population, crossover, mutation and survival are unchanged.

    Attributes
    ----------
    base_votes : ndarray of shape (population_size, n_classes)
        Each parent's.
    """

    problem: SummedVoteProblem

    def _setup(self, problem: Any, **options: Any) -> None:
        super()._setup(problem, **options)
        odds = np.log(problem.class_totals / problem.total_weight + 1e-9)
        self._base_votes = np.tile(odds - odds.mean(), (2 * self.pop_size, 1))
        self._errors = np.zeros(2 * self.pop_size)
        self.base_votes = self._base_votes[: self.pop_size]

    def _learn(self, *_: Any) -> None:
        """Mark the pool's new rules with a weight of 0; the fit will give them their classes."""
        pool, evaluator = self.problem.pool, self.problem.evaluator
        new = slice(evaluator.n_learned, pool.size[0])
        pool.classes[new], pool.weights[new] = 0, 0

    def _michigan_step(self) -> None:
        """Leave the step to `_evaluate`, because it starts from a fitted child."""

    def _evaluate(self, sets: RuleSets, measures: np.ndarray) -> None:
        problem, n, random = self.problem, self.pop_size, self.random_state
        ballots = problem.ballots(sets, self.base_votes[self._parent_of])
        takes_step = random.random(n) < self.choices.michigan_probability * self.is_initialized
        problem.fit(ballots, takes_step, random.integers(2**64, size=(n, 1), dtype=np.uint64))
        problem.make_room(self.parents)
        problem.store(ballots, sets)
        problem.evaluator.n_learned = int(problem.pool.size[0])
        measures[:] = problem.measures(ballots)
        places = slice(n, None) if self.is_initialized else slice(n)
        self._base_votes[places] = ballots.weights[:, : problem.n_classes]
        self._errors[places] = ballots.errors / problem.total_weight
        self.evaluator.n_eval += n

    def _keep(self, members: np.ndarray) -> None:
        super()._keep(members)
        self.base_votes[:] = self._base_votes[members]
        self._errors[: self.pop_size] = self._errors[members]

    def front_errors(self) -> np.ndarray:
        """Return the error, rules and conditions of the front's members, the least error first."""
        front = np.column_stack([self._errors[: self.pop_size], self.measures[:, 1:]])
        return front[np.argsort(front[: self.front_size, 0], kind="stable")]

    def best_score(self) -> float:
        """Return the least loss plus size cost in the population."""
        costs = self.problem.task.rule_price * self.measures[:, 1] / self.problem.total_weight
        return float((self.measures[:, 0] + costs).min())
