"""The training data as a pymoo problem whose rule sets are fitted, and not just measured."""

import numpy as np

from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.methods import Choices
from fuzzy_gbml.search.arrays.pool import RuleSets
from fuzzy_gbml.search.arrays.workers import Workers
from fuzzy_gbml.search.problem import RuleSetProblem
from fuzzy_gbml.search.summed.ballots import Ballots, Desk, desk_bytes, new_ballots, new_desk
from fuzzy_gbml.search.summed.michigan import SPARE_LINES, fit_and_improve
from fuzzy_gbml.search.summed.task import new_task
from fuzzy_gbml.terms.placement import Vocabulary
from fuzzy_gbml.utils.limits import check_memory

# A kernel call takes sets with about this many rows in all: few enough to let Ctrl-C in.
_ROWS_PER_CALL = 8_000


class SummedVoteProblem(RuleSetProblem):
    """A rule's class and weight depend on the rest of its set, so sets share no ids in the pool."""

    def __init__(
        self,
        data: TrainingData,
        class_weights: np.ndarray,
        vocabulary: Vocabulary,
        choices: Choices,
        n_jobs: int = 1,
    ) -> None:
        super().__init__(data, class_weights, vocabulary.terms, choices)
        self.task = new_task(self.rows, data, class_weights, vocabulary, choices)
        self.n_classes, n_rows = len(data.classes), len(self.task.labels)
        self.class_totals = np.bincount(self.task.labels, self.task.row_weights[0])
        self.total_weight = self.class_totals.sum()
        self._n_lines = self.n_classes + choices.max_rules + SPARE_LINES
        self._sets_per_call = max(1, _ROWS_PER_CALL // n_rows)
        n_threads = min(n_jobs, -(-choices.population_size // self._sets_per_call))
        check_memory(
            n_threads * desk_bytes(n_rows, self.n_classes, self._n_lines)
            + choices.population_size * self._n_lines * (8 * self.pool.terms.shape[1] + 16),
            f"Fitting up to {choices.max_rules:,} rules to {len(data.labels):,} rows",
        )
        desks = [new_desk(self.rows, self.n_classes, self._n_lines) for _ in range(n_threads)]
        self._workers = Workers(desks)

    def close(self) -> None:
        """End the helper threads."""
        super().close()
        self._workers.close()

    def ballots(self, sets: RuleSets, base_votes: np.ndarray) -> Ballots:
        """Return copies of the sets, to be fitted."""
        ballots = new_ballots(base_votes, self._n_lines, self.pool.terms.shape[1])
        ballots.sizes[:] += sets.sizes
        in_use = sets.in_use()
        ids = sets.rules[in_use]
        for lines, pooled in self._columns(ballots):
            lines[in_use] = pooled[ids]
        return ballots

    def fit(self, ballots: Ballots, takes_step: np.ndarray, states: np.ndarray) -> None:
        """Fit each set, with a Michigan step where marked. Each has its own random state."""

        def work(desk: Desk, first: int) -> None:
            stop = min(first + self._sets_per_call, len(ballots.sizes))
            fit_and_improve(self.task, desk, ballots, first, stop, takes_step, states)

        self._workers.run(work, zip(range(0, len(ballots.sizes), self._sets_per_call)))

    def store(self, ballots: Ballots, sets: RuleSets) -> None:
        """Add the ballots' rules to the pool, which must have room, and write them as `sets`."""
        sets.sizes[:] = ballots.sizes - self.n_classes
        in_use = sets.in_use()
        sets.rules[in_use] = ids = self.pool.size[0] + np.arange(sets.sizes.sum())
        for lines, pooled in self._columns(ballots):
            pooled[ids] = lines[in_use]
        self.pool.size[0] += len(ids)

    def measures(self, ballots: Ballots) -> np.ndarray:
        """Return each set's loss per row, rules and conditions."""
        in_use = np.arange(self._n_lines) < ballots.sizes[:, None]
        n_conditions = (ballots.lengths * in_use).sum(axis=1)
        losses = ballots.losses / self.total_weight
        return np.column_stack([losses, ballots.sizes - self.n_classes, n_conditions])

    def _columns(self, ballots: Ballots) -> list[tuple[np.ndarray, np.ndarray]]:
        """Pair the terms, lengths, classes and weights of the ballots' rules with the pool's."""
        rules = slice(self.n_classes, -SPARE_LINES)
        names = ("terms", "lengths", "classes", "weights")
        return [(getattr(ballots, name)[:, rules], getattr(self.pool, name)) for name in names]
