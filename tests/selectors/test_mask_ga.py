import numpy as np
import pandas as pd
import pytest
from conftest import load
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from sklearn.base import BaseEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.metrics import make_scorer, r2_score
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from fuzzy_gbml import EvolutionaryFeatureSelection

QUICK = {"population_size": 4, "n_breeders": 2, "generations": 2, "random_state": 0}


class Unfitted(BaseEstimator):
    def fit(self, X, y):
        return self


def scored_masks(n_columns, **settings):
    """Fit on columns that hold their own position, and return the masks scored, in order."""
    seen = []

    def record(_, X, y):
        seen.append(frozenset(X[0].tolist()))
        return X[0].sum()

    selector = EvolutionaryFeatureSelection(Unfitted(), scoring=record, **settings)
    return selector.fit(np.tile(np.arange(n_columns), (2, 1)), [0, 1]), seen


def test_finds_planted_features_among_more_columns_than_rows():
    X = np.random.default_rng(0).normal(size=(40, 60))
    selector = EvolutionaryFeatureSelection(n_features=3, random_state=0)
    selector.fit(X, X[:, [5, 17, 42]] @ [3, -2, 2])
    assert selector.get_support(indices=True).tolist() == [5, 17, 42]
    assert selector.fitness_values_[0] == pytest.approx(1)
    assert selector.fitness_history_.shape == (51, 40)


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 14), st.integers(0, 99))
def test_masks_keep_their_size_and_are_scored_once(n_columns, size, n_swaps, seed):
    size = min(size, n_columns)
    settings = QUICK | {"generations": 6, "random_state": seed, "n_mutation_features": n_swaps}
    selector, seen = scored_masks(n_columns, n_features=size, **settings)
    assert len(seen) == len(set(seen))
    assert {len(mask) for mask in seen} == {size}
    assert selector.fitness_values_[0] == max(map(sum, seen))
    np.testing.assert_array_equal(selector.fitness_values_, selector.population_ @ range(n_columns))
    assert (np.diff(selector.fitness_history_, axis=0) >= 0).all()


def test_a_child_is_the_union_of_two_breeders():
    start = np.eye(6, dtype=bool)
    settings = {"population_size": 6, "n_breeders": 2, "mutation_rate": 0, "generations": 1}
    _, seen = scored_masks(6, initial_population=start, **settings)
    assert seen[6:] == [{4, 5}]


def test_a_mutation_swaps_exactly_the_stated_number():
    start = [[True] * 5 + [False] * 15] * 40
    settings = {"mutation_rate": 1, "n_mutation_features": 2, "generations": 1, "random_state": 0}
    _, (parent, *children) = scored_masks(20, n_features=5, initial_population=start, **settings)
    assert {(len(child - parent), len(child)) for child in children} == {(2, 5)}


def test_a_fitter_initial_mask_of_another_size_endures():
    selector, _ = scored_masks(6, n_features=2, initial_population=[[1] * 6], **QUICK)
    assert selector.population_.sum(axis=1).tolist() == [6, 2, 2, 2]


def test_fitness_is_the_cross_validated_score(wine):
    X, y = wine
    folds = {"cv": GroupKFold(3), "scoring": "neg_log_loss"}
    groups = np.arange(len(y)) % 7
    selector = EvolutionaryFeatureSelection(GaussianNB(), **folds, **QUICK).fit(X, y, groups)
    expected = cross_val_score(GaussianNB(), selector.transform(X), y, groups=groups, **folds)
    assert selector.fitness_values_[0] == expected.mean()


def test_the_seed_fixes_a_random_predictor_whatever_the_jobs(wine):
    def history(n_jobs):
        selector = EvolutionaryFeatureSelection(ExtraTreeClassifier(), cv=2, n_jobs=n_jobs, **QUICK)
        return selector.fit(*wine).fitness_history_

    with parallel_config("threading"):
        np.testing.assert_array_equal(history(1), history(2))


def test_categories_and_gaps_reach_a_predictor_that_takes_them():
    X, y = load("credit_g")
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.05)
    predictor = make_pipeline(OrdinalEncoder(), SimpleImputer(), GaussianNB())
    selector = EvolutionaryFeatureSelection(predictor, **QUICK).fit(X, y)
    pd.testing.assert_frame_equal(selector.transform(X), X.loc[:, selector.support_])
    for gappy in X, X.convert_dtypes():
        with pytest.raises(ValueError, match="GaussianNB does not accept missing"):
            EvolutionaryFeatureSelection(GaussianNB(), **QUICK).fit(gappy, y)
    with pytest.raises(ValueError, match="Pass a classifier"):
        EvolutionaryFeatureSelection().fit(X.select_dtypes("number").fillna(0), y)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"scoring": r2_score}, "make_scorer"),
        ({"scoring": lambda y_true, y_pred: 0}, "make_scorer"),
        ({"scoring": ["r2"]}, "one scorer"),
        ({"scoring": "best"}, "scoring"),
        ({"scoring": make_scorer(lambda y_true, y_pred: np.nan)}, "NaN"),
        ({"n_features": 14}, "13 feature"),
        ({"n_breeders": 1}, "n_breeders"),
        ({"n_breeders": 4}, "less than population_size"),
        ({"mutation_rate": 1.5}, "mutation_rate"),
        ({"mutation_rate": np.nan}, "mutation_rate"),
        ({"mutation_rate": None}, "mutation_rate"),
        ({"generations": -1}, "generations"),
        ({"initial_population": [[True, False]]}, "13 booleans"),
        ({"initial_population": [range(13)]}, "13 booleans"),
        ({"initial_population": [[False] * 13]}, "no feature"),
    ],
)
def test_impossible_settings_are_named(wine, settings, message):
    with pytest.raises(ValueError, match=message):
        EvolutionaryFeatureSelection(LinearRegression(), **QUICK | settings).fit(*wine)


@parametrize_with_checks(
    [EvolutionaryFeatureSelection(**QUICK), EvolutionaryFeatureSelection(GaussianNB(), **QUICK)]
)
def test_estimator_checks(estimator, check):
    check(estimator)
