"""What a fit minimises: the rows and their weights, and the penalties."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.methods import Choices
from fuzzy_gbml.search.arrays.lanes import LANES
from fuzzy_gbml.search.arrays.rows import Rows
from fuzzy_gbml.terms.placement import Vocabulary
from fuzzy_gbml.terms.terms import Terms

# A rule's price, as a share of what the best useless term gains by chance. It rises from the least
# to the most with the rows, so that a rule is always worth `_WORTHWHILE` of the whole loss.
_LEAST_PRICE, _MOST_PRICE, _WORTHWHILE = 0.1, 0.5, 0.001
# A cap on costs, which a handful of rows could otherwise never pay, however clear their pattern.
_MOST_OF_LOSS = 1 / 6
_MOST_INFLATION = 2.0
_USUAL_TERMS = 20  # of a column
# The share of its price that a rule must gain to stay in a set, and the least in nats.
_STAYING, _LEAST_GAIN = 0.4, 0.01
# A penalty on squared weights spreads a vote over several rules. That steadies a small table's
# model, and only pads a large one's, so it fades past this many rows.
_RIDGE, _FEW_ROWS = 0.6, 200
# Long rules find the pockets of a large table, and the noise of a small one. So these three move
# from their first value to their second as the rows near `_MANY_ROWS`.
_GROWTH, _JOINING_COST, _SHRINKAGE_SHARE = (0.0, 0.6), (0.3, 0.1), (1.0, 0.5)
_MANY_ROWS = 4000
# Past this many classes, Newton's method saves more by ignoring their coupling than it loses.
_MOST_COUPLED_CLASSES = 12


class Task(NamedTuple):
    """The weighted rows, and the penalties. Losses are summed over the rows, in nats."""

    rows: Rows
    row_weights: np.ndarray  # (1, rows) 0 for padding
    labels: np.ndarray  # (rows,)
    column_starts: np.ndarray  # as in `Terms.column_starts`, less the columns with no terms
    shrinkages: np.ndarray  # (terms,) a weight w costs its terms' sum times w + ridge x w^2 / 2
    ridge: float
    term_costs: np.ndarray  # (terms,) of using each
    is_category: np.ndarray  # (terms,)
    opposites: np.ndarray  # (terms,) each one's complement, or itself
    joining_cost: float  # of each condition after a rule's first
    least_gain: float
    tolerance: float  # a Newton step that promises less is the last
    candidate_columns: int
    growth: float  # the chance that a new rule may take one more condition
    couples_classes: bool
    rule_price: float
    chance_gain: float

    def size_costs(self, measures: np.ndarray) -> np.ndarray:
        """Return what sets are expected to lose per new row, from their loss, rules and conditions.

        If none gains more than chance would give its conditions, the labels may be noise, and a
        rule costs the most.
        """
        total = self.row_weights.sum(dtype=np.float64)
        losses, n_rules, n_conditions = measures.T
        is_doubtful = n_rules[np.argmin(losses * total + self.chance_gain * n_conditions)] == 0
        price = _MOST_PRICE * self.chance_gain if is_doubtful else self.rule_price
        return n_rules * price / total


def new_task(
    rows: Rows,
    data: TrainingData,
    class_weights: np.ndarray,
    vocabulary: Vocabulary,
    choices: Choices,
) -> Task:
    """Return the task of fitting these rows."""
    counts, terms = np.bincount(data.labels), vocabulary.terms
    # Uneven weights hold less evidence than their sum, so it is scaled to the effective row count.
    weights = class_weights / class_weights.max()
    weights = weights * (counts * weights).sum() / (counts * weights**2).sum()
    n_rows = float((counts * weights).sum())
    whole_loss = n_rows * float(entr(counts * weights / n_rows).sum())
    # The best of n useless terms gains about log(n) by chance.
    chance = min(math.log(len(terms) + 1), _MOST_OF_LOSS * whole_loss)
    price = min(max(_WORTHWHILE * whole_loss, _LEAST_PRICE * chance), _MOST_PRICE * chance)
    plenty = (n_rows / _MANY_ROWS) ** 2
    growth, joining_cost, shrinkage_share = (
        float(np.interp(plenty, (0, 1), ends))
        for ends in (_GROWTH, _JOINING_COST, _SHRINKAGE_SHARE)
    )
    # Separable rows need some shrinkage.
    shrinkages = choices.shrinkage * shrinkage_share * vocabulary.steepness + 1e-3
    # Noise in a row that counts for more than one gains that much more.
    penalty = choices.size_penalty * min(float(weights.max()), _MOST_INFLATION)
    labels = np.repeat(rows.block_classes, LANES)
    starts = np.unique(terms.column_starts(len(data.columns.names)))
    is_category = data.columns.is_categorical[terms.columns]
    # A cut is the best of as many places as there are rows; a category, of its column's others.
    crowding = np.bincount(terms.columns)[terms.columns] / _USUAL_TERMS
    n_rivals = np.select([vocabulary.is_cut, is_category], [n_rows, crowding]).clip(1)
    return Task(
        rows,
        row_weights=(weights[labels] * rows.present).astype(np.float32),
        labels=labels,
        column_starts=starts.astype(np.int64),
        shrinkages=shrinkages,
        ridge=_RIDGE * min(1, _FEW_ROWS / n_rows),
        term_costs=penalty * np.minimum(np.log(n_rivals), _MOST_OF_LOSS * whole_loss),
        is_category=is_category,
        opposites=_opposites(terms, starts),
        joining_cost=penalty * joining_cost * chance,
        least_gain=max(penalty * _STAYING * price, _LEAST_GAIN),
        tolerance=max(1.0, _WORTHWHILE * whole_loss),
        candidate_columns=choices.candidate_columns,
        growth=growth,
        couples_classes=len(counts) <= _MOST_COUPLED_CLASSES,
        rule_price=penalty * price,
        chance_gain=penalty * chance,
    )


def _opposites(terms: Terms, starts: np.ndarray) -> np.ndarray:
    """Return, per term, the one whose membership is 1 less its own, or itself if there is none."""
    points = terms.breakpoints
    slopes = np.where(np.isinf(points[:, :1]), points[:, 2:], points[:, :2])
    is_triangle = np.isfinite(points).all(axis=1)
    is_one_of_two = np.repeat(np.diff(starts) == 2, np.diff(starts))
    keys = np.column_stack([slopes, is_triangle]) * ~is_one_of_two[:, None]
    keys = np.column_stack([keys, terms.columns])
    order, opposites = np.lexsort(keys.T), np.arange(len(terms))
    pairs = np.flatnonzero((keys[order[:-1]] == keys[order[1:]]).all(axis=1))
    opposites[order[pairs]], opposites[order[pairs + 1]] = order[pairs + 1], order[pairs]
    return opposites
