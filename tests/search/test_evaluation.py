"""The search's kernels against the naive method."""

import naive
import numpy as np
import pytest
from engine import add_rules, antecedent_of, as_lists, as_sets, new_search, random_data
from hypothesis import example, given
from hypothesis import strategies as st

from fuzzy_gbml.search.single_winner import kernels as evaluation


def check_against_naive(seed, n_rows, n_features, n_classes, missing, n_jobs=1):
    rng = np.random.default_rng(seed)
    X, y = random_data(seed, n_rows, n_features, n_classes, missing)
    class_weights = rng.uniform(0.5, 2, n_classes)
    problem = new_search(X, y, class_weights, n_jobs).problem
    pool, evaluator, table = problem.pool, problem.evaluator, naive.memberships(X)
    antecedents = rng.integers(1, 15, (40, n_features)) * (rng.random((40, n_features)) < 0.5)

    for rule in add_rules(problem, antecedents):
        label, weight = naive.learn(table, antecedents[rule], y, class_weights) or (-1, None)
        assert pool.classes[rule] == label
        assert weight is None or pool.weights[rule] == pytest.approx(weight, abs=1e-5)

    valid = np.flatnonzero(pool.classes[:40] >= 0)
    if not len(valid):
        return
    lists = [rng.choice(valid, size) for size in (1, 3, 12)]
    sets, members = as_sets(lists), np.arange(3)
    losses, (missed, tally) = evaluator.losses(sets, members), evaluator.details(sets, members)
    wins = evaluator.wins_a_row(sets)
    for member, rules in enumerate(lists):
        classes, size = pool.classes[rules], len(rules)
        winners = naive.winners(table, antecedents[rules], classes, pool.weights[rules])
        right = (winners >= 0) & (classes[winners] == y)
        shares = class_weights[y] / class_weights[y].sum()
        assert losses[member] == pytest.approx(shares[~right].sum(), abs=1e-8)
        fitness = np.bincount(winners[right], shares[right], size)
        assert tally[member, :size] / evaluator.total_weight == pytest.approx(fitness, abs=1e-8)
        bits = np.unpackbits(missed[member].view(np.uint8), bitorder="little")
        assert (bits[problem.rows.present[0] > 0] == ~right[np.argsort(y, kind="stable")]).all()
        assert bits.sum() == (~right).sum()
        assert set(np.flatnonzero(wins[member])) == set(winners) - {-1}
        assert (problem.rule_base(rules).decide(X).deciders == winners).all()
    evaluator.close()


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
    monkeypatch.setattr(evaluation, "_KEPT_MEMBERSHIP_BYTES", 0)
    monkeypatch.setattr(evaluation, "_SCORED_RULES", -27)  # 13 lines, so they are reused
    check_against_naive(1, 6000, 4, 3, 0.1, n_jobs=2)


def test_a_tie_between_classes_is_an_error_and_within_one_goes_to_the_first():
    X, y = np.array([[0.0, 0], [1, 1], [0, 1]]), [0, 1, 1]
    problem = new_search(X, y).problem
    add_rules(problem, [[3, 0], [0, 5]])
    problem.pool.classes[:2], problem.pool.weights[:2] = [0, 1], 1
    sets = as_sets([[0, 1, 1]])
    assert problem.evaluator.losses(sets, np.arange(1)) == pytest.approx([1 / 3])
    assert (problem.evaluator.details(sets, np.arange(1))[1][0, :3] > 0).tolist() == [1, 1, 0]


def test_measures_stay_true_while_the_pool_is_recycled(monkeypatch):
    monkeypatch.setattr("fuzzy_gbml.search.problem._REMEMBERED_RULES", 0)
    X, y = random_data(0, 150, 6, 3)
    search = new_search(X, y, population_size=20, max_rules=5, survival="controlled_elitism")
    problem, table = search.problem, naive.memberships(X)
    for _ in range(60):
        search.next()
        assert problem.pool.size[0] <= len(problem.pool.lengths)
    for rules, measures in zip(as_lists(search.parents), search.measures, strict=True):
        antecedents = np.array([antecedent_of(problem, rule) for rule in rules])
        learned = [naive.learn(table, antecedent, y, np.ones(3)) for antecedent in antecedents]
        classes, weights = map(np.array, zip(*learned, strict=True))
        winners = naive.winners(table, antecedents, classes, weights)
        error = np.mean((winners < 0) | (classes[winners] != y))
        assert measures == pytest.approx([error, len(rules), np.count_nonzero(antecedents)])


def test_pymoo_gets_a_result():
    result = new_search(*random_data(0, 100, 4, 2), population_size=30).run()
    assert len(result.pop) == 30
    assert (naive.ranks(result.F) == 0).all()
    assert (result.F[:, 1] == (result.X >= 0).sum(axis=1)).all()
