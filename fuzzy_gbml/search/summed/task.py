"""What a fit minimises: the rows and their weights, and the penalties."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from fuzzy_gbml.methods import Choices
from fuzzy_gbml.search.lanes import LANES
from fuzzy_gbml.search.rows import Rows
from fuzzy_gbml.terms import Terms
from fuzzy_gbml.validation import TrainingData

# Multiples of a rule's price: for each condition after its first, once for having any rule at
# all, and the least that a rule must gain to stay in a set.
_JOINING, _ENTRY, _STAYING = 1.5, 5.0, 0.4
# With no price on size, a rule must still do something.
_LEAST_GAIN = 0.01
_CATEGORY_STEEPNESS = 2.0
# Past this many classes, Newton's method saves more by ignoring their coupling than it loses.
_MOST_COUPLED_CLASSES = 12


class Task(NamedTuple):
    """The weighted rows, and the penalties. Losses are summed over the rows, in nats."""

    rows: Rows
    row_weights: np.ndarray  # (1, rows) 0 for padding
    labels: np.ndarray  # (rows,)
    column_starts: np.ndarray  # as in `Terms.column_starts`, less the columns with no terms
    shrinkages: np.ndarray  # (terms,) a weight's ridge penalty is the sum over its rule's terms
    meanings: np.ndarray  # (terms,) equal for terms that make the same one-condition rule
    rule_price: float
    joining_cost: float
    least_gain: float
    candidate_columns: int
    couples_classes: bool

    def size_cost(self, n_rules: np.ndarray) -> np.ndarray:
        """Return what sets of so many rules are expected to lose on new rows, beyond their loss."""
        return self.rule_price * (n_rules + _ENTRY * (n_rules > 0))


def new_task(
    rows: Rows, data: TrainingData, class_weights: np.ndarray, terms: Terms, choices: Choices
) -> Task:
    """Return the task of fitting these rows."""
    counts = np.bincount(data.labels)
    # Uneven weights hold less evidence than their sum, so it is scaled to the effective row count.
    weights = class_weights / class_weights.max()
    weights = weights * (counts * weights).sum() / (counts * weights**2).sum()
    totals = counts * weights
    loss_without_rules = float(totals.sum() * entr(totals / totals.sum()).sum())
    # The best of n useless terms gains about log(n) by chance. A handful of rows could never pay
    # that, however clear their pattern.
    by_chance = min(math.log(len(terms) + 1), loss_without_rules / 6)
    price = choices.size_penalty * by_chance
    labels = np.repeat(rows.block_classes, LANES)
    starts = np.unique(terms.column_starts(len(data.columns.names)))
    is_category = data.columns.is_categorical[terms.columns]
    steepness = np.where(is_category, _CATEGORY_STEEPNESS, _steepness(terms, starts))
    return Task(
        rows,
        row_weights=(weights[labels] * rows.present).astype(np.float32),
        labels=labels,
        column_starts=starts.astype(np.int64),
        shrinkages=choices.shrinkage * steepness + 1e-4,  # separable rows need some
        meanings=_mirror_pairs(terms, starts) if len(counts) == 2 else np.arange(len(terms)),
        rule_price=price,
        joining_cost=_JOINING * price,
        least_gain=max(_STAYING * price, _LEAST_GAIN),
        candidate_columns=choices.candidate_columns,
        couples_classes=len(counts) <= _MOST_COUPLED_CLASSES,
    )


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


def _steepness(terms: Terms, starts: np.ndarray) -> np.ndarray:
    """Return 1 for a term that climbs across all its column's knots, 2 across half, and so on."""
    steepness = np.empty(len(terms))
    for first, stop in pairwise(starts):
        points = terms.breakpoints[first:stop]
        knots = np.unique(points[np.isfinite(points)])
        places = knots.searchsorted(points)
        climbed = np.maximum(places[:, 1] - places[:, 0], places[:, 3] - places[:, 2])
        steepness[first:stop] = (len(knots) - 1) / climbed.clip(1)
    return steepness


def _mirror_pairs(terms: Terms, starts: np.ndarray) -> np.ndarray:
    """Return a number per term that it shares with its complement.

    Between two classes, a vote for one where a term holds is a vote for the other where it fails.
    """
    points = terms.breakpoints
    slopes = np.where(np.isinf(points[:, :1]), points[:, 2:], points[:, :2])
    is_triangle = np.isfinite(points).all(axis=1)
    is_one_of_two = np.repeat(np.diff(starts) == 2, np.diff(starts))
    keys = np.column_stack([slopes, is_triangle]) * ~is_one_of_two[:, None] + 0.0
    return np.unique(np.column_stack([terms.columns, keys]), axis=0, return_inverse=True)[1].ravel()
