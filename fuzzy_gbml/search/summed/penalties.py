"""All that a set pays beside its log loss. docs/refined.md states it as one formula."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.search.scoring import Limits
from fuzzy_gbml.utils.jit import inlined

if TYPE_CHECKING:
    from fuzzy_gbml.search.scorers import SummedVotes

# A condition's price is a share of what chance gains. The share grows with the loss without rules,
# by 1 for so many nats, and stays within these bounds.
_NATS_PER_SHARE, _LEAST_SHARE, _MOST_SHARE = 4000, 0.08, 0.7
_WORTH_READING = 0.0002  # of that loss: the upper bound is never less, however many rows there are
_LEAST_GAIN, _MEMBER_COST = 0.6, 0.2  # in prices
_TOLERANCE = 0.0066  # of a fit, as a share of that loss
_MOST_STEPS, _MOST_CLOSE_STEPS = 20, 200  # of a fit in the search, and of given rules
_JOINING_COST = 0.2  # in what chance gains
_RIDGE, _FEW_ROWS = 0.6, 200  # past so many rows, the ridge fades
_PLENTY_OF_ROWS = 4000  # by so many, shrinkage and the costs of detail have halved
# Shrinkage follows the share of the loss that is left, plus this, as a clear pattern needs less.
LEAST_NOISE = 0.1
LEAST_Z = 2.1  # of a true rule
# A cap on costs, which a handful of rows could otherwise never pay, however clear their pattern.
_MOST_OF_LOSS = 1 / 6
_MOST_INFLATION = 2.0
CATEGORY_STEEPNESS, _MOST_STEEPNESS = 2.0, 8.0
MOST_LISTED_STEEPNESS = 4.0  # of a term that is never moved
USUAL_TERMS = 20  # of a column, which offers so many choices at no cost
# Whole weights count as repeated rows, unless even the least is so large that they must be
# relative.
_LEAST_RELATIVE_WEIGHT = 10


class Penalties(NamedTuple):
    """Costs in nats, as the loss summed over the rows is, and the limits of a set."""

    shrinkage: float  # a weight w costs this x its terms' steepness x (w + ridge x w^2 / 2)
    ridge: float
    knot_costs: np.ndarray  # (knots + 1,) of a side that ends at each
    unit: float  # of a band, of a word on missing values, and of each nat that names a set
    member_cost: float  # of each category that is listed after the first
    joining_cost: float  # of each condition after a rule's first
    price: float  # of a condition, when a member of the front is chosen
    least_gain: float  # per condition, for a rule to stay in a set
    chance_gain: float
    tolerance: float  # a Newton step that changes less is the last
    most_steps: int
    least_evidence: np.ndarray  # (classes,) the squared z that makes a rule true
    whole_loss: float
    total_weight: float
    total_evidence: float
    max_rules: int
    rule_length: int
    max_conditions: int
    candidate_columns: int

    def without_choices(self) -> Penalties:
        """Return those under which every rule with a weight stays, and is fitted closely."""
        no_bar = np.full_like(self.least_evidence, -1)
        return self._replace(
            least_gain=-math.inf,
            least_evidence=no_bar,
            tolerance=0.01,
            most_steps=_MOST_CLOSE_STEPS,
        )


@inlined
def steepness_of(share: float) -> float:
    """Return the factor on a term's shrinkage, from the share of the rows on its steeper side."""
    return min(7 / 8 / (share + 1e-9), _MOST_STEEPNESS)


def row_weights(sample: TrainingData, table: TrainingData) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights of a sample's rows in the loss, and as evidence about the whole table."""
    weights = (
        np.ones(len(sample.labels)) if sample.sample_weights is None else sample.sample_weights
    )
    are_counts = weights.min() < _LEAST_RELATIVE_WEIGHT and not (weights % 1).any()
    counts = weights if are_counts else np.ones(len(weights))
    by_class = sample.class_weights, table.class_totals / sample.class_totals
    loss, evidence = (
        _effective(weights * each[sample.labels], counts, sample.labels) for each in by_class
    )
    return loss, evidence


def _effective(weights: np.ndarray, counts: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Scale uneven weights so that chance gains as much with them as it would with plain rows."""
    weights = weights / weights.max()
    shares = np.bincount(labels, weights) / weights.sum()
    surprises = (1 - 2 * shares + (shares**2).sum() + 1e-12)[labels]
    return weights * (weights * surprises).sum() / (weights**2 / counts * surprises).sum()


def penalties_of(
    scorer: SummedVotes,
    data: TrainingData,
    weights: tuple[np.ndarray, np.ndarray],
    n_knots: int,
    limits: Limits,
) -> Penalties:
    """Return the penalties for rows with these `row_weights`."""
    totals, counts = (np.bincount(data.labels, each) for each in weights)
    n_rows, n_classes = float(totals.sum()), len(totals)
    whole_loss = float(-(totals * np.log(totals.clip(1e-300) / n_rows)).sum())
    # The best of n useless terms gains about log(n) by chance.
    full_chance = math.log(USUAL_TERMS * data.values.shape[1])
    chance = min(full_chance, _MOST_OF_LOSS * whole_loss)
    # Noise in a row that counts for more than one gains that much more.
    n_given = data.class_totals.sum()
    heaviest = float((totals / data.class_totals).max() * n_given / max(n_rows, n_given))
    factor = scorer.size_penalty * min(max(heaviest, 1), _MOST_INFLATION)
    unit = factor * chance / full_chance
    scale = whole_loss / math.sqrt(max(n_classes - 1, 1))  # each class needs rules of its own
    dearest = max(_MOST_SHARE * chance, _WORTH_READING * whole_loss)
    price = factor * min(chance * max(scale / _NATS_PER_SHARE, _LEAST_SHARE), dearest)
    caution = 1 - min(n_rows / _PLENTY_OF_ROWS, 1) ** 2 / 2
    perfect = np.minimum(counts.sum() - counts, -2 * counts * np.log(counts / counts.sum()))
    return Penalties(
        shrinkage=scorer.shrinkage * caution + 1e-3,  # separable rows need some
        ridge=_RIDGE * min(1, _FEW_ROWS / n_rows),
        knot_costs=unit * caution * _fineness(n_knots),
        unit=unit,
        member_cost=_MEMBER_COST * price,
        joining_cost=unit * _JOINING_COST * caution * full_chance,
        price=price,
        least_gain=max(_LEAST_GAIN * price, 0.01),
        chance_gain=unit * full_chance,
        tolerance=max(1.0, _TOLERANCE * scale),
        most_steps=_MOST_STEPS,
        least_evidence=np.minimum(LEAST_Z**2, 0.8 * perfect),
        whole_loss=whole_loss + 1e-9,
        total_weight=n_rows,
        total_evidence=float(counts.sum()),
        max_rules=limits.rules,
        rule_length=limits.rule_length,
        max_conditions=limits.conditions,
        candidate_columns=scorer.candidate_columns,
    )


def _fineness(n_knots: int) -> np.ndarray:
    """Return, per knot, the halvings that it takes beyond the quartiles and outer sixteenths."""
    positions = np.arange(n_knots + 1)
    levels = np.log2(n_knots / np.maximum(positions & -positions, 1))
    from_end = np.minimum(positions, n_knots - positions)
    is_outer = (from_end <= n_knots // 16) & (from_end & (from_end - 1) == 0)
    return np.where(from_end == 0, 0, levels - np.where(is_outer, 4, 2)).clip(0)
