"""The order in which kernels walk the rows: by class, in blocks of `LANES`."""

from typing import NamedTuple

import numpy as np

from fuzzy_gbml.search.arrays.lanes import LANES


class RowOrder(NamedTuple):
    """Where each row goes. Padding fills each class's last block."""

    source: np.ndarray  # (blocks x LANES,) the row in each place; 0 for padding
    is_row: np.ndarray  # (blocks x LANES,)
    block_classes: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray) -> RowOrder:
        """Sort rows by their labels, and keep their order within a class."""
        counts = np.bincount(labels)
        n_blocks = -(-counts // LANES)
        padding = n_blocks * LANES - counts
        places = np.arange(len(labels)) + np.repeat(np.cumsum(padding) - padding, counts)
        source, is_row = (
            np.zeros(n_blocks.sum() * LANES, np.intp),
            np.zeros(n_blocks.sum() * LANES, bool),
        )
        source[places], is_row[places] = np.argsort(labels.astype(np.int16), kind="stable"), True
        return cls(source, is_row, np.repeat(np.arange(len(counts), dtype=np.int32), n_blocks))

    def columns(self, values: np.ndarray) -> np.ndarray:
        """Return ``values[source].T`` in C order, a slice at a time to stay in the cache."""
        result = np.empty((values.shape[1], len(self.source)))
        for start in range(0, len(self.source), 2048):
            result[:, start : start + 2048] = values[self.source[start : start + 2048]].T
        return result

    def weights(self, by_row: np.ndarray) -> np.ndarray:
        """Return the rows' weights in their places, and 0 for padding."""
        return by_row[self.source] * self.is_row
