import io
import json

import pandas as pd
import pytest
from commands import QUICK, predicted, run
from conftest import DATASETS

from fuzzy_gbml import evaluate, load_model, read_table

CREDIT = DATASETS / "credit_g.csv"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    run("fit", CREDIT, *QUICK, "--save", path := tmp_path_factory.mktemp("review") / "m.json")
    return path


def test_show_prints_the_saved_estimate_and_advises_on_a_missed_class(model):
    text = run("show", model).stdout
    assert all(
        part in text for part in ("5 folds", "held-out error", "Most rows of 'bad'", "--costs")
    )


def test_costs_are_saved_and_estimated(model, tmp_path):
    text = run("fit", CREDIT, *QUICK, "--costs", "bad=5", "--save", tmp_path / "c.json").stdout
    assert "A missed row costs 5 for bad" in text
    assert "Most rows of" not in text
    table = predicted(tmp_path / "c.json", CREDIT, "--probabilities")
    assert ((table["prediction"] == "bad") == (table["probability_bad"] > 1 / 6)).all()
    assert table.equals(predicted(model, CREDIT, "--probabilities", "--costs", "bad=5"))
    scores = load_model(tmp_path / "c.json").rule_base_.held_out
    missed = [each.n_rows - each.n_right for each in scores.classes]
    assert (scores.cost, scores.constant_cost) == pytest.approx(
        ((5 * missed[0] + missed[1]) / 1000, 0.7)
    )
    assert f"cost {scores.cost:.3f} per row, against 0.700" in text


def test_evaluate_is_the_python_function(model):
    expected = evaluate(load_model(model), *read_table(CREDIT))
    assert run("evaluate", model, CREDIT).stdout == f"{expected}\n"
    assert json.loads(run("evaluate", model, CREDIT, "--json").stdout)["auc"] == expected.scores.auc


def test_refit_saves_a_model_without_held_out_figures(model, tmp_path):
    run("refit", model, CREDIT, "--drop", "1,2", "--save", tmp_path / "new.json")
    assert (
        load_model(tmp_path / "new.json").rule_base_.n_rules
        == load_model(model).rule_base_.n_rules - 2
    )
    assert "eld-out" not in run("show", tmp_path / "new.json").stdout


def test_reasons_and_sql_are_those_of_python(model):
    loaded, text = load_model(model), run("predict", model, CREDIT, "--reasons", 2).stdout
    reasons = pd.read_csv(io.StringIO(text), keep_default_na=False).iloc[:, 1:]
    assert (
        reasons.to_numpy().tolist()
        == loaded.explain(read_table(CREDIT)[0]).reasons(2).to_numpy().tolist()
    )
    assert run(
        "show", model, "--format", "sql", "--table", "a.b"
    ).stdout == loaded.rule_base_.to_sql(["a", "b"])


def test_mistakes_get_one_line_before_any_work(model, tmp_path, monkeypatch):
    for work in "search.run.evolve", "rules.rule_base.decide":
        monkeypatch.setattr(f"fuzzy_gbml.{work}", None)
    pd.read_csv(CREDIT).drop(columns="class").to_csv(tmp_path / "new.csv", index=False)
    mistakes = {
        "'class'": ("evaluate", model, tmp_path / "new.csv"),
        "'worse'": ("fit", CREDIT, "--costs", "worse=2"),
        "no rule 99": ("refit", model, CREDIT, "--drop", 99),
    }
    for words, command in mistakes.items():
        (line,) = run(*command, fails=True).stderr.splitlines()
        assert words in line
