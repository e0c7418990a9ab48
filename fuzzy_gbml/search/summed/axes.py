"""How each column is searched: its kind, its knots, and the terms that rules are drawn from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fuzzy_gbml.data.columns import Columns
from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.search.summed.codes import LISTED, MOST_MEMBERS, NUMERIC, RANKED, SET
from fuzzy_gbml.terms.knots import SCALE, knots_of, place_knots
from fuzzy_gbml.terms.terms import Terms
from fuzzy_gbml.terms.vocabulary import NamedBreakpoints, scale_terms, vocabulary
from fuzzy_gbml.utils.wording import named

_PRIOR_ROWS = 2.0  # pull a rare category's class shares towards the table's


@dataclass(frozen=True, eq=False)
class Axes:
    """What a search learns of the columns before it starts, from all rows."""

    kinds: np.ndarray
    signs: np.ndarray  # of the monotonic constraints
    knots: np.ndarray  # (columns, knots + 1)
    ranks: dict[int, np.ndarray]  # in a `RANKED` column, each category's place
    terms: Terms

    @classmethod
    def learn(
        cls,
        data: TrainingData,
        given: Mapping[int, NamedBreakpoints],
        term_shapes: str,
        monotonic_cst: Any,
    ) -> Axes:
        """Describe a table's columns."""
        columns, knots = data.columns, place_knots(data)
        signs, n_knots = signs_of(monotonic_cst, columns, len(data.classes)), knots.shape[1] - 1
        is_fitted = term_shapes == "ramps_and_cuts"
        kinds = np.where(columns.is_categorical, SET, NUMERIC if is_fitted else LISTED)
        kinds[[*given]] = LISTED
        ranks = {}
        for i in np.flatnonzero(columns.is_categorical).tolist():
            n_categories = len(columns.categories[i] or ())
            if i in columns.orders or signs[i] or n_categories > min(MOST_MEMBERS, n_knots):
                order = (
                    columns.orders.get(i, range(n_categories))
                    if i in columns.orders or signs[i]
                    else _by_class(data, i)
                )
                kinds[i], ranks[i] = RANKED, np.argsort(order)
                knots[i] = knots_of(np.arange(n_categories, dtype=float), n_knots)
        placed = scale_terms(data, knots) if term_shapes == "ramps" else {}
        for i in np.flatnonzero(kinds == NUMERIC).tolist():
            placed[i] = dict(
                zip(_SCALE_NAMES, knots[i, SCALE * (n_knots // 16)].tolist(), strict=True)
            )
        return cls(kinds, signs, knots, ranks, vocabulary(data, placed | dict(given)))

    @property
    def n_knots(self) -> int:
        """The position of the last knot."""
        return self.knots.shape[1] - 1


_SCALE_NAMES = [str(number) for number in range(1, len(SCALE) + 1)]


def _by_class(data: TrainingData, column: int) -> np.ndarray:
    """Order many categories by the class that each favours, and by how much.

    A run of them is then a set worth trying.
    """
    codes, n_classes = data.values[:, column], len(data.classes)
    rows, n_categories = ~np.isnan(codes), len(data.columns.categories[column] or ())
    cells = codes[rows].astype(int) * n_classes + data.labels[rows]
    weights = (
        None
        if data.sample_weights is None
        else data.sample_weights[rows] / data.sample_weights.mean()
    )
    counts = np.bincount(cells, weights, n_categories * n_classes).reshape(-1, n_classes)
    priors = data.class_totals / data.class_totals.sum()
    shares = (counts + _PRIOR_ROWS * priors) / (counts.sum(axis=1, keepdims=True) + _PRIOR_ROWS)
    lifts = (shares - priors) / np.sqrt(priors)
    favoured = lifts.argmax(axis=1)
    # The first class's strongest categories come first, and the last one's last.
    return np.lexsort([lifts.max(axis=1) * np.where(favoured % 2, 1, -1), favoured])


def signs_of(monotonic_cst: Any, columns: Columns, n_classes: int) -> np.ndarray:
    """Return each column's monotonic constraint."""
    signs, name = np.zeros(len(columns.names), np.int64), named("monotonic_cst")
    if monotonic_cst is None:
        return signs
    if not isinstance(monotonic_cst, Mapping):
        if np.shape(monotonic_cst) != signs.shape:
            raise ValueError(
                f"{name} must be a dict, or have one entry for each of {len(signs)} features."
            )
        monotonic_cst = dict(zip(columns.names, monotonic_cst, strict=True))
    for column, sign in monotonic_cst.items():
        position = columns.position_of(column, "monotonic_cst")
        if sign not in (-1, 0, 1):
            raise ValueError(f"{name} takes -1, 0 or 1; got {sign!r} for {column!r}.")
        categories = columns.categories[position] or ()
        if sign and position not in columns.orders and any(isinstance(c, str) for c in categories):
            raise ValueError(
                f"{name} names {column!r}, whose categories have no order. Declare one."
            )
        signs[position] = sign
    if signs.any() and n_classes > 2:
        raise ValueError(f"{name} needs two classes, and there are {n_classes}.")
    return signs
