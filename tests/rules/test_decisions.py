"""Costs, and the reasons for a decision."""

import numpy as np
import pytest
from hypothesis import given
from rule_samples import every_kind, every_kind_model, rules_and_rows
from scipy.special import softmax

from fuzzy_gbml import FuzzyGBMLClassifier, load_model, refit

X, y = every_kind(0)


def test_costs_move_the_decision_and_leave_the_probabilities(tmp_path):
    plain = every_kind_model()
    plain.with_costs({1: 4}).save(tmp_path / "m.json")
    costly, probabilities = load_model(tmp_path / "m.json"), plain.predict_proba(X)
    np.testing.assert_array_equal(costly.predict_proba(X), probabilities)
    np.testing.assert_array_equal(costly.predict(X), probabilities[:, 1] > 0.2)
    np.testing.assert_array_equal(plain.predict(X), probabilities.argmax(axis=1))
    assert "1 is predicted where its probability is above 20%" in str(costly.rule_base_)


def test_balanced_costs_put_the_threshold_at_the_class_share():
    model = every_kind_model().with_costs("balanced")
    excess = model.predict_proba(X)[:, 1] - y.mean()
    assert ((model.predict(X) == (excess > 0)) | (abs(excess) < 1e-5)).all()


@pytest.mark.parametrize("costs", [{2: 1}, {1: 0}, {1: -1}, {1: np.nan}, {1: np.inf}, "even", 5])
def test_bad_costs_are_refused(costs):
    with pytest.raises(ValueError, match="costs"):
        every_kind_model().with_costs(costs)


def test_every_output_with_reweighted_probabilities_says_so():
    model = FuzzyGBMLClassifier(class_weight="balanced", generations=3, random_state=0).fit(X, y)
    rules = model.rule_base_
    texts = str(rules), rules.to_sql(), rules.to_python(), rules.to_html(), str(rules.explain(X)[0])
    assert all("reweighted" in text.lower() for text in texts)
    assert "reweighted" not in str(every_kind_model().rule_base_)


@pytest.mark.filterwarnings("ignore::fuzzy_gbml.DataWarning")
@given(rules_and_rows().filter(lambda case: case[0].base_votes is not None))
def test_the_parts_add_up_to_the_score(case):
    rules, rows = case
    why = rules.explain(rows)
    scores = why.average_scores + why.contributions @ np.eye(3)[rules.consequents]
    np.testing.assert_allclose(softmax(scores, axis=1), rules.predict_proba(rows), atol=1e-5)


def test_reasons_are_the_largest_moves_from_the_average_row():
    model = every_kind_model()
    why, rules = model.explain(X), model.rule_base_
    np.testing.assert_allclose(why.contributions.mean(axis=0), 0, atol=1e-3)
    towards = np.where(rules.consequents == model.predict(X)[:, None], 1, -1) * why.contributions
    table = why.reasons(2)
    for row in range(100):
        reasons = why[row].reasons
        effects = [reason.effect for reason in reasons]
        assert effects == sorted(effects, reverse=True)
        assert effects == pytest.approx([towards[row, r.rule - 1] for r in reasons], abs=1e-4)
        assert table.iloc[row].tolist() == [*(r.text for r in reasons), "", ""][:2]
    assert table["reason_1"].str.contains(r"rule \d+ for [01] .*\(here .+\)").mean() > 0.95


def test_a_rule_that_holds_for_everyone_is_no_reason():
    with pytest.warns(UserWarning, match="Rule"):
        model = refit(every_kind_model(), X, y, add=[({"ramp": (-99, -98, np.inf, np.inf)}, 1)])
    last = model.rule_base_.n_rules
    assert not model.explain(X).reasons(last).stack().str.startswith(f"rule {last} ").any()
