import pickle
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from conftest import load
from engine import random_data
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from fuzzy_gbml import FuzzyGBMLClassifier
from fuzzy_gbml.choices import DEFAULT_METHOD, METHODS, OBJECTIVES
from fuzzy_gbml.search.pareto import non_dominated

PAPER_METHODS = ["original", "proposal1", "proposal2"]
# One of each way to combine votes.
both_kinds = pytest.mark.parametrize("method", sorted({"proposal2", DEFAULT_METHOD}))


def quick(method=DEFAULT_METHOD, **settings):
    small = {"generations": 20, "population_size": 40, "random_state": 0}
    return FuzzyGBMLClassifier(method, **small | settings)


def printed(model):
    return [str(member) for member in model.front_]


@parametrize_with_checks(
    [quick("proposal2"), quick(DEFAULT_METHOD)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "The search draws rows at random."
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("objectives", OBJECTIVES)
@pytest.mark.parametrize("method", PAPER_METHODS)
def test_the_front_is_non_dominated_and_every_rule_wins_a_row(method, objectives):
    X, y = load("glass")
    model = quick(method, objectives=objectives, max_rules=6, max_rule_length=2).fit(X, y)
    measures = np.array([(m.training_loss, m.n_rules, m.n_conditions) for m in model.front_])
    assert non_dominated([[*member.objectives.values()] for member in model.front_]).all()
    assert (np.diff(measures[:, 2 if objectives == "conditions" else 1]) >= 0).all()
    assert model.rule_base_.training_loss == measures[:, 0].min()
    for member in model.front_:
        assert member.n_rules <= 6
        assert all(len(rule.conditions) <= 2 and rule.n_decided > 0 for rule in member.rules)
        assert member.training_error == np.mean((member.predict(X) != y) | member.rejected(X))


def test_history_has_a_row_per_generation(wine):
    model = quick("proposal1").fit(*wine)
    history = model.history_
    assert history.generation.tolist() == list(range(21))
    assert history.evaluations.tolist() == list(range(40, 841, 40))
    assert history.best_error.is_monotonic_decreasing
    assert history.seconds.is_monotonic_increasing
    assert history.hypervolume.iloc[-1] > history.hypervolume.iloc[0]
    assert history.best_error.iloc[-1] == pytest.approx(model.rule_base_.training_loss)


def test_plain_nsga2_does_not_collapse_to_one_rule_sets():
    model = FuzzyGBMLClassifier("original", generations=300, random_state=0).fit(*load("glass"))
    assert model.history_.mean_rules.iloc[-1] > 2.5


def test_a_method_is_only_its_choices(wine):
    spelled_out = quick("original", survival="controlled_elitism", guidance="guided")
    assert printed(spelled_out.fit(*wine)) == printed(quick("proposal2").fit(*wine))
    assert printed(quick("proposal1").fit(*wine)) != printed(quick("original").fit(*wine))


@both_kinds
@pytest.mark.parametrize(
    "labels",
    [["a", "b"], [False, True], [10, 30], [1.0, 2.0], pd.array(["x", "y"], dtype="category")],
)
def test_labels_come_back_as_given(method, labels):
    X, y = random_data(0, 60, 2, 2)
    y = pd.Series(labels).take(y)
    predicted = quick(method).fit(X, y).predict(X).tolist()
    assert {(type(v), v) for v in predicted} == {(type(v), v) for v in y.tolist()}


@both_kinds
@given(seed=st.integers(0, 999))
def test_predict_is_the_argmax_of_predict_proba_on_data_full_of_ties(method, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 3, (24, 3)), rng.integers(0, 3, 24)
    model = quick(method, generations=3, population_size=10).fit(X, y)
    new = np.where(rng.random((99, 3)) < 0.1, np.nan, rng.integers(-1, 4, (99, 3)))
    for member in model.front_:
        probabilities = member.predict_proba(new)
        assert (model.classes_[probabilities.argmax(axis=1)] == member.predict(new)).all()
        assert probabilities.sum(axis=1) == pytest.approx(1)


@both_kinds
def test_the_seed_alone_settles_the_result(method):
    X, y = random_data(0, 6000, 4, 3)
    X, state = (X * 8).round(), np.random.get_state()[1].copy()  # noqa: NPY002
    expected = printed(quick(method, generations=3).fit(X, y))
    for same in (X.astype(np.float32), X.astype(int), np.asfortranarray(X), X.tolist()):
        assert printed(quick(method, generations=3, n_jobs=2).fit(same, y)) == expected
    quick(method, generations=1, random_state=None).fit(X[:50], y[:50])
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_cross_validation_with_two_jobs(wine, backend):
    with joblib.parallel_config(backend):
        scores = cross_val_score(quick(), *wine, cv=2, n_jobs=2)
    assert (scores == cross_val_score(quick(), *wine, cv=2)).all()


def test_grid_search_over_a_pipeline_pickles(wine):
    X, y = wine
    grid = {"fuzzygbmlclassifier__max_rules": [1, 8]}
    search = GridSearchCV(make_pipeline(StandardScaler(), quick()), grid, cv=2).fit(X, y)
    assert search.best_params_ == {"fuzzygbmlclassifier__max_rules": 8}
    assert (pickle.loads(pickle.dumps(search)).predict_proba(X) == search.predict_proba(X)).all()


def test_reordered_or_renamed_columns_are_never_misread(wine):
    X, y = wine
    model = quick().fit(X, y)
    for changed in (X[X.columns[::-1]], X.rename(columns={"hue": "tint"})):
        with pytest.raises(ValueError, match="feature names"):
            model.predict(changed)
    numbered = pd.DataFrame(X.to_numpy())
    model.fit(numbered, y)
    assert (model.predict(numbered.iloc[:, ::-1]) == model.predict(numbered)).all()


def test_a_refit_keeps_nothing_and_a_failed_one_loses_nothing(wine):
    X, y = random_data(0, 50, 3, 2)
    model = quick().fit(*wine).fit(X, y)
    assert printed(model) == printed(quick().fit(X, y))
    assert not hasattr(model, "feature_names_in_")
    with pytest.raises(ValueError, match="continuous"):
        model.fit(wine[0], wine[0]["hue"])
    assert model.score(X, y) > 0.8


def test_select_returns_a_copy_with_another_member(wine):
    model = quick("proposal1", generations=100).fit(*wine)
    chosen, small = model.rule_base_, model.select(max_rules=2)
    assert small.rule_base_.n_rules == 2
    assert (small.predict(wine[0]) == small.rule_base_.predict(wine[0])).all()
    assert model.rule_base_ is chosen
    assert model.select(index=0).rule_base_ is model.front_[0]
    assert model.select(max_conditions=6).rule_base_.n_conditions <= 6
    with pytest.raises(ValueError, match="least is 1 for max_rules"):
        model.select(max_rules=0)


@both_kinds
def test_balanced_weights_find_the_rare_class(method):
    rng = np.random.default_rng(0)
    y = np.arange(1000) < 40
    X = rng.normal(size=(1000, 2)) + 1.2 * y[:, None]
    plain, balanced = (quick(method, class_weight=w).fit(X, y) for w in (None, "balanced"))
    assert plain.predict(X[y]).mean() < 0.6 < balanced.predict(X[y]).mean()


@both_kinds
def test_max_time_ends_the_run(wine, method):
    model = quick(method, generations=10**9, max_time=1e-9).fit(*wine)
    assert len(model.history_) == 1


AWKWARD = {
    "a constant column": ([[0, 5], [1, 5], [8, 5], [9, 5]] * 5, [0, 0, 1, 1] * 5, 1.0),
    "only constant columns": ([[5]] * 3, [0, 1, 1], 2 / 3),
    "no valid rule": ([[0], [0], [1], [1]], [0, 1, 0, 1], 0.5),
    "an empty column": ([[0, np.nan], [1, np.nan]] * 10, [0, 1] * 10, 1.0),
    "one class": ([[0], [1], [2]], ["a"] * 3, 1.0),
    "one row": ([[1, 2]], [7], 1.0),
    "a class of one row": ([[0]] * 10 + [[5]] * 10 + [[9]], [0] * 10 + [1] * 10 + [2], 20 / 21),
    "more features than rows": (*random_data(0, 20, 300, 2), 0.9),
    "huge values": ([[-1e300], [1e300]] * 10, [0, 1] * 10, 1.0),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_works(method, case):
    X, y, accuracy = AWKWARD[case]
    model = FuzzyGBMLClassifier(method, generations=10, random_state=0).fit(X, y)
    assert model.score(X, y) >= accuracy
    assert "ELSE" in str(model.rule_base_)


@pytest.mark.parametrize("method", METHODS)
def test_mixed_columns_with_gaps_work_as_they_are(method):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "text": rng.choice(["red", "blue", "green"], 300),
            "category": pd.Categorical(rng.integers(0, 200, 300)),
            "flag": pd.array(rng.random(300) < 0.5, dtype="boolean"),
            "count": pd.array(rng.integers(0, 9, 300), dtype="Int64"),
        }
    )
    y = (X.text == "red") & X.flag
    X = X.mask(rng.random(X.shape) < 0.03)
    model = quick(method).fit(X, y)
    assert model.score(X, y) > 0.95
    new = pd.DataFrame([["pink", 999, True, 3], [None] * 4], columns=X.columns)
    assert model.predict(new).tolist() == [False, False]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "best"}, "original, proposal1, proposal2"),
        ({"criteria": ["mrmr"]}, "mim, cmim"),
        ({"objectives": "size"}, "rules, conditions"),
        ({"population_size": 1}, "population_size"),
        ({"population_size": 10**6}, "limit of 10,000"),
        ({"generations": 2.5}, "generations"),
        ({"max_rules": 0}, "max_rules"),
        ({"dont_care_probability": np.nan}, "dont_care_probability"),
        ({"elitism_ratio": 1}, "elitism_ratio"),
        ({"factor": True}, "factor"),
        ({"max_time": 0}, "max_time"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"class_weight": {1: -1}}, "class_weight"),
        ({"class_weight": {"1": 2}}, "class_weight"),
        ({"class_weight": "even"}, "class_weight"),
        ({"categorical_features": ["tint"]}, "tint"),
        ({"method": "proposal2", "probability_function": lambda ranks: ranks}, "from 0 to 1"),
    ],
)
def test_a_bad_parameter_is_named(wine, settings, message):
    with pytest.raises(ValueError, match=message):
        quick(**settings).fit(*wine)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (pd.DataFrame({"a": [1, np.inf]}), [0, 1], "'a' holds infinity"),
        (pd.DataFrame({"a": [1, "2kg"]}), [0, 1], "'a' is numeric.*2kg"),
        (pd.DataFrame({"a": pd.to_datetime(["2020", "2021"])}), [0, 1], "'a' holds dates"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), [0], "named 'a'"),
        (pd.DataFrame({"a": []}), [], "0 sample"),
        (np.zeros((2, 50_001)), [0, 1], "limit of 50,000"),
        (np.zeros((1001, 1)), np.arange(1001), "limit of 1,000"),
        ([[1], [2]], [0.5, 1.5], "continuous"),
        ([[1], [2]], ["a", None], "missing labels"),
        ([[1], [2]], ["a", np.nan], "missing labels"),
        ([[1], [2]], [0], "inconsistent"),
    ],
)
def test_bad_data_is_named(X, y, message):
    with pytest.raises(ValueError, match=message):
        quick().fit(X, y)


def test_mixed_column_names_fail_before_the_search():
    X = pd.DataFrame({"a": [0.0, 1.0], 2: [1.0, 0.0]})
    with pytest.raises(TypeError, match="string names"):
        FuzzyGBMLClassifier("original", generations=10**9).fit(X, [0, 1])


@pytest.mark.parametrize("method", METHODS)
def test_a_row_of_weight_0_has_no_effect(method):
    X, y = load("heart_c")
    junk = X.head(30).apply(lambda column: column * 50 if column.dtype.kind == "f" else column)
    weights = np.r_[np.zeros(30), 1 + np.arange(len(y)) % 3]
    with_junk = quick(method).fit(pd.concat([junk, X]), [*y[::-1][:30], *y], weights)
    assert printed(with_junk) == printed(quick(method).fit(X, y, weights[30:]))
    assert printed(with_junk) != printed(quick(method).fit(X, y))


@both_kinds
def test_heavy_rows_win(method):
    X, y = np.tile([[0.0], [1.0]], (100, 1)), np.tile([0, 1, 1, 0], 50)
    weights = np.tile([0.9, 0.9, 0.1, 0.1], 50)
    assert quick(method).fit(X, y, weights).predict([[0], [1]]).tolist() == [0, 1]
    assert quick(method).fit(X, y, 1 - weights).predict([[0], [1]]).tolist() == [1, 0]


OTHER_VALUES = {
    "shrinkage": 2.0, "size_penalty": 9.0, "candidate_columns": 1, "max_samples": 60, "factor": 9,
    "criteria": ["condred"], "n_bins": 2, "half_guided_above": 3, "elitism_ratio": 0.95,
    "rule_weight": lambda c: c.max(axis=1), "probability_function": lambda ranks: ranks < 4,
    "initial_rules": 2, "dont_care_probability": 0.3, "crossover_probability": 0.5,
    "mutation_probability": 0.5, "michigan_probability": 0.1, "patience": 1, "max_rule_length": 1,
}  # fmt: skip


@pytest.mark.parametrize("method", METHODS)
def test_a_keyword_changes_the_result_or_gets_a_warning(wine, method):
    plain = quick(method, population_size=20).fit(*wine)
    for name, value in OTHER_VALUES.items():
        with warnings.catch_warnings(record=True, action="always") as caught:
            model = quick(method, population_size=20, **{name: value}).fit(*wine)
        is_idle = np.array_equal(model.population_, plain.population_)
        assert [str(each.message).split(",")[0] for each in caught] == [
            f"{name} has no effect"
        ] * is_idle
        assert model.settings_[name] in (value, tuple(np.atleast_1d(value)))
