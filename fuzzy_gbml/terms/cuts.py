"""Finding the places in numeric columns where the classes change abruptly."""

import math
from fractions import Fraction

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from fuzzy_gbml.data.thinning import sample_rows
from fuzzy_gbml.data.validation import TrainingData

Cut = tuple[float, float]

_MOST_CUTS = 63
# Growing the tree cannot be interrupted, so its work per split is bounded.
_MOST_ROWS, _MOST_CELLS = 10_000, 400_000


def find_cuts(data: TrainingData, class_weights: np.ndarray, seed: int) -> dict[int, list[Cut]]:
    """Return, per column, round numbers on both sides of each split of a small decision tree."""
    data, class_weights = sample_rows(data, class_weights, _MOST_ROWS, seed)
    n_rows, n_columns = data.values.shape
    # The tree works in float32, which holds ranks exactly, whatever the units.
    distinct, ranks = [], np.empty((n_rows, n_columns), np.float32, order="F")
    for position, column in enumerate(data.values.T):
        values, ranks[:, position] = np.unique(column, return_inverse=True)
        distinct.append(values[~np.isnan(values)])
    ranks[np.isnan(data.values)] = np.nan
    tree = DecisionTreeClassifier(
        criterion="entropy",
        max_leaf_nodes=_MOST_CUTS + 1,
        max_features=min(n_columns, _MOST_CELLS // n_rows),
        # In bits per row: half of what it takes to name the split.
        min_impurity_decrease=math.log2(n_rows * n_columns) / (2 * n_rows),
        random_state=seed,
    )
    nodes = tree.fit(ranks, data.labels, class_weights[data.labels]).tree_

    cuts: dict[int, set[Cut]] = {}
    for position, threshold in zip(nodes.feature.tolist(), nodes.threshold, strict=True):
        is_numeric = position >= 0 and not data.columns.is_categorical[position]
        # A split past the last value only sets the missing ones apart.
        if is_numeric and threshold < len(distinct[position]) - 1:
            low, high = _round_cut(distinct[position], int(threshold))
            if high - low > max(1e-12 * abs(low), 1e-280):
                cuts.setdefault(position, set()).add((low, high))
    return {position: sorted(found) for position, found in cuts.items()}


def _round_cut(values: np.ndarray, below: int) -> Cut:
    """Return the roundest two numbers from ``values[below]`` to the next of the sorted values.

    Where that gap is tiny beside its neighbours, the cut takes in a few values instead.
    """
    reach = max(2, len(values) // 100)
    places = [below - reach, below, below + 1, below + 1 + reach]
    # By way of text, 0.1 is a tenth and not the nearest float.
    first, low, high, last = (Fraction(str(value)) for value in values.take(places, mode="clip"))
    step = Fraction(10) ** math.ceil(math.log10((last - first) / 2) + 0.5)
    while math.ceil(low / step) >= math.floor(high / step):
        if step <= (last - first) / 4:
            start = math.floor((low + high) / 2 / step)
            return float(start * step), float((start + 1) * step)
        step /= 10
    return float(math.ceil(low / step) * step), float(math.floor(high / step) * step)
