"""Thinning a large training table."""

from dataclasses import replace

import numpy as np

from fuzzy_gbml.data.validation import TrainingData


def sample_rows(data: TrainingData, most: int, seed: int) -> TrainingData:
    """Return about `most` rows at most, with class weights that make up for those left out.

    Only the largest classes are thinned, so a rare one keeps its rows.
    """
    if len(data.labels) <= most:
        return data
    counts = np.bincount(data.labels)
    ascending = np.sort(counts)
    left_over = most - (np.cumsum(ascending) - ascending)
    kept = counts.clip(max=(left_over // np.arange(len(counts), 0, -1)).max(initial=1))
    generator = np.random.default_rng(seed)
    chosen = [
        generator.choice(np.flatnonzero(data.labels == label), n_kept, replace=False)
        for label, n_kept in enumerate(kept)
    ]
    sample = data.take(np.concatenate(chosen))
    return replace(
        sample, class_weights=data.class_weights * data.class_totals / sample.class_totals
    )
