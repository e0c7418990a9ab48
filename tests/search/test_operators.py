"""The operators' draws follow the method's distributions."""

import naive
import numpy as np
import pytest
from engine import add_rules, antecedent_of, as_lists, as_sets, random_data, ready
from scipy import stats

from fuzzy_gbml.search import PittsburghCrossover, RuleMutation, RuleSetProblem
from fuzzy_gbml.search.arrays.pool import new_rule_sets
from fuzzy_gbml.search.operators.antecedents import hazards_of
from fuzzy_gbml.search.operators.sampling import fill_empty_sets
from fuzzy_gbml.search.operators.selection import choose_parents
from fuzzy_gbml.search.single_winner import michigan
from fuzzy_gbml.search.single_winner.sets import drop_invalid

N = 4000
NEVER = 1e-15  # a hazard


def assert_drawn_from(draws, probabilities):
    probabilities = np.asarray(probabilities) / np.sum(probabilities)
    counts = np.bincount(np.ravel(draws).astype(int), minlength=len(probabilities))
    possible = probabilities > 0
    assert not counts[~possible].any()
    assert stats.chisquare(counts[possible], counts.sum() * probabilities[possible]).pvalue > 1e-3


@pytest.fixture
def scoring():
    return ready(RuleSetProblem(*random_data(0, 12, 4, 2), max_rules=12), N)


def antecedents(scoring, sets):
    return np.array([[antecedent_of(scoring, r) for r in rules] for rules in as_lists(sets)])


def from_rows(scoring, places, n_rules, keep):
    sets, hazards = new_rule_sets(N, 12), np.cumsum(hazards_of(np.array(keep, dtype=float)))
    fill_empty_sets(
        scoring.drafting, scoring.pool, sets, np.array(places, np.int32), n_rules, hazards
    )
    return antecedents(scoring, sets)


def crossed_with_itself(scoring, parent, probability, max_rules=12):
    children, couples = new_rule_sets(N, max_rules), np.zeros((2, N), np.intp)
    PittsburghCrossover(probability).cross(scoring, as_sets([parent]), couples, children)
    return children


def michigan_step(scoring, rules, fitness, missed_mask, crossover=0.0, hazard=NEVER):
    sets = as_sets([rules] * N, 12)
    missed = np.tile(np.array([missed_mask, 0], np.uint32), (N, 1))
    michigan.replace_least_fit(
        scoring.drafting._replace(mutation_hazards=np.full(2, hazard)),
        scoring.pool,
        sets,
        np.arange(N),
        missed,
        np.tile(np.array(fitness, np.int64), (N, 1)),
        crossover,
        np.cumsum(hazards_of(np.ones(4))),
        np.empty(12, np.int32),
    )
    return antecedents(scoring, sets), missed[:, 0]


def test_a_rule_from_a_row_keeps_columns_independently_and_draws_terms_by_membership(scoring):
    keep = [0.2, 1, 0, 0.6]
    drawn = from_rows(scoring, [0], 1, keep)[:, 0]
    row = naive.memberships(scoring.values.T[:1], scoring.data.values)[0]
    for column in (0, 1, 3):
        terms = keep[column] * row[column, 1:] / row[column, 1:].sum()
        assert_drawn_from(drawn[:, column], [1 - keep[column], *terms])
    assert not drawn[:, 2].any()
    assert_drawn_from(2 * (drawn[:, 0] > 0) + (drawn[:, 3] > 0), np.outer([8, 2], [4, 6]).ravel())


def test_initial_rules_come_from_different_rows():
    scoring = ready(RuleSetProblem([["a"], ["b"], ["c"], ["d"]], [0] * 4), N)
    drawn = from_rows(scoring, range(4), 3, [1])[:, :, 0]
    assert all(len(set(rules)) == 3 for rules in drawn)
    assert_drawn_from(drawn - 1, [1] * 4)


def test_tournament_prefers_lower_rank_and_then_larger_crowding(scoring):
    ranks, crowding = np.array([1, 0, 0], np.int32), np.array([np.inf, 1, 2])
    choose_parents(scoring.drafting.state, ranks, crowding, couples := np.empty((2, N), np.intp))
    assert_drawn_from(couples, [1, 3, 5])


def test_crossover_takes_a_uniform_number_of_rules_from_each_parent(scoring):
    rules = add_rules(scoring, [[term, 0, 0, 0] for term in range(1, 5)])
    children = crossed_with_itself(scoring, rules, 0.9)
    crossed = np.convolve([0, 1, 1, 1, 1], [0, 1, 1, 1, 1]) / 16
    assert_drawn_from(children.sizes, 0.9 * crossed + 0.1 * (np.arange(9) == 4))
    assert all(np.bincount(child).max() <= 2 for child in as_lists(children))

    cut = crossed_with_itself(scoring, rules, 1.0, max_rules=2)
    assert (cut.sizes == 2).all()
    assert_drawn_from(4 * cut.rules[:, 0] + cut.rules[:, 1] == 0, [1 - (same := twice() / 4), same])
    assert_drawn_from(cut.rules[:, 0], [1] * 4)


def twice():
    """Return the chance that two rules drawn from a crossing of four with themselves are one."""
    sizes = [(a, b) for a in range(1, 5) for b in range(1, 5)]
    return np.mean([2 * a * b / ((a + b) * (a + b - 1)) / 4 for a, b in sizes])


def test_mutation_changes_one_position_in_n_times_s_to_any_other_value(scoring):
    parent = np.array([[0, 3, 0, 14], [7, 0, 0, 0]])
    RuleMutation().mutate(scoring, children := as_sets([add_rules(scoring, parent)] * N, 12))
    drawn = antecedents(scoring, children)
    for (rule, column), old in np.ndenumerate(parent):
        assert_drawn_from(drawn[:, rule, column], np.where(np.arange(15) == old, 7, 1 / 14))
    changes = (drawn != parent).sum(axis=(1, 2)).clip(max=3)
    assert_drawn_from(changes, [*stats.binom.pmf(range(3), 8, 1 / 8), stats.binom.sf(2, 8, 1 / 8)])


def test_michigan_replaces_the_least_fit_fifth_half_from_missed_rows(scoring):
    parent = np.array([[term, 0, 0, 0] for term in range(1, 12)])
    rules, fitness = add_rules(scoring, parent), [9, 1, 9, 9, 0, 9, 9, 9, 9, 2, 9]
    drawn, missed = michigan_step(scoring, rules, fitness, 0b101100)
    kept = np.array(fitness) == 9
    assert (drawn[:, kept] == parent[kept]).all()
    n_from_rows = (drawn[:, :, 1] > 0).sum(axis=1)
    assert_drawn_from(n_from_rows, [0, 1, 1])
    assert (3 - np.bitwise_count(missed) == n_from_rows).all()
    assert_drawn_from(np.log2(missed[n_from_rows == 2]), [0, 0, 1, 1, 0, 1])

    drawn, _ = michigan_step(scoring, rules, fitness, 0)
    assert not drawn[:, :, 1].any()


def test_michigan_breeds_by_tournament_uniform_crossover_and_mutation(scoring):
    rules = add_rules(scoring, [[1, 2, 0, 0], [0, 5, 6, 0]])
    copied = michigan_step(scoring, rules, [5, 1], 0)[0][:, 1]
    assert_drawn_from(copied[:, 0], [1, 3])

    crossed = michigan_step(scoring, rules, [5, 1], 0, crossover=1.0)[0][:, 1]
    from_second = (crossed[:, :3] == [0, 5, 6]) @ [1, 2, 4]
    assert_drawn_from(from_second, np.array([9, 0, 0, 0, 0, 0, 0, 1]) + 6 / 8)

    mutated = michigan_step(scoring, rules[:1], [1], 0, hazard=-np.log(3 / 4))[0]
    assert_drawn_from(mutated[:, 0] != [1, 2, 0, 0], [3, 1])


def test_invalid_rules_are_dropped_and_an_emptied_child_copies_its_parent(scoring):
    pool = scoring.pool
    add_rules(scoring, [[1, 2, 0, 0], [3, 0, 0, 0], [4, 0, 0, 0]])
    pool.classes[:3] = [0, -1, 1]
    children = as_sets([[1, 2, 1, 0], [1]])
    drop_invalid(pool, children, as_sets([[2], [0]]), np.arange(2), 99)
    assert [rules.tolist() for rules in as_lists(children)] == [[2, 0], [0]]
