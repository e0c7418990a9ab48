import json
import pickle

import naive
import numpy as np
import pandas as pd
import pytest
from conftest import FROZEN
from engine import random_data

from fuzzy_gbml import RuleBase
from fuzzy_gbml.terms.vocabulary import PARTITIONS

REFERENCE = json.loads((FROZEN / "rules.json").read_text())["wine"]


def test_rules_equal_the_java_programs(wine):
    learned = RuleBase.from_antecedents([r["antecedent"] for r in REFERENCE["rules"]], *wine).rules
    valid = [rule for rule in REFERENCE["rules"] if rule["class"] is not None]
    assert [rule.label for rule in learned] == [rule["class"] for rule in valid]
    assert [r.weight for r in learned] == pytest.approx([r["weight"] for r in valid], abs=1e-5)


@pytest.mark.parametrize("case", REFERENCE["rule_sets"])
def test_predictions_equal_the_java_programs(wine, case):
    X, y = wine
    antecedents = [REFERENCE["rules"][rule]["antecedent"] for rule in case["rules"]]
    rules = RuleBase.from_antecedents(antecedents, X, y)
    assert rules.rejected(X).tolist() == [label is None for label in case["predictions"]]
    assert rules.predict(X).tolist() == [label or 2 for label in case["predictions"]]
    assert rules.training_error == rules.error(X, y) == np.mean(y != np.array(case["predictions"]))


def test_every_term_has_its_own_name():
    assert len({name for names in PARTITIONS for name in names}) == 14


@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, lambda X: X[::2]])
def test_new_rows_are_clipped_and_gaps_take_the_mean_membership(layout):
    X, y = random_data(0, 200, 3, 2, missing=0.1)
    new = layout(random_data(1, 700, 3, 2, missing=0.2)[0] * 3)
    antecedents = np.array([[1, 0, 0], [14, 0, 2], [0, 3, 0], [0, 9, 4], [0, 0, 10]])
    table, new_table = naive.memberships(X), naive.memberships(new, X)
    learned = [(a, *rule) for a in antecedents if (rule := naive.learn(table, a, y, np.ones(2)))]
    expected = [naive.compatibility(new_table, a) * weight for a, _, weight in learned]
    strengths = RuleBase.from_antecedents(antecedents, X, y).decide(new, strengths=True).strengths
    assert strengths == pytest.approx(np.array(expected), abs=1e-6)


def test_ties_and_uncovered_rows_go_to_the_else():
    X, y = [[0, 0.5], [0.5, 1], [1, 0], [1, 0]], ["a", "b", "c", "c"]
    rules = RuleBase.from_antecedents([[3, 0], [0, 5]], X, y)
    new = [[0, 1], [1, 0], [0.25, 1]]
    assert rules.rejected(new).tolist() == [True, True, False]
    assert rules.predict(new).tolist() == ["c", "c", "b"]
    expected = [[0.25, 0.25, 0.5], [0.25, 0.25, 0.5], [1 / 3, 2 / 3, 0]]
    assert rules.predict_proba(new) == pytest.approx(np.array(expected))
    assert (rules.training_error, rules.n_decided, rules.n_right) == (0.5, (1, 1, 2), (1, 1, 2))


def test_rounding_residue_at_a_foot_decides_no_row():
    X = np.array([[0.1], [0.2], [0.3], [0.4]])
    rules = RuleBase.from_antecedents([[6], [9]], X, [0, 0, 1, 1])
    assert rules.rejected(X).tolist() == [False, True, True, False]


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e9), (1e-3, -1e5)])
def test_units_do_not_matter(wine, scale, offset):
    X, y = wine
    antecedents = [rule["antecedent"] for rule in REFERENCE["rules"]]
    plain = RuleBase.from_antecedents(antecedents, X, y)
    moved = RuleBase.from_antecedents(antecedents, X * scale + offset, y)
    assert moved.weights == pytest.approx(plain.weights, abs=1e-5)


def test_class_weights_apply_to_confidence_loss_and_else():
    X, y = [[0], [0], [0], [1]], ["a", "a", "b", "a"]
    rules = RuleBase.from_antecedents([[3]], X, y, class_weight={"b": 6})
    assert (rules.rules[0].label, rules.rules[0].weight, rules.else_label) == ("b", 0.5, "b")
    assert (rules.training_error, rules.training_loss) == (0.75, pytest.approx(1 / 3))


def test_categories_are_crisp_and_an_unseen_one_takes_the_mean():
    X = pd.DataFrame({"colour": ["red", "red", "red", "blue"], "same": 1.0})
    rules = RuleBase.from_antecedents([[2, 5], [1, 0]], X, [1, 1, 1, 0])
    new = pd.DataFrame({"same": 1.0, "colour": ["blue", "green", None]})
    strengths = rules.decide(rules.columns.encode(new), strengths=True).strengths
    assert strengths.tolist() == [[0, 0.75, 0.75], [1, 0.25, 0.25]]
    assert rules.n_conditions == 2


def test_columns_are_found_by_name(wine):
    X, y = wine
    rules = RuleBase.from_antecedents([rule["antecedent"] for rule in REFERENCE["rules"]], X, y)
    copy = pickle.loads(pickle.dumps(rules))
    assert (copy.predict(X[X.columns[::-1]].assign(extra="x")) == rules.predict(X)).all()
    with pytest.raises(ValueError, match="hue"):
        rules.predict(X.rename(columns={"hue": "tint"}))


@pytest.mark.parametrize("antecedent", [[1], [15, 0], [-2, 0], [1.5, 0]])
def test_a_bad_antecedent_is_refused(antecedent):
    with pytest.raises(ValueError, match="term"):
        RuleBase.from_antecedents([antecedent], [[0, 1], [1, 0]], [0, 1])


def test_a_large_array_is_predicted_in_slices_as_if_whole():
    X = np.random.default_rng(0).random((250_000, 2), dtype=np.float32)
    rules = RuleBase.from_antecedents([[3, 0], [5, 4]], X[:200], X[:200, 0] > 0.5)
    assert (rules.predict(X) == rules.predict(np.asfortranarray(X))).all()
    X[234_567, 1] = np.inf
    with pytest.raises(ValueError, match="'x1' holds infinity, in row 234567"):
        rules.predict(X)
