"""The training rows, laid out for the kernels."""

from typing import NamedTuple

import numpy as np

from fuzzy_gbml.search.arrays.lanes import LANES
from fuzzy_gbml.terms.terms import Terms

# Row weights are whole numbers up to this, so that their sums do not depend on the order.
_WEIGHT_SCALE = 2**30


class Rows(NamedTuple):
    """Rows sorted by class into blocks of `LANES`; padding fills each class's last block."""

    values: np.ndarray  # (columns, blocks x LANES)
    present: np.ndarray  # (1, blocks x LANES) 1 for a row, 0 for padding
    block_classes: np.ndarray
    block_masks: np.ndarray  # `present`, with a bit per lane
    block_weights: np.ndarray  # of each row in the block
    term_columns: np.ndarray
    term_shapes: np.ndarray
    tile_blocks: int  # the kernels walk tiles of this many blocks

    @property
    def n_tiles(self) -> int:
        """The last tile may be short."""
        return -(-len(self.block_classes) // self.tile_blocks)


def tile_blocks_for(n_blocks: int) -> int:
    """Return the blocks in a tile. Small data is one tile, whose scores last between calls."""
    # Measured best on large data; a power of two would make the lines collide in the cache.
    return n_blocks if n_blocks <= 32 else 23


def lay_out(
    values: np.ndarray, labels: np.ndarray, class_weights: np.ndarray, terms: Terms
) -> Rows:
    """Return an encoded table as `Rows`."""
    counts = np.bincount(labels, minlength=len(class_weights))
    n_blocks = -(-counts // LANES)
    padding_before = np.cumsum(n_blocks * LANES - counts) - (n_blocks * LANES - counts)
    order = np.argsort(labels.astype(np.int16), kind="stable")
    places = np.arange(len(labels)) + np.repeat(padding_before, counts)

    source = np.zeros(n_blocks.sum() * LANES, np.intp)
    source[places] = order
    present = np.zeros(len(source), np.float32)
    present[places] = 1
    block_classes = np.repeat(np.arange(len(counts), dtype=np.int32), n_blocks)
    weights = np.round(class_weights / class_weights.max() * _WEIGHT_SCALE).astype(np.int64)
    return Rows(
        values=_transposed(values, source),
        present=present[None],
        block_classes=block_classes,
        block_masks=(1 << present.reshape(-1, LANES).sum(axis=1).astype(np.int64)) - 1,
        block_weights=weights[block_classes],
        term_columns=terms.columns,
        term_shapes=terms.shapes,
        tile_blocks=tile_blocks_for(len(block_classes)),
    )


def _transposed(values: np.ndarray, source: np.ndarray) -> np.ndarray:
    """Return ``values[source].T`` in C order, a slice at a time to stay in the cache."""
    result = np.empty((values.shape[1], len(source)))
    for start in range(0, len(source), 2048):
        result[:, start : start + 2048] = values[source[start : start + 2048]].T
    return result
