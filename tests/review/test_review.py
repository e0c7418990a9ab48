"""The estimate, `evaluate`, `refit` and the report."""

import re

import numpy as np
import pandas as pd
import pytest
from rule_samples import HOSTILE, every_kind, every_kind_model
from sklearn import metrics
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from fuzzy_gbml import FuzzyGBMLClassifier, evaluate, fit_and_estimate, load_model, refit
from fuzzy_gbml.review.stability import recurrences

QUICK = FuzzyGBMLClassifier(generations=5, random_state=0)
X, y = every_kind(0)


def test_the_estimate_is_that_of_five_folds(wine):
    estimate, folds = (
        fit_and_estimate(QUICK, *wine),
        StratifiedKFold(5, shuffle=True, random_state=0),
    )
    probabilities = cross_val_predict(QUICK, *wine, cv=folds, method="predict_proba")
    predicted, scores = (
        estimate.model.classes_[probabilities.argmax(axis=1)],
        estimate.held_out.scores,
    )
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(wine[1], predicted))
    assert scores.log_loss == pytest.approx(metrics.log_loss(wine[1], probabilities), abs=1e-6)
    assert scores.auc == pytest.approx(
        metrics.roc_auc_score(wine[1], probabilities, multi_class="ovr")
    )
    assert scores.majority_accuracy == pytest.approx(71 / 178)
    assert scores.interval[0] < scores.accuracy < scores.interval[1]
    assert str(estimate.model.rule_base_) == str(clone(QUICK).fit(*wine).rule_base_)


def test_held_out_figures_are_saved_and_do_not_depend_on_the_jobs(wine, tmp_path):
    fit_and_estimate(clone(QUICK).set_params(n_jobs=2), *wine).model.save(tmp_path / "m.json")
    figures = [member.held_out for member in fit_and_estimate(QUICK, *wine).model.front_]
    assert [member.held_out for member in load_model(tmp_path / "m.json").front_] == figures
    assert figures[0].accuracy == pytest.approx(71 / 178)


@pytest.mark.parametrize(("n_rows", "n_folds"), [(1500, 5), (4000, 2), (8000, 1)])
def test_a_larger_table_needs_fewer_folds(n_rows, n_folds):
    estimate = fit_and_estimate(clone(QUICK).set_params(generations=0), *every_kind(0, n_rows))
    assert (len(estimate.splits), estimate.held_out.scores.n_rows) == (
        n_folds,
        n_folds * n_rows // 5,
    )


def test_evaluate_agrees_with_scikit_learn():
    model, (new, truth) = every_kind_model(), every_kind(1)
    result, predicted, risks = (
        evaluate(model, new, truth),
        model.predict(new),
        model.predict_proba(new)[:, 1],
    )
    np.testing.assert_array_equal(result.confusion, metrics.confusion_matrix(truth, predicted))
    precisions, recalls, *_ = metrics.precision_recall_fscore_support(truth, predicted)
    assert [c.recall for c in result.scores.classes] == pytest.approx(recalls)
    assert [c.precision for c in result.scores.classes] == pytest.approx(precisions)
    assert result.scores.auc == pytest.approx(metrics.roc_auc_score(truth, risks))
    bins = result.calibration
    assert np.average(bins[["predicted", "observed"]], 0, bins["rows"]) == pytest.approx(
        [risks.mean(), truth.mean()]
    )
    holds = model.rule_base_.compatibilities(new) >= 0.5
    assert result.rules["coverage"][:-1].tolist() == pytest.approx(holds.mean(axis=0))
    assert result.rules["training_coverage"].tolist() == pytest.approx(model.rule_base_.coverages)
    assert "not true here" not in str(result)
    assert "not true here" in str(evaluate(model, new, 1 - truth))


def test_a_class_that_the_model_never_saw_counts_as_missed():
    scores = evaluate(every_kind_model(), X, np.where(np.arange(len(y)) < 100, 7, y)).scores
    assert (scores.classes[2].label, scores.classes[2].n_rows, scores.classes[2].recall) == (
        7,
        100,
        0,
    )
    with pytest.raises(ValueError, match="No row has one of the model's classes"):
        evaluate(every_kind_model(), X, y + 5)


def test_a_refit_on_the_same_rows_changes_next_to_nothing():
    model = every_kind_model()
    assert abs(refit(model, X, y).predict_proba(X) - model.predict_proba(X)).mean() < 0.01


@pytest.mark.parametrize("method", ["refined", "original"])
def test_a_changed_model_keeps_no_earlier_figure(method):
    model = fit_and_estimate(clone(QUICK).set_params(method=method), X, y).model
    before, (new, truth) = model.rule_base_.rules, every_kind(1, 900)
    changed = refit(model, new, truth, drop=[1])
    rules = changed.rule_base_
    assert [r.conditions for r in rules.rules] == [r.conditions for r in before[1:]]
    assert (changed.front_, rules.held_out, sum(rules.n_decided)) == ([rules], None, 900)
    assert rules.training_error == pytest.approx(rules.error(new, truth))
    assert model.rule_base_.rules == before
    assert model.with_costs({1: 3}).rule_base_.held_out is None


def test_an_added_rule_is_weighted_and_a_false_one_is_named():
    model = every_kind_model().select(max_conditions=0)
    rules = refit(model, X, y, add=[({"job": ["a", "d"]}, 1), ({"income": None}, 1)]).rule_base_
    assert rules.to_frame()["conditions"].tolist() == ["job is a or d", "income is missing", "ELSE"]
    assert (rules.weights > 0.5).all()
    with pytest.warns(UserWarning, match="Rule 1") as caught:
        refit(model, X, y, add=[({"job": ["a", "d"]}, 0)])
    assert "is not true here" in str(caught[0].message)
    with pytest.raises(ValueError, match="no rule 1: the model has no rules"):
        refit(model, X, y, drop=[1])


def test_an_added_rule_may_not_break_a_monotonic_constraint():
    model = clone(QUICK).set_params(monotonic_cst={"ramp": 1}).fit(X, y)
    refit(model, X, y, add=[({"ramp": (0, 1, np.inf, np.inf)}, 1)])
    with pytest.raises(ValueError, match="monotonic_cst"):
        refit(model, X, y, add=[({"ramp": (0, 1, 1, 2)}, 1)])


def test_a_rule_comes_back_only_where_it_points_the_same_way():
    rules = every_kind_model().rule_base_
    opposite = clone(QUICK).fit(
        X.assign(**dict.fromkeys(["band", "own", "income"], 0), job="a", grade="A"), 1 - y
    )
    assert set(recurrences(rules, [rules, rules], X)) == {(2, 2)}
    assert set(recurrences(rules, [opposite.rule_base_], X)) == {(0, 0)}


@pytest.mark.filterwarnings("ignore:Glyph")
def test_the_report_stands_alone_and_keeps_text_as_text(tmp_path):
    table = X[:400].set_axis(["<script>x</script>", *HOSTILE[:5]], axis="columns")
    estimate = fit_and_estimate(QUICK, table, pd.Series(y[:400]).map({0: "<i>", 1: "$y"}))
    estimate.write_report(tmp_path / "m.html", ["Left out <u>."])
    page = (tmp_path / "m.html").read_text(encoding="utf-8")
    assert not re.search(r"<(script|i|u|b|link)\b|(src|href)=\"(?!data:|#)", page)
    parts = "&lt;script&gt;", "logistic regression", "gradient boosting", " of 5", "Left out &lt;u"
    assert all(part in page for part in parts)
    assert page.count("<img") == 2 + len(estimate.model.rule_base_.used_columns)
