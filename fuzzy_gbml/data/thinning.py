"""Thinning a large training table."""

import numpy as np

from fuzzy_gbml.data.validation import TrainingData


def sample_rows(
    data: TrainingData, class_weights: np.ndarray, most: int, seed: int
) -> tuple[TrainingData, np.ndarray]:
    """Return about `most` rows at most, and class weights that make up for those left out.

    Only the largest classes are thinned, so a rare one keeps its rows.
    """
    if len(data.labels) <= most:
        return data, class_weights
    counts = np.bincount(data.labels)
    ascending = np.sort(counts)
    left_over = most - (np.cumsum(ascending) - ascending)
    kept = counts.clip(max=max(1, (left_over // np.arange(len(counts), 0, -1)).max()))
    generator = np.random.default_rng(seed)
    chosen = np.concatenate(
        [
            generator.choice(np.flatnonzero(data.labels == label), n_kept, replace=False)
            for label, n_kept in enumerate(kept)
        ]
    )
    sample = data._replace(values=data.values[chosen], labels=data.labels[chosen])
    return sample, class_weights * counts / kept
