"""The single winner's kernels against the naive method."""

import naive
import numpy as np
import pytest
from engine import add_rules, antecedent_of, as_lists, as_sets, individual, random_data, ready
from hypothesis import example, given
from hypothesis import strategies as st

from fuzzy_gbml import FuzzyGBMLClassifier
from fuzzy_gbml.search import HybridGBML, RuleSetProblem
from fuzzy_gbml.search.scoring import LOSS
from fuzzy_gbml.search.single_winner import tiles


def random_antecedents(rng, n_rules, n_features):
    shape = n_rules, n_features
    return rng.integers(1, 15, shape) * (rng.random(shape) < 0.5)


def check_against_naive(seed, n_rows, n_features, n_classes, missing, n_jobs=1):
    rng = np.random.default_rng(seed)
    X, y = random_data(seed, n_rows, n_features, n_classes, missing)
    class_weights = rng.uniform(0.5, 2, n_classes)
    problem = RuleSetProblem(X, y, class_weight=dict(enumerate(class_weights)), n_jobs=n_jobs)
    scoring, table = ready(problem), naive.memberships(X)
    pool, antecedents = scoring.pool, random_antecedents(rng, 40, n_features)

    for rule in add_rules(scoring, antecedents):
        label, weight = naive.learn(table, antecedents[rule], y, class_weights) or (-1, None)
        assert pool.classes[rule] == label
        assert weight is None or pool.weights[rule] == pytest.approx(weight, abs=1e-5)

    valid = np.flatnonzero(pool.classes[:40] >= 0)
    if not len(valid):
        return
    lists = [rng.choice(valid, size) for size in (1, 3, 12)]
    sets = as_sets(lists)
    losses = scoring.measure(sets)[:, LOSS]
    missed, tally = scoring.details(sets, np.arange(3), scoring.rows)
    wins, models = scoring.wins_a_row(sets), scoring.rule_bases(sets)
    predicted, rejected = scoring.decide(sets, X)
    for member, rules in enumerate(lists):
        classes, size = pool.classes[rules], len(rules)
        winners = naive.winners(table, antecedents[rules], classes, pool.weights[rules])
        right = (winners >= 0) & (classes[winners] == y)
        shares = class_weights[y] / class_weights[y].sum()
        assert losses[member] == pytest.approx(shares[~right].sum(), abs=1e-8)
        fitness = np.bincount(winners[right], shares[right], size)
        assert tally[member, :size] / scoring.total_weight == pytest.approx(fitness, abs=1e-8)
        bits = np.unpackbits(missed[member].view(np.uint8), bitorder="little")
        assert (bits[scoring.order.is_row] == ~right[np.argsort(y, kind="stable")]).all()
        assert bits.sum() == (~right).sum()
        assert set(np.flatnonzero(wins[member])) == set(winners) - {-1}
        assert (models[member].decide(X).deciders == winners).all()
        assert (predicted[member] == models[member].predict(X)).all()
        assert (rejected[member] == (winners < 0)).all()
    scoring.close()


@given(
    st.integers(0, 999),
    st.integers(20, 300),
    st.integers(1, 5),
    st.integers(1, 6),
    st.sampled_from([0, 0.2]),
)
@example(0, 64, 3, 2, 0)
@example(0, 1500, 3, 3, 0)
def test_kernels_equal_the_naive_method(seed, n_rows, n_features, n_classes, missing):
    check_against_naive(seed, n_rows, n_features, n_classes, missing)


def test_large_data_with_small_caches_on_two_threads(monkeypatch):
    monkeypatch.setattr(tiles, "_KEPT_MEMBERSHIP_BYTES", 0)
    monkeypatch.setattr(tiles, "_SCORED_RULES", -27)  # 13 slots, so they are reused
    check_against_naive(1, 6000, 4, 3, 0.1, n_jobs=2)


def test_a_tie_between_classes_is_an_error_and_within_one_goes_to_the_first():
    scoring = ready(RuleSetProblem(np.array([[0.0, 0], [1, 1], [0, 1]]), [0, 1, 1]))
    add_rules(scoring, [[3, 0], [0, 5]])
    scoring.pool.classes[:2], scoring.pool.weights[:2] = [0, 1], 1
    sets = as_sets([[0, 1, 1]])
    assert scoring.measure(sets)[:, LOSS] == pytest.approx([1 / 3])
    assert (scoring.details(sets, np.arange(1), scoring.rows)[1][0, :3] > 0).tolist() == [1, 1, 0]


def test_measures_stay_true_while_the_pool_is_recycled(monkeypatch):
    monkeypatch.setattr("fuzzy_gbml.search.scoring._REMEMBERED_RULES", 0)
    X, y = random_data(0, 150, 6, 3)
    search = HybridGBML(20).setup(RuleSetProblem(X, y, max_rules=5), seed=0)
    scoring, table = search.scoring, naive.memberships(X)
    for _ in range(60):
        search.next()
        assert scoring.pool.size[0] <= len(scoring.pool.lengths)
    for rules, measures in zip(as_lists(search.parents), search.measures, strict=True):
        antecedents = np.array([antecedent_of(scoring, rule) for rule in rules])
        learned = [naive.learn(table, antecedent, y, np.ones(3)) for antecedent in antecedents]
        classes, weights = map(np.array, zip(*learned, strict=True))
        winners = naive.winners(table, antecedents, classes, weights)
        error = np.mean((winners < 0) | (classes[winners] != y))
        assert measures == pytest.approx([error, len(rules), np.count_nonzero(antecedents), error])


@given(st.integers(0, 999), st.sampled_from([0, 0.2]))
def test_a_weighted_row_equals_a_repeated_one(seed, missing):
    rng = np.random.default_rng(seed)
    X, y = random_data(seed, 80, 4, 3, missing)
    counts, objectives = rng.integers(0, 5, len(y)), ["error", "balanced_error", "rejection_rate"]
    weighted = RuleSetProblem(X, y, objectives, sample_weight=counts)
    repeated = RuleSetProblem(X.repeat(counts, axis=0), y.repeat(counts), objectives)
    sets = np.array([individual(weighted, random_antecedents(rng, 8, 4)) for _ in range(5)])
    assert weighted.evaluate(sets) == pytest.approx(repeated.evaluate(sets))
    one, other = weighted.rule_base(sets[0]), repeated.rule_base(sets[0])
    assert one.weights == pytest.approx(other.weights, abs=1e-5)
    assert one.confidences == pytest.approx(other.confidences)


def test_a_users_formula_gives_the_weights():
    X, y = random_data(0, 90, 3, 3)
    options = {"generations": 5, "rule_weight": lambda confidences: confidences.max(axis=1) ** 2}
    rules = FuzzyGBMLClassifier("original", **options, random_state=0).fit(X, y).rule_base_
    by_class = np.eye(3)[y].T @ rules.compatibilities(X)
    assert rules.weights == pytest.approx((by_class.max(axis=0) / by_class.sum(axis=0)) ** 2, 1e-4)
