"""What a reader of a `refined` model may rely on, in every member of the front."""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from conftest import load
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

from fuzzy_gbml import FuzzyGBMLClassifier

INF = np.inf


def fitted(X, y, **choices):
    return FuzzyGBMLClassifier(**{"random_state": 0} | choices).fit(X, y)


@cache
def front_of(name):
    X, y = load(name)
    return X, y.to_numpy(), fitted(X, y).front_


@pytest.mark.parametrize("name", ["heart_c", "glass", "diabetes", "vehicle"])
class TestEveryMember:
    def test_each_rule_is_true_alone_and_its_figures_say_so(self, name):
        X, y, front = front_of(name)
        for member in front:
            for rule, holds in zip(member.rules, member.compatibilities(X).T >= 0.5, strict=True):
                is_own = y == rule.label
                assert rule.coverage == pytest.approx(holds.mean())
                assert rule.confidence == pytest.approx(is_own[holds].mean())
                assert stats.binom.sf(is_own[holds].sum() - 1, holds.sum(), is_own.mean()) < 0.05

    def test_the_else_names_the_commonest_class_of_its_rows(self, name):
        X, y, front = front_of(name)
        for member in front:
            left = y[~(member.compatibilities(X) >= 0.5).any(axis=1)]
            counts = pd.Series(left if len(left) >= min(10, 0.02 * len(y)) else y).value_counts()
            assert counts.get(member.else_label) == counts.max()
            assert member.listing.otherwise.coverage == pytest.approx(len(left) / len(y))

    def test_no_two_rules_say_nearly_the_same(self, name):
        X, _, front = front_of(name)
        for member in front:
            rules = zip(member.consequents, member.compatibilities(X).T >= 0.5, strict=True)
            for (label, one), (other_label, other) in combinations(rules, 2):
                assert label != other_label or (one & other).sum() < 0.9 * (one | other).sum()

    def test_a_name_means_one_thing_and_only_real_gaps_are_mentioned(self, name):
        X, _, front = front_of(name)
        for member in front:
            conditions = {c[:3] for rule in member.rules for c in rule.conditions}
            assert len({each[:2] for each in conditions}) == len(conditions)
            assert "missing" not in str(member) or X.iloc[:, member.used_columns].isna().any(
                axis=None
            )


@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([2, 3]))
def test_no_category_that_a_rule_lists_belies_its_class(seed, n_classes):
    # Simpson's paradox: c adds to the risk, but is mostly found where the risk is low.
    random = np.random.default_rng(seed)
    group = random.choice([*"abcdefg"], 3000)
    is_old = random.random(3000) < np.where(group == "c", 0.05, 0.6)
    logits = 3.5 * is_old + 1.2 * np.isin(group, [*"abc"]) - 3
    is_ill = random.logistic(size=3000) < logits
    y = np.where(is_ill, 0, random.integers(1, n_classes, 3000))
    model = fitted(pd.DataFrame({"group": group, "is_old": is_old}), y, random_state=seed)
    alone = [rule for member in model.front_ for rule in member.rules if len(rule.conditions) == 1]
    lists = [(rule.label, c) for rule in alone if " or " in (c := rule.conditions[0]).term]
    assert lists
    for label, condition in lists:
        for category in condition.categories:
            is_own = y[group == category] == label
            assert stats.binom.cdf(is_own.sum(), len(is_own), (y == label).mean()) > 0.01


def with_noise(random, **signal):
    n_rows = len(next(iter(signal.values())))
    return pd.DataFrame(signal | {f"noise{i}": random.random(n_rows) for i in range(3)})


def missing_cell(random, n_rows):
    y = random.random(n_rows) < 0.3
    return with_noise(random, x=np.where(y, np.nan, random.random(n_rows))), y


def ticks(random, n_rows):
    y = random.random(n_rows) < 0.3
    return with_noise(random, x=np.where(y, "x", None)), y


def many_categories(random, n_rows):
    codes = random.integers(200, size=n_rows)
    return with_noise(random, x=codes.astype(str)), np.random.default_rng(5).random(200)[
        codes
    ] < 0.5


def ordered_levels(random, n_rows):
    codes, levels = random.integers(200, size=n_rows), [f"L{i * 7 % 200}" for i in range(200)]
    return with_noise(random, x=pd.Categorical.from_codes(codes, levels, ordered=True)), codes > 76


def rare_corner(random, n_rows):
    a, b = random.random((2, n_rows))
    return with_noise(random, a=a, b=b), (a > 0.968) & (b < 0.032)


def bands(random, n_rows):
    return with_noise(random, x=(x := random.random(n_rows))), (26 * x).astype(int)


def grid(random, n_rows):
    a, b = random.random((2, n_rows))
    return with_noise(random, a=a, b=b), (10 * a).astype(int) * 10 + (10 * b).astype(int)


@pytest.mark.parametrize(
    ("problem", "n_rows", "least"),
    [
        (missing_cell, 1500, 0.99),
        (ticks, 300, 0.99),
        (many_categories, 4000, 0.95),
        (ordered_levels, 1500, 0.95),
        (rare_corner, 20_000, 0.9),
        (bands, 1500, 0.95),
        (grid, 5000, 0.95),
    ],
)
def test_plain_problems(problem, n_rows, least):
    random = np.random.default_rng(0)
    model, (X, y) = fitted(*problem(random, n_rows), n_jobs=2), problem(random, 10 * n_rows)
    assert balanced_accuracy_score(y, model.predict(X)) >= least


def test_ten_rows_can_pay_for_a_clear_rule():
    X = np.random.default_rng(0).random((1000, 4))
    X[:10, 0] = np.linspace(0.05, 0.95, 10)
    y = X[:, 0] > 0.5
    assert fitted(X[:10], y[:10]).score(X[10:], y[10:]) > 0.95


def test_rows_that_the_sample_misses_still_count():
    random = np.random.default_rng(0)
    X = random.random((60_000, 3))
    is_in_corner = (X[:, 0] < 0.04) & (X[:, 1] < 0.04)
    model = fitted(X, (X[:, 2] > 0.5) | is_in_corner, max_samples=1000)
    assert model.predict(X[is_in_corner]).mean() > 0.9


@settings(max_examples=12)
@given(st.integers(0, 999), st.sampled_from([-1, 1]), st.sampled_from([None, "triangles"]))
def test_a_monotonic_constraint_holds_against_the_data(seed, sign, term_shapes):
    random = np.random.default_rng(seed)
    levels = pd.Categorical.from_codes(random.integers(4, size=600), [*"dbca"], ordered=True)
    X = pd.DataFrame({"x": random.normal(size=600), "level": levels, "z": random.random(600)})
    y = np.sin(3 * X.x) + levels.codes % 2 + 2 * X.z * np.sign(X.x) > random.normal(0.5, 0.3, 600)
    X.loc[:50, "x"] = np.nan
    constraints = {"x": sign, "level": -sign}
    model = fitted(X, y, monotonic_cst=constraints, term_shapes=term_shapes, generations=15)
    for name, values in ("x", np.linspace(-5, 5, 41)), ("level", [*"dbca"]):
        rows = pd.concat([X[40:70].assign(**{name: value}) for value in values])
        for member in model.front_:
            curves = member.predict_proba(rows)[:, 1].reshape(len(values), -1)
            assert (constraints[name] * np.diff(curves, axis=0) >= -1e-9).all()


@pytest.mark.parametrize("method", ["original", "refined"])
def test_max_conditions_bounds_every_member(method):
    model = fitted(*load("diabetes"), method=method, max_conditions=5, generations=30)
    assert (model.population_.reshape(len(model.population_), -1) > 0).sum(axis=1).max() <= 5
    assert 4 <= max(member.n_conditions for member in model.front_) <= 5


def test_a_cap_that_leaves_classes_out_says_which():
    with pytest.warns(
        UserWarning, match=r"With max_conditions=2, 3 classes can never be predicted"
    ):
        fitted(*load("glass"), max_conditions=2)


@pytest.mark.parametrize("method", ["proposal2", "refined"])
def test_a_users_terms_are_neither_moved_nor_renamed(method):
    random = np.random.default_rng(0)
    X = with_noise(random, bmi=random.uniform(15, 40, 500))
    terms = {"normal": (17, 19, 24, 26), "obese": (29, 31, INF, INF), "thin": (-INF, -INF, 17, 17)}
    model = fitted(X, X.bmi > 28, method=method, terms={"bmi": terms}, generations=30)
    used = {
        (c.term, c.breakpoints)
        for member in model.front_
        for rule in member.rules
        for c in rule.conditions
        if c.feature == "bmi"
    }
    assert ("obese", terms["obese"]) in used and used <= terms.items()


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from(["iris", "vehicle", "glass"]))
def test_a_printed_member_is_the_one_that_was_fitted_also_where_classes_tie(seed, name):
    X, y = load(name)
    rows = (
        y.groupby(y)
        .sample(min(y.value_counts().min() * 3, 50), replace=True, random_state=seed)
        .index
    )
    model = fitted(
        X.loc[rows].mask(np.eye(len(rows), X.shape[1], dtype=bool)),
        y[rows],
        generations=30,
        random_state=seed,
    )
    assert max(member.log_loss - member.training_loss for member in model.front_) < 0.01
