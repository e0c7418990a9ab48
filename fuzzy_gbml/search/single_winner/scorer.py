"""Running the evaluation kernels over all rows, on one thread or several."""

from itertools import pairwise
from typing import Any

import numpy as np

from fuzzy_gbml.rules.consequents import choose_consequents
from fuzzy_gbml.search.arrays.pool import Pool, RuleSets
from fuzzy_gbml.search.arrays.rows import Rows
from fuzzy_gbml.search.arrays.workers import Workers
from fuzzy_gbml.search.single_winner import kernels as evaluation

# A kernel call covers one chunk of tiles: enough to hide the call, and few enough to let Ctrl-C in.
_FEWEST_TILES, _MOST_TILES, _CHUNKS = 3, 16, 16
_MOST_COVERAGE_CELLS = 2**16


class Evaluator:
    """Learns the pool's new rules, and measures rule sets on the training rows."""

    def __init__(
        self, rows: Rows, class_weights: np.ndarray, pool: Pool, max_rules: int, n_jobs: int
    ) -> None:
        self.rows, self.class_weights, self.pool = rows, class_weights, pool
        self.total_weight = int(np.bitwise_count(rows.block_masks) @ rows.block_weights)
        self.n_learned = 0
        self._chunks = _chunks_of(rows.n_tiles)
        n_threads = min(n_jobs, len(self._chunks))
        self._workspaces = [
            evaluation.new_workspace(rows, pool, max_rules) for _ in range(n_threads)
        ]
        self._workers = Workers(self._workspaces)
        self._no_masks = np.empty((0, 0), np.uint32)

    def close(self) -> None:
        """End the helper threads."""
        self._workers.close()

    def forget_scores(self) -> None:
        """Drop the scores kept between calls, when rule ids or the rows' classes change."""
        for workspace in self._workspaces:
            workspace.scored[0] = -1

    def learn_new_rules(self) -> None:
        """Give a class and a weight to the rules added to the pool since the last call."""
        pool, n_classes = self.pool, len(self.class_weights)
        while (first := self.n_learned) < (size := int(pool.size[0])):
            stop = min(size, first + _MOST_COVERAGE_CELLS // n_classes)
            zeros = np.zeros((stop - first, n_classes))
            coverage = self.over_rows(evaluation.add_coverage, (self.rows, pool, first), zeros)
            choose_consequents(
                coverage, self.class_weights, pool.classes[first:], pool.weights[first:]
            )
            self.n_learned = stop

    def losses(self, sets: RuleSets, members: np.ndarray) -> np.ndarray:
        """Return the weighted share of the rows that each of ``sets[members]`` misses."""
        arguments = (self.rows, self.pool, sets, members, self._no_masks)
        zeros = np.zeros((len(members), 1), np.int64)
        return self.over_rows(evaluation.classify, arguments, zeros)[:, 0] / self.total_weight

    def details(
        self, sets: RuleSets, members: np.ndarray, rows: Rows | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the `missed` masks and the `tally` per rule of `classify`."""
        rows = rows or self.rows
        missed = np.empty((len(members), len(rows.block_classes)), np.uint32)
        zeros = np.zeros((len(members), sets.rules.shape[1]), np.int64)
        arguments = (rows, self.pool, sets, members, missed)
        return missed, self.over_rows(evaluation.classify, arguments, zeros)

    def wins_a_row(self, sets: RuleSets) -> np.ndarray:
        """Return the mask of the places in the sets whose rule decides a row, rightly or not."""
        wins = np.zeros(sets.rules.shape, dtype=bool)
        classes = np.where(sets.in_use(), self.pool.classes[sets.rules], -1)
        ones = np.ones_like(self.rows.block_weights)
        for label in np.unique(classes[classes >= 0]):
            # Were all rows of this class, its rules would be right wherever they win.
            labels = np.full_like(self.rows.block_classes, label)
            rows = self.rows._replace(block_classes=labels, block_weights=ones)
            members = np.flatnonzero((classes == label).any(axis=1))
            self.forget_scores()
            wins[members] |= self.details(sets, members, rows)[1] > 0
        self.forget_scores()
        return wins

    def over_rows(self, kernel: Any, arguments: tuple[Any, ...], zeros: np.ndarray) -> np.ndarray:
        """Return the sum of what ``kernel(workspace, *tiles, *arguments, sums)`` adds per chunk.

        The chunks and the order of adding depend on the rows alone, so any number of threads gives
        the same bits.
        """
        if len(self._chunks) == 1:
            kernel(self._workspaces[0], *self._chunks[0], *arguments, zeros)
            return zeros
        sums = np.zeros((len(self._chunks), *zeros.shape), zeros.dtype)
        self._workers.run(
            lambda workspace, tiles, chunk_sums: kernel(workspace, *tiles, *arguments, chunk_sums),
            zip(self._chunks, sums, strict=True),
        )
        return sums.sum(axis=0)


def _chunks_of(n_tiles: int) -> list[tuple[int, int]]:
    n_chunks = max(1, min(_CHUNKS, n_tiles // _FEWEST_TILES), n_tiles // _MOST_TILES)
    return list(pairwise(n_tiles * chunk // n_chunks for chunk in range(n_chunks + 1)))
