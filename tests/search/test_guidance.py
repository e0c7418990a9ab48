import numpy as np
import pytest

from fuzzy_gbml import FuzzyGBMLClassifier
from fuzzy_gbml.choices import METHODS, Choices
from fuzzy_gbml.search.operators.guidance import default_factor, probabilities_from_ranks


def test_unguided_keeps_three_conditions_or_a_fifth():
    for n, expected in (4, 0.2), (60, 0.05):
        keep = probabilities_from_ranks(METHODS["proposal1"], np.arange(n) + 1.0)
        assert keep.initial == pytest.approx(expected)
        assert keep.michigan == pytest.approx(expected)


def test_guided_applies_to_the_first_population_only():
    keep = probabilities_from_ranks(Choices(guidance="auto", factor=2), np.array([2, 1, 3.5, 3.5]))
    assert keep.initial == pytest.approx(np.array([3, 4, 1.5, 1.5]) / 8)
    assert keep.michigan == pytest.approx(0.2)


def test_wide_data_is_half_guided_in_the_michigan_step_too():
    ranks = np.arange(60.0, 0, -1)
    keep = probabilities_from_ranks(METHODS["proposal2"], ranks)
    expected = np.where(ranks <= 30, (61 - ranks) / 600, 0.05)
    assert keep.initial == pytest.approx(expected)
    assert keep.michigan == pytest.approx(expected)


@pytest.mark.parametrize("n", [1, 4, 9, 13, 60, 5000])
def test_the_default_factor_comes_closest_to_the_unguided_length(n):
    target, factors = min(0.2 * n, 3), np.arange(1, 2000)
    assert default_factor(n, target) == factors[abs((n + 1) / (2 * factors) - target).argmin()]


def test_a_users_function_reaches_the_first_population():
    X = np.random.default_rng(0).random((200, 5))
    model = FuzzyGBMLClassifier("proposal2", generations=0, probability_function=lambda r: r == 1)
    rules = model.fit(X, X[:, 3] > 0.5).population_.reshape(-1, 5)
    assert (rules > 0).any(axis=0).tolist() == [False, False, False, True, False]
