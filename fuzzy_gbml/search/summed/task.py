"""What a fit minimises: the rows and their weights, and the penalties."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from fuzzy_gbml.methods import Choices
from fuzzy_gbml.placement import Vocabulary
from fuzzy_gbml.search.lanes import LANES
from fuzzy_gbml.search.rows import Rows
from fuzzy_gbml.terms import Terms
from fuzzy_gbml.validation import TrainingData

# Prices, as shares of what the best useless term gains by chance. A rule's price rises from the
# least to the most with the rows, so that it is always worth `_WORTHWHILE` of the whole loss.
_LEAST_PRICE, _MOST_PRICE, _JOINING_COST = 0.1, 0.5, 0.3
_WORTHWHILE = 0.0006
# The share of its price that a rule must gain to stay in a set, and the least in nats.
_STAYING, _LEAST_GAIN = 0.4, 0.01
# A penalty on squared weights spreads a vote over several rules. That steadies a small table's
# model, and only pads a large one's, so it fades past this many rows.
_RIDGE, _FEW_ROWS = 0.6, 200
# Long rules grown in one go find the pockets of a large table, and the noise of a small one.
_MANY_ROWS = 3000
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
    meanings: np.ndarray  # (terms,) equal for terms that make the same one-condition rule
    joining_cost: float  # of each condition after a rule's first
    least_gain: float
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
        return (
            n_rules * (_MOST_PRICE * self.chance_gain if is_doubtful else self.rule_price) / total
        )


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
    # The best of n useless terms gains about log(n) by chance. A handful of rows could never pay
    # that, however clear their pattern.
    chance = min(math.log(len(terms) + 1), whole_loss / 6)
    price = min(max(_WORTHWHILE * whole_loss, _LEAST_PRICE * chance), _MOST_PRICE * chance)
    penalty = choices.size_penalty
    labels = np.repeat(rows.block_classes, LANES)
    starts = np.unique(terms.column_starts(len(data.columns.names)))
    return Task(
        rows,
        row_weights=(weights[labels] * rows.present).astype(np.float32),
        labels=labels,
        column_starts=starts.astype(np.int64),
        shrinkages=choices.shrinkage * vocabulary.steepness + 1e-3,  # separable rows need some
        ridge=_RIDGE * min(1, _FEW_ROWS / n_rows),
        # A cut is the best of as many places as there are rows.
        term_costs=penalty * min(math.log(n_rows), whole_loss / 6) * vocabulary.is_cut,
        meanings=_mirror_pairs(terms, starts) if len(counts) == 2 else np.arange(len(terms)),
        joining_cost=penalty * _JOINING_COST * chance,
        least_gain=max(penalty * _STAYING * price, _LEAST_GAIN),
        candidate_columns=choices.candidate_columns,
        growth=min(1.0, n_rows / _MANY_ROWS) ** 2,
        couples_classes=len(counts) <= _MOST_COUPLED_CLASSES,
        rule_price=penalty * price,
        chance_gain=penalty * chance,
    )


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
