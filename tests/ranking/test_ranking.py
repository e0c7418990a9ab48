import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from conftest import FROZEN, load
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import parametrize_with_checks

from fuzzy_gbml import InformationSelector, average_ranks, rank_features
from fuzzy_gbml.data.validation import training_data
from fuzzy_gbml.ranking import CRITERIA, criterion_ranks, entropies
from fuzzy_gbml.utils import limits

FEAST = json.loads((FROZEN / "rankings.json").read_text())


def entropy(*columns):
    shares = np.array([*Counter(zip(*columns, strict=True)).values()]) / len(columns[0])
    return -(shares * np.log2(shares)).sum()


def information(a, b, given=None):
    given = given or [0] * len(a)
    return entropy(a, given) + entropy(b, given) - entropy(a, b, given) - entropy(given)


def naive_score(criterion, x, picked, y):
    relevance = information(x, y)
    if criterion == "mim" or not picked:
        return relevance
    joint = np.array([information([*zip(x, j, strict=True)], y) for j in picked])
    redundancy = np.array([information(x, j) for j in picked])
    conditional = np.array([information(x, j, y) for j in picked])
    return {
        "cmim": min(relevance, *(information(x, y, j) for j in picked)),
        "jmi": joint.sum(),
        "disr": (joint / [entropy(x, j, y) or 1 for j in picked]).sum(),
        "icap": relevance - np.maximum(0, redundancy - conditional).sum(),
        "condred": relevance + conditional.sum(),
        "cife": relevance - redundancy.sum() + conditional.sum(),
    }[criterion]


def naive_bins(column, is_categorical, n_bins):
    if not is_categorical:
        scaled = (column - column.min()) / (column.max() - column.min() or 1)
        column = np.minimum(n_bins - 1, np.floor(scaled * n_bins))
    return column.fillna(-1).tolist()


def naive_ranking(criterion, columns, y):
    order, scores = [], []
    while left := [k for k in range(len(columns)) if k not in order]:
        values = [naive_score(criterion, columns[k], [columns[j] for j in order], y) for k in left]
        scores.append(max(values))
        order.append(next(k for k, v in zip(left, values, strict=True) if v >= max(values) - 1e-12))
    return order, scores


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("name", ["wine", "glass", "sonar"])
def test_rankings_equal_feast(name, criterion):
    ranking, expected = rank_features(*load(name), criterion), FEAST[name][criterion]
    np.testing.assert_allclose(ranking.scores, expected["scores"], atol=1e-9)
    swapped = ranking.scores[ranking.order != expected["order"]]
    assert all(np.isclose(swapped, score, rtol=0, atol=1e-12).sum() > 1 for score in swapped)


@given(
    seed=st.integers(0, 2**32 - 1),
    n_rows=st.sampled_from([1, 2, 7, 40, 150]),
    n_classes=st.sampled_from([1, 2, 5, 60]),
    n_bins=st.sampled_from([2, 3, 10]),
)
def test_rankings_equal_the_naive_ones(seed, n_rows, n_classes, n_bins):
    rng = np.random.default_rng(seed)
    n_columns = rng.integers(1, 6)
    X = pd.DataFrame(rng.integers(rng.choice([1, 2, 11, 300], n_columns), size=(n_rows, n_columns)))
    X = X.mask(rng.random(X.shape) < rng.choice([0, 0, 0.2, 1], n_columns))
    is_categorical, y = rng.random(n_columns) < 0.4, rng.integers(n_classes, size=n_rows)
    columns = [naive_bins(X[k], is_categorical[k], n_bins) for k in X]
    shared = criterion_ranks(X.to_numpy(float), is_categorical, y, None, n_bins)
    for criterion, ranks in zip(CRITERIA, shared, strict=True):
        order, scores = naive_ranking(criterion, columns, y.tolist())
        alone = rank_features(X, y, criterion, n_bins=n_bins, categorical_features=is_categorical)
        assert alone.order.tolist() == ranks.argsort().tolist() == order
        np.testing.assert_allclose(alone.scores, scores, atol=1e-10)


def test_average_ranks_are_the_mean_of_the_criteria(wine):
    ranks = [np.argsort(FEAST["wine"][criterion]["order"]) + 1 for criterion in CRITERIA]
    np.testing.assert_allclose(average_ranks(*wine), np.mean(ranks, axis=0))
    np.testing.assert_array_equal(average_ranks(*wine, "mim"), ranks[0])


def test_slicing_the_work_changes_nothing(wine, monkeypatch):
    expected = average_ranks(*wine)
    monkeypatch.setattr(entropies, "_VALUES_PER_CALL", 400)
    monkeypatch.setattr(entropies, "_VALUES_PER_BINNING_BLOCK", 50)
    np.testing.assert_array_equal(average_ranks(*wine), expected)


def test_the_widest_range_of_floats_is_binned():
    ranking = rank_features([[0, -1.7e308], [0, 0], [0, 1.7e308]], [0, 1, 2], "mim")
    np.testing.assert_allclose(ranking.scores, [np.log2(3), 0], atol=1e-12)


def test_only_the_table_of_all_pairs_is_refused_for_memory(monkeypatch):
    X, y = np.random.default_rng(0).random((6, 1000)), [0, 1] * 3
    monkeypatch.setattr(limits, "_available_memory", lambda: 1_000_000)
    with pytest.raises(MemoryError, match=r"1,000 features.*8 MB"):
        average_ranks(X, y)
    assert sorted(rank_features(X, y).order) == [*range(1000)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"criterion": "best"}, "'best'.*mim, cmim"),
        ({"criterion": []}, "No criterion"),
        ({"n_bins": 1}, "n_bins"),
        ({"n_features": 0}, "n_features"),
        ({"n_features": 14}, "13 feature"),
    ],
)
def test_bad_settings_are_named(wine, settings, message):
    with pytest.raises(ValueError, match=message):
        InformationSelector(**settings).fit(*wine)


def test_selector_keeps_the_best_columns(wine):
    assert InformationSelector("cmim", 4).fit(*wine).order_.tolist() == [6, 9, 0, 12]
    by_all = InformationSelector(None).fit(*wine).get_support()
    assert by_all.sum() == 6
    assert average_ranks(*wine)[by_all].max() <= average_ranks(*wine)[~by_all].min()


def test_selector_keeps_names_and_types_and_refuses_other_columns():
    X, y = load("credit_g")
    selector = InformationSelector(n_features=5).fit(X, y)
    pd.testing.assert_frame_equal(selector.transform(X), X[selector.get_feature_names_out()])
    with pytest.raises(ValueError, match="same order"):
        selector.transform(X.iloc[:, ::-1])


@parametrize_with_checks([InformationSelector(), InformationSelector(None)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_ranking_with_no_time_orders_by_the_first_scores(wine):
    data = training_data(*wine)
    arguments = data.values, data.columns.is_categorical, data.labels, ["mim", "jmi", "cife"]
    rushed, whole = criterion_ranks(*arguments, seconds=0), criterion_ranks(*arguments)
    assert (np.sort(rushed) == np.arange(1, 14)).all()
    assert (rushed[0] == whole[0]).all()
    assert ((rushed <= 2) == (whole <= 2)).all()
    assert (rushed != whole).any()
