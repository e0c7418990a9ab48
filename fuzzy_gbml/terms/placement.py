"""Placing a table's terms: evenly, or by the data."""

from typing import NamedTuple

import numpy as np

from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.terms import ramps
from fuzzy_gbml.terms.terms import PARTITIONS, Terms

_TRIANGLE_STEEPNESS = {name: len(names) - 1.0 for names in PARTITIONS for name in names}
# Of a category or a cut. With no rows on its slope, a large weight on it says little more.
_CRISP_STEEPNESS = 2.0
# Past this, breakpoints could overflow when they are rounded.
_LARGEST = 1e300


class Vocabulary(NamedTuple):
    """The terms that rules may use, and how readily each would fit noise."""

    terms: Terms
    steepness: np.ndarray  # 1 for a term that climbs across its column's range, 2 across half
    is_cut: np.ndarray  # the labels chose its place


def place_terms(
    data: TrainingData, class_weights: np.ndarray, term_shapes: str, seed: int
) -> Vocabulary:
    """Return the vocabulary for one choice of `term_shapes`."""
    is_even = term_shapes == "triangles"
    if not is_even:
        _check_range(data)
    cuts = {}
    if term_shapes == "ramps_and_cuts":
        from fuzzy_gbml.terms.cuts import find_cuts

        cuts = find_cuts(data, class_weights, seed)

    def place(position: int, column: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
        return ramps.ramps(column, cuts.get(position, ()))

    terms = Terms.learn(data.columns, data.values, None if is_even else place)
    by_name = _TRIANGLE_STEEPNESS if is_even else ramps.STEEPNESS
    is_numeric = ~data.columns.is_categorical[terms.columns]
    named = np.array([by_name.get(name, 0.0) for name in terms.names]) * is_numeric
    return Vocabulary(terms, np.where(named, named, _CRISP_STEEPNESS), is_numeric & (named == 0))


def _check_range(data: TrainingData) -> None:
    extremes = np.fmax(np.fmax.reduce(data.values), -np.fmin.reduce(data.values))
    if (is_beyond := extremes > _LARGEST).any():
        position = is_beyond.argmax()
        raise ValueError(
            f"Column {data.columns.names[position]!r} holds a number beyond ±{_LARGEST:g}. "
            "If it marks a missing value, make it NaN."
        )
