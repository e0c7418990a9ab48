"""The rows in tiles, and the threads and scratch arrays that work through them."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from fuzzy_gbml.data.validation import TrainingData, as_whole_numbers
from fuzzy_gbml.search.arrays.lanes import LANES, aligned_empty
from fuzzy_gbml.search.arrays.pool import Pool
from fuzzy_gbml.search.arrays.rows import RowOrder
from fuzzy_gbml.terms.terms import Terms
from fuzzy_gbml.utils.limits import check_memory
from fuzzy_gbml.utils.workers import Workers

# Up to this size the memberships of all tiles are kept; past it, recomputing beats fetching.
_KEPT_MEMBERSHIP_BYTES = 16_000_000
_SCORED_RULES = 1024
# A kernel call covers one chunk of tiles: enough to hide the call, and few enough to let Ctrl-C in.
_FEWEST_TILES, _MOST_TILES, _CHUNKS = 3, 16, 16


class Rows(NamedTuple):
    """The rows in a `RowOrder`."""

    values: np.ndarray  # (columns, places)
    shares: np.ndarray  # (1, places) the sample weight, up to 1; 0 for padding
    block_classes: np.ndarray
    block_masks: np.ndarray  # a bit for each lane that holds a row
    block_weights: np.ndarray  # of each row in the block, unless there are `row_weights`
    row_weights: np.ndarray  # (1, places), or (1, 0) without sample weights
    column_starts: np.ndarray
    term_shapes: np.ndarray
    tile_blocks: int  # the kernels walk tiles of this many blocks; the last may be short

    def total_weight(self) -> int:
        """Return the weight of all rows."""
        return int(
            self.row_weights.sum() or np.bitwise_count(self.block_masks) @ self.block_weights
        )


class Workspace(NamedTuple):
    """One thread's scratch arrays. A slot holds one term's or one rule's values on a tile."""

    memberships: np.ndarray  # (tiles kept x terms, rows in a tile)
    membership_tiles: np.ndarray  # (tiles kept x terms,) the tile that each slot holds now
    scores: np.ndarray  # (slots, rows in a tile) rules' tagged scores on this tile
    scored_rules: np.ndarray  # (slots,) the rule that each slot holds
    rule_slots: np.ndarray  # (pool capacity,) the slot where a rule's scores were last put
    scored: np.ndarray  # (2,) the tile that `scores` is for, or -1, and its slots in use
    set_slots: np.ndarray  # the slots of one set's rules, and then `END`
    set_classes: np.ndarray  # their classes likewise, when predicting
    term_slots: np.ndarray  # the slots of one rule's terms, and then `END`


def lay_out(values: np.ndarray, order: RowOrder, terms: Terms, data: TrainingData | None) -> Rows:
    """Return ordered columns as `Rows`. With no `data`, the rows have neither class nor weight."""
    n_blocks, shares = len(order.block_classes), order.is_row.astype(np.float32)
    classes, block_weights = np.full(n_blocks, -1, np.int32), np.ones(n_blocks)
    row_weights = np.empty(0)
    if data is not None:
        classes, block_weights = order.block_classes, data.class_weights[order.block_classes]
        if data.sample_weights is not None:
            shares = order.weights(data.sample_weights / data.sample_weights.max()).astype(
                np.float32
            )
            row_weights = order.weights(data.sample_weights) * block_weights.repeat(LANES)
    return Rows(
        values=values,
        shares=shares[None],
        block_classes=classes,
        block_masks=(1 << order.is_row.reshape(-1, LANES).sum(axis=1)) - 1,
        block_weights=as_whole_numbers(block_weights)[1],
        row_weights=as_whole_numbers(row_weights)[1][None],
        column_starts=terms.column_starts(len(values)),
        term_shapes=terms.shapes,
        # Small data is one tile, whose scores last between calls. The other size was measured best;
        # a power of two would make the slots collide in the cache.
        tile_blocks=n_blocks if n_blocks <= 32 else 23,
    )


class TileRunner:
    """Runs a kernel on all tiles of some rows."""

    def __init__(self, rows: Rows, pool: Pool, max_rules: int, n_jobs: int) -> None:
        self.rows, n_tiles = rows, -(-len(rows.block_classes) // rows.tile_blocks)
        n_chunks = max(1, min(_CHUNKS, n_tiles // _FEWEST_TILES), n_tiles // _MOST_TILES)
        self._chunks = list(pairwise(n_tiles * chunk // n_chunks for chunk in range(n_chunks + 1)))
        n_terms, width = len(rows.term_shapes), rows.tile_blocks * LANES
        n_kept = n_terms * (
            n_tiles if 4 * n_terms * n_tiles * width <= _KEPT_MEMBERSHIP_BYTES else 1
        )
        n_slots, n_threads = _SCORED_RULES + max_rules, min(n_jobs, n_chunks)
        check_memory(
            4 * n_threads * width * (n_kept + n_slots), f"Scoring rules of {n_terms:,} terms"
        )
        self._workspaces = [
            Workspace(
                memberships=aligned_empty((n_kept, width), np.float32),
                membership_tiles=np.full(n_kept, -1, np.int32),
                scores=aligned_empty((n_slots, width), np.uint32),
                scored_rules=np.zeros(n_slots, np.int32),
                rule_slots=np.zeros(len(pool.lengths), np.uint32),
                scored=np.array([-1, 0]),
                set_slots=np.zeros(max_rules + 1, np.int64),
                set_classes=np.zeros(max_rules + 1, np.int32),
                term_slots=np.zeros(pool.conditions.shape[1] + 1, np.int64),
            )
            for _ in range(n_threads)
        ]
        self._threads = Workers(self._workspaces)

    def close(self) -> None:
        """End the helper threads."""
        self._threads.close()

    def use(self, pool: Pool) -> None:
        """Drop the scores kept between calls, when rule ids or the rows' classes change."""
        for i, workspace in enumerate(self._workspaces):
            workspace.scored[0] = -1
            if len(workspace.rule_slots) != len(pool.lengths):
                self._workspaces[i] = workspace._replace(
                    rule_slots=np.zeros(len(pool.lengths), np.uint32)
                )

    def add_up(self, kernel: Any, arguments: tuple[Any, ...], zeros: np.ndarray) -> np.ndarray:
        """Return the sum of what ``kernel(workspace, *tiles, *arguments, sums)`` adds per chunk.

        The chunks and the order of adding depend on the rows alone, so any number of threads gives
        the same bits.
        """
        if len(self._chunks) == 1:
            kernel(self._workspaces[0], *self._chunks[0], *arguments, zeros)
            return zeros
        sums = np.zeros((len(self._chunks), *zeros.shape), zeros.dtype)
        self._threads.run(
            lambda workspace, tiles, chunk_sums: kernel(workspace, *tiles, *arguments, chunk_sums),
            zip(self._chunks, sums, strict=True),
        )
        return sums.sum(axis=0)
