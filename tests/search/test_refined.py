from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_wine, make_classification

from fuzzy_gbml import FuzzyGBMLClassifier
from fuzzy_gbml.data.thinning import sample_rows
from fuzzy_gbml.data.validation import training_data


def fitted(X, y, **choices):
    return FuzzyGBMLClassifier(random_state=0, **choices).fit(X, y)


def uniform(n_rows, n_columns=6, seed=0):
    return np.random.default_rng(seed).random((n_rows, n_columns))


@pytest.fixture(scope="module")
def wine():
    X, y = load_wine(return_X_y=True, as_frame=True)
    return X, y, fitted(X, y)


@pytest.mark.parametrize(
    ("label", "most"),
    [
        (lambda X: X[:, 0] > 0.37, 1),
        (lambda X: (X[:, 0] > 0.37) & (X[:, 1] < 0.62), 2),
        (lambda X: X[:, 0] + X[:, 1] > 1, 4),
    ],
)
def test_a_simple_pattern_gets_a_few_conditions(label, most):
    X, new_X = uniform(2000), uniform(2000, seed=1)
    model = fitted(X, label(X))
    assert model.rule_base_.n_conditions <= most
    assert model.score(new_X, label(new_X)) > 0.985


def test_noise_gets_next_to_no_conditions():
    models = [fitted(uniform(500, 10, seed), np.arange(500) % 2) for seed in range(10)]
    assert np.mean([model.rule_base_.n_conditions for model in models]) <= 3


def test_the_front_runs_from_no_rules_and_the_cheapest_member_is_chosen(wine):
    *_, model = wine
    sizes = [member.n_conditions for member in model.front_]
    losses = np.array([member.training_loss for member in model.front_])
    assert sizes[0] == 0 and (np.diff(sizes) > 0).all() and (np.diff(losses) < 0).all()
    costs = losses + [member.size_cost for member in model.front_]
    assert model.rule_base_ is model.front_[costs.argmin()]
    assert model.select(max_rules=3).rule_base_.n_rules == 3


def test_every_rule_and_condition_changes_something(wine):
    X, _, model = wine
    for member in model.front_:
        assert len(set(member.antecedents)) == member.n_rules
        whole = member.predict_proba(X)
        for rule, terms in enumerate(member.antecedents):
            changes = [
                replace(member, weights=member.weights * (np.arange(member.n_rules) != rule))
            ]
            for term in terms:
                antecedents = list(member.antecedents)
                antecedents[rule] = tuple(other for other in terms if other != term)
                changes.append(replace(member, antecedents=tuple(antecedents)))
            assert all(abs(changed.predict_proba(X) - whole).max() > 1e-4 for changed in changes)


@pytest.mark.parametrize(
    "choice",
    [
        {"term_shapes": "ramps"},
        {"term_shapes": "triangles"},
        {"voting": "single_winner"},
        {"shrinkage": 0},
        {"size_penalty": 0},
        {"candidate_columns": 1},
        {"max_samples": 90},
        {"objectives": "rules"},
        {"objectives": "both"},
        {"objectives": "weighted"},
        {"survival": "controlled_elitism", "guidance": "guided"},
    ],
    ids=str,
)
def test_each_choice_can_be_changed_alone(wine, choice):
    X, y, model = wine
    changed = fitted(X, y, **choice)
    assert changed.score(X, y) > 0.9
    assert list(map(str, changed.front_)) != list(map(str, model.front_))


def test_patience_ends_a_stalled_run_unless_it_is_0():
    X = uniform(100)
    assert len(fitted(X, X[:, 0] > 0.5, generations=60, patience=5).history_) < 30
    assert len(fitted(X, X[:, 0] > 0.5, generations=60, patience=0).history_) == 61


def test_a_large_table_pays_for_a_small_but_certain_gain():
    random = np.random.default_rng(0)
    X = random.integers(2, size=(20_000, 4))
    y = random.logistic(size=len(X)) < (X - 0.5) @ [2, 1, 0.18, 0]
    assert fitted(X, y).rule_base_.used_columns == [0, 1, 2]


def test_the_history_counts_a_tie_of_all_votes_as_predict_does():
    model = fitted(np.zeros((30, 2)), np.arange(30) % 3)
    assert model.history_["best_error"].iloc[-1] == pytest.approx(2 / 3)


def test_threads_do_not_change_the_result():
    X, y = make_classification(1500, 8, random_state=0)
    one, two = (fitted(X, y, generations=8, n_jobs=n_jobs).front_ for n_jobs in (1, 2))
    assert list(map(str, one)) == list(map(str, two))


def test_a_sample_keeps_a_rare_class_and_the_class_shares():
    y = np.repeat([0, 1, 2], [900, 95, 5])
    sample = sample_rows(training_data(uniform(1000), y), 105, seed=0)
    assert np.bincount(sample.labels).tolist() == [50, 50, 5]
    assert np.bincount(sample.labels) * sample.class_weights == pytest.approx([900, 95, 5])


def test_rows_left_out_of_the_sample_are_still_counted(wine):
    X, y, _ = wine
    rules = fitted(X, y, max_samples=60).rule_base_
    assert sum(rules.n_decided) == len(y)
    assert rules.training_error == pytest.approx(np.mean(rules.predict(X) != y))


def test_categories_and_gaps_carry_their_signal():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {"shop": random.integers(200, size=3000).astype(str), "x": random.random(3000)}
    )
    X.loc[:1000, "shop"] = "main"
    y = (X["shop"] == "main") & (X["x"] > 0.5)
    model = fitted(X.mask(random.random(X.shape) < 0.03), y)
    assert model.score(X, y) > 0.99
    assert model.rule_base_.n_conditions < 10


def test_small_groups_that_are_fitted_exactly_keep_their_rules():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"shop": random.integers(100, size=4000), "x": random.random(4000)})
    y = (X["shop"] < 12) | (X["x"] > 0.8)
    model = fitted(X.mask(random.random(X.shape) < 0.02), y, categorical_features=["shop"])
    assert model.score(X, y) > 0.995


def test_hundreds_of_unrelated_categories_stay_out_of_the_rules():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"town": random.integers(300, size=900).astype(str), "x": random.random(900)})
    assert fitted(X, random.random(900) < X["x"]).rule_base_.used_columns == [1]


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(
            st.floats(-1e300, 1e300), st.sampled_from([0, 1, 2.5, np.nan]), st.integers(0, 2)
        ),
        min_size=1,
        max_size=30,
    ),
    st.sampled_from([1, 20]),
)
def test_any_finite_table_gets_probabilities_that_agree_with_predict(rows, copies):
    table = np.tile(rows, (copies, 1))
    X, y = table[:, :2], table[:, 2].astype(int)
    model = fitted(X, y, generations=3)
    probabilities = model.predict_proba(X)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert (model.classes_[probabilities.argmax(axis=1)] == model.predict(X)).all()
    assert all(np.isfinite(member.training_loss) for member in model.front_)
