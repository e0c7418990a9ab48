"""How likely a rule made from a row is to keep its condition on each feature."""

import math
from typing import Any, NamedTuple

import numpy as np

from fuzzy_gbml.choices import Choices, unguided_keep
from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.search.operators.antecedents import hazards_of


class KeepProbabilities(NamedTuple):
    """One probability per feature, for each place where rules are made from rows."""

    initial: np.ndarray
    michigan: np.ndarray


def keep_probabilities(
    choices: Choices, data: TrainingData, seconds: float = math.inf
) -> KeepProbabilities:
    """Return the probabilities of a run, ranking the training features if it is guided."""
    if choices.guidance == "unguided":
        return probabilities_from_ranks(choices, np.ones(len(data.columns.names)))
    from fuzzy_gbml.ranking import criterion_ranks

    ranks = criterion_ranks(
        data.values,
        data.columns.is_categorical,
        data.labels,
        choices.criteria,
        choices.n_bins,
        seconds,
    )
    return probabilities_from_ranks(choices, ranks.mean(axis=0))


def probabilities_from_ranks(choices: Choices, mean_ranks: np.ndarray) -> KeepProbabilities:
    """Return the probabilities for features with these mean ranks, 1 being the best."""
    n = len(mean_ranks)
    dont_care = choices.dont_care_probability
    unguided = np.full(n, unguided_keep(n) if dont_care is None else 1 - dont_care)
    if choices.guidance == "unguided":
        return KeepProbabilities(unguided, unguided)

    guided = _guided(choices, mean_ranks, n * unguided[0])
    is_narrow = n <= choices.half_guided_above
    if choices.guidance == "guided" or (choices.guidance == "auto" and is_narrow):
        return KeepProbabilities(guided, unguided)
    worse_half = np.argsort(mean_ranks, kind="stable")[math.ceil(n / 2) :]
    guided[worse_half] = unguided[worse_half]
    return KeepProbabilities(guided, guided)


def summed_hazards(keep: Any, n_features: int) -> np.ndarray:
    """Return the running sum of the hazards of an operator's `keep`."""
    chances = np.asarray(unguided_keep(n_features) if keep is None else keep, dtype=np.float64)
    if chances.shape not in ((), (n_features,)) or not ((chances >= 0) & (chances <= 1)).all():
        raise ValueError(f"keep must be one probability, or one for each of {n_features} features.")
    return np.cumsum(hazards_of(np.broadcast_to(chances, n_features)))


def default_factor(n_features: int, unguided_conditions: float) -> int:
    """Return the Factor that makes guided rules about as long as unguided ones."""
    at_factor_one = (n_features + 1) / 2
    lower = max(1, math.floor(at_factor_one / max(unguided_conditions, 1e-9)))
    return min(lower, lower + 1, key=lambda f: abs(at_factor_one / f - unguided_conditions))


def _guided(choices: Choices, mean_ranks: np.ndarray, unguided_conditions: float) -> np.ndarray:
    n = len(mean_ranks)
    if choices.probability_function is None:
        factor = choices.factor or default_factor(n, unguided_conditions)
        return (n + 1 - mean_ranks) / (n * factor)
    result = np.array(choices.probability_function(mean_ranks.copy()), dtype=np.float64)
    if result.shape != (n,) or not ((result >= 0) & (result <= 1)).all():
        raise ValueError(f"probability_function must return {n} probabilities, each from 0 to 1.")
    return result
