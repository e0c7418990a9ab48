from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from rule_samples import awkward_model, later_rows, rules_and_rows

from fuzzy_gbml import RuleBase


@pytest.fixture
def low_or_high():
    X = pd.DataFrame({"size": [0.0, 0.0, 8.0]})
    return RuleBase.from_antecedents([[1], [2]], X, ["small", "small", "big"])


@given(rules_and_rows())
def test_the_reasons_add_up_to_the_prediction(case):
    rules, X = case
    explanation = rules.explain(X)
    frame = explanation.to_frame()
    assert frame.index.equals(X.index)
    np.testing.assert_array_equal(frame["prediction"], rules.predict(X))
    np.testing.assert_array_equal(frame["by_else"], rules.rejected(X))
    np.testing.assert_array_equal(frame["probability"], rules.predict_proba(X).max(axis=1))
    is_summed = rules.base_votes is not None
    for row, line in zip(explanation, frame.itertuples(), strict=True):
        scores = dict(zip(rules.classes, rules.base_votes if is_summed else [0] * 3, strict=True))
        for rule in row.fired:
            product = rule.weight * np.prod([c.membership for c in rule.conditions])
            assert rule.strength == pytest.approx(product, rel=1e-5)
            scores[rule.label] = (sum if is_summed else max)([scores[rule.label], rule.strength])
            for feature, _, value, _ in rule.conditions:
                cell = X.loc[row.row, feature]
                assert value is None if pd.isna(cell) else value == cell
        assert row.prediction == line.prediction
        assert row.score == line.score == pytest.approx(scores.pop(row.prediction))
        assert (row.rival_score or 0) == pytest.approx(max(scores.values()))
        assert pd.isna(line.rival) if row.rival is None else row.rival == line.rival
        if row.by_else:
            assert row.prediction == rules.else_label
            assert pd.isna(line.rule)
        else:
            leader = next(rule for rule in row.fired if rule.label == row.prediction)
            assert (row.rule, line.rule, line.strength) == (leader.number,) * 2 + (leader.strength,)


def test_a_row_in_words(low_or_high):
    assert str(low_or_high.explain(pd.DataFrame({"size": [6.0]}, index=["May"]))[0]) == (
        "Row May: big, by rule 2\n"
        "  Probability 0.75; score 0.75; best rival small with 0.25\n"
        "  Because rule 2 for big holds: size is on the high side (here 6)\n"
        "  Rule 2 votes big with strength 0.75 (weight 1.00)\n"
        "    size is on the high side: 0.75 (value 6)\n"
        "  Rule 1 votes small with strength 0.25 (weight 1.00)\n"
        "    size is on the low side: 0.25 (value 6)"
    )


def test_the_else_says_why_it_decided(low_or_high):
    assert "small, by the ELSE, as rules of different classes tie" in str(
        low_or_high.explain([[4]])
    )
    narrow = RuleBase.from_antecedents([[5]], [[0], [0], [8]], [0, 0, 1])
    assert "as no rule fires" in str(narrow.explain([[1]]))
    outweighed = str(replace(narrow, base_votes=np.array([2.0, -1.0])).explain([[8]]))
    assert "as no rule outweighs its base vote" in outweighed
    assert "best rival 1 with 0.00 (base vote -1.00)" in outweighed


def test_it_is_a_sequence_that_later_changes_to_x_do_not_reach(low_or_high):
    X = np.arange(12.0)[:, None]
    explanation = low_or_high.explain(X)
    before = explanation[-1]
    X[:] = 0
    assert explanation[11] == before
    assert [row.row for row in explanation[1:3]] == [1, 2]
    assert repr(explanation).endswith("2 more: index them, or use to_frame()")


def test_columns_are_found_by_name():
    model, X = awkward_model(), later_rows(0)
    assert [*model.rule_base_.explain(X.iloc[:, ::-1].assign(extra=1))] == [*model.explain(X)]
