"""The summed scorer's kernels against naive versions."""

from itertools import combinations, combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from engine import individual, random_data, ready
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import log_softmax

from fuzzy_gbml import FuzzyGBMLClassifier, refit
from fuzzy_gbml.search import RuleSetProblem, SummedVotes
from fuzzy_gbml.search.arrays.pool import NUMBER_BITS
from fuzzy_gbml.search.summed.gathering import _DAMPING

UNPENALISED = SummedVotes(shrinkage=0, size_penalty=0)
SEEDS = st.integers(0, 10_000)


def one_column(seed, kind):
    """Return eight values or six categories, each with its own odds."""
    random = np.random.default_rng(seed)
    x = random.integers(8 if kind == "numbers" else 6, size=600)
    odds = (
        random.random(8)
        if kind == "categories"
        else 0.1 + 0.8 / (1 + (np.arange(8) - seed % 8) ** 2)
    )
    return (
        pd.DataFrame({"x": x if kind == "numbers" else pd.Categorical(x)}),
        x,
        random.random(600) < odds[x],
    )


def proposal(X, y):
    """Return the class, memberships and gain of the last rule proposed for an empty set."""
    scoring = ready(RuleSetProblem(X, y, scorer=UNPENALISED))
    scoring.measure(sets := scoring.new_sets(1))
    scoring.michigan_step(sets, 0.0, None)
    aim = scoring._workers._workspaces[0].aim[0]
    term = scoring._maker._term(int(aim["number"]) & NUMBER_BITS)
    degrees = type(scoring.terms)((term,)).memberships(0, scoring._table.values[:, 0])
    return aim["label"], degrees, aim["gain"]


def naive_gain(degrees, is_own):
    """One damped Newton step on a rule's weight, with the base vote free."""
    share, centred = is_own.mean(), degrees - degrees.mean()
    gradient = max(centred @ (is_own - share), 0)
    hessian = share * (1 - share) * centred @ centred
    return gradient**2 / (hessian + 2 * _DAMPING * gradient + 1e-9) / 2


@pytest.mark.parametrize("kind", ["numbers", "categories"])
@given(seed=SEEDS)
def test_a_gain_is_that_of_one_newton_step(kind, seed):
    X, _, y = one_column(seed, kind)
    label, degrees, gain = proposal(X, y)
    assert gain == pytest.approx(naive_gain(degrees, y == label), rel=0.01)


@given(SEEDS)
def test_screening_finds_the_best_set_of_categories(seed):
    X, x, y = one_column(seed, "categories")
    label, _, gain = proposal(X, y)
    sets = (members for size in range(1, 6) for members in combinations(range(6), size))
    assert gain >= 0.97 * max(naive_gain(np.isin(x, each), y == label) for each in sets)


@given(SEEDS)
def test_screening_comes_near_the_best_trapezoid(seed):
    X, x, y = one_column(seed, "numbers")
    label, _, gain = proposal(X, y)
    corners = (
        c for c in combinations_with_replacement(range(-1, 9), 4) if c[0] < c[1] and c[2] < c[3]
    )
    best = max(naive_gain(np.interp(x, each, [0, 1, 1, 0]), y == label) for each in corners)
    assert 0.8 * best <= gain <= 1.01 * best


def least_log_loss(rules, X, y):
    """Return the least that these rules reach, with no base vote above the ELSE's."""
    n_classes, top = len(rules.base_votes), rules.base_votes.argmax()
    degrees, to_class = rules.compatibilities(X), np.eye(n_classes)[rules.consequents]

    def loss_and_gradient(unknowns):
        logs = log_softmax(unknowns[:n_classes] + (degrees * unknowns[n_classes:]) @ to_class, 1)
        misses = (np.exp(logs) - np.eye(n_classes)[y]) / len(y)
        by_rule = (degrees.T @ misses * to_class).sum(axis=1)
        return -logs[np.arange(len(y)), y].mean(), np.append(misses.sum(axis=0), by_rule)

    fitted = np.append(rules.base_votes, rules.weights).astype(float)
    assert rules.log_loss == pytest.approx(loss_and_gradient(fitted)[0], abs=1e-5)
    bounds = [(0 if i == top else None, 0) for i in range(n_classes)] + [(0, None)] * rules.n_rules
    return minimize(loss_and_gradient, 0 * fitted, jac=True, bounds=bounds).fun


@settings(max_examples=8)
@given(SEEDS, st.integers(2, 4))
def test_the_weights_minimise_the_log_loss(seed, n_classes):
    X, y = random_data(seed, 400, 3, n_classes, missing=0.05)
    y = np.where(np.arange(400) % 4, y, np.roll(y, 1))
    model = FuzzyGBMLClassifier(shrinkage=0, generations=5, random_state=0).fit(X, y)
    rules = refit(model.select(max_rules=6), X, y).rule_base_
    assert rules.log_loss == pytest.approx(least_log_loss(rules, X, y), abs=2e-3)


def test_a_fit_reaches_the_least_loss_where_many_base_votes_press_on_the_elses():
    random = np.random.default_rng(0)
    y = np.arange(1200) % 30
    X = random.normal(size=(30, 4))[y] + random.normal(size=(1200, 4))
    model = FuzzyGBMLClassifier(shrinkage=0, generations=30, random_state=0).fit(X, y)
    rules = refit(model, X, y).rule_base_
    assert rules.log_loss == pytest.approx(least_log_loss(rules, X, y), abs=2e-3)


@settings(max_examples=8)
@given(SEEDS)
def test_a_weighted_row_counts_as_a_repeated_one(seed):
    X, y = random_data(seed, 200, 3, 2)
    y, counts = np.where(np.arange(200) % 4, y, 1 - y), np.arange(200) % 3 + 1
    model = FuzzyGBMLClassifier(generations=5, random_state=0).fit(X, y)
    options = {"scorer": SummedVotes("triangles"), "objectives": ["loss", "error", "conditions"]}
    weighted = RuleSetProblem(X, y, sample_weight=counts, **options)
    repeated = RuleSetProblem(X.repeat(counts, axis=0), y.repeat(counts), **options)
    x = np.full((1, weighted.n_var), -1)
    weighted.antecedents(x)[0, :6] = np.vstack([np.eye(3), 2 * np.eye(3)])
    np.testing.assert_allclose(weighted.evaluate(x), repeated.evaluate(x), rtol=0.01)
    ours, theirs = (
        refit(model, X, y, sample_weight=counts),
        refit(model, X.repeat(counts, axis=0), y.repeat(counts)),
    )
    assert ours.rule_base_.log_loss == pytest.approx(theirs.rule_base_.log_loss, rel=0.01)


@pytest.mark.parametrize(("n_second", "is_true"), [(20, True), (19, False)])
def test_the_else_is_never_put_right_by_moving_a_base_vote_far(n_second, is_true):
    y = np.repeat([0, 1, 2], [20, n_second, 10])
    scoring = ready(RuleSetProblem(np.arange(len(y))[:, None], y, scorer=SummedVotes()))
    scoring.measure(sets := scoring.new_sets(1))
    sets.inherited[0, :3] = -5, 0, -5
    model, verdict = scoring._maker.model(scoring.pool, sets, 0)
    assert (model.base_votes.tolist(), verdict) == ([0, 5, 0], is_true)


@pytest.mark.parametrize("else_class", [0, 1])
def test_a_measured_error_gives_a_tie_to_the_else_as_the_model_does(else_class):
    x = np.repeat([0, 0, 0.4, 1], [30, 10, 40, 20])[:, None]
    y = np.repeat([1 - else_class, else_class], [30, 70])
    terms = {0: {"high": (0, 1, np.inf, np.inf)}}
    problem = RuleSetProblem(x, y, ["error", "rules"], scorer=UNPENALISED, terms=terms)
    one_rule = individual(problem, [[1]])
    assert problem.evaluate(one_rule) == pytest.approx([0.3, 1])
    assert problem.rule_base(one_rule).error(x, y) == pytest.approx(0.3)


def test_a_set_takes_from_its_batch_a_rule_that_it_would_not_find():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(2, size=(2000, 40))).astype("category")
    y = X[[3, 17, 25, 38]].eq(1).all(axis=1)
    problem = RuleSetProblem(X, y, scorer=SummedVotes(candidate_columns=1))
    rule = np.isin(np.arange(40), [3, 17, 25, 38]) * 2
    scoring = ready(problem, 200)

    def solved_beside(antecedents):
        empty = individual(problem, np.empty((0, 40)))
        sets = scoring.decode([individual(problem, antecedents)] * 10 + [empty] * 50)
        scoring.measure(sets)
        scoring.michigan_step(sets, 0.0, None)
        return (scoring.measure(sets)[10:, -1] == 0).sum()

    assert solved_beside(np.empty((0, 40))) == 0
    assert solved_beside([rule]) >= 3
