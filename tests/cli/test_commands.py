"""`fit`, `show`, `predict` and `rank`, from a user's file to predictions."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from commands import QUICK, predicted, run
from conftest import DATASETS
from sklearn.metrics import log_loss

from fuzzy_gbml import FuzzyGBMLClassifier, __version__, average_ranks, load_model, read_table
from fuzzy_gbml.cli import main
from fuzzy_gbml.data.splitting import Splitter

WINE = DATASETS / "wine.csv"


def held_out_rows(y, share, seed):
    return Splitter.plain(y.to_numpy()).holdout(share, seed).masks()[1]


@pytest.fixture(scope="module")
def wine_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "wine.json"
    run("fit", WINE, *QUICK, "--max-rules", 4, "--save", path)
    return path


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_fit_says_what_it_read_and_prints_the_saved_model(folder):
    result = run("fit", WINE, *QUICK, "--save", "m.json", "--plot", "front.png")
    assert "178 rows, 13 features" in result.stderr
    assert "'class' has 3 classes" in result.stderr
    assert "\r" not in result.stderr
    rules = load_model("m.json").rule_base_
    assert str(rules) in result.stdout
    assert "Held-out accuracy" in result.stdout
    assert sum(rules.n_decided) == 178
    assert (folder / "front.png").read_bytes().startswith(b"\x89PNG")


def test_fit_is_the_classifier_with_seed_0(folder, wine):
    result = run("fit", WINE, *QUICK, "--quiet", "--save", "a.json")
    run("fit", WINE, *QUICK, "--jobs", 1, "--save", "b.json")
    model = FuzzyGBMLClassifier(generations=15, population_size=30, random_state=0).fit(*wine)
    assert str(model.rule_base_) in result.stdout
    assert result.stderr == ""
    assert (folder / "a.json").read_bytes() == (folder / "b.json").read_bytes()


def test_held_out_accuracy_is_that_of_a_fit_without_those_rows(wine):
    X, y = wine
    reported = json.loads(
        run("fit", WINE, *QUICK, "--json", "--seed", 3, "--holdout", 0.25).stdout
    )["held_out"]
    is_held = held_out_rows(y, 0.25, seed=3)
    model = FuzzyGBMLClassifier(generations=15, population_size=30, random_state=3)
    accuracy = model.fit(X[~is_held], y[~is_held]).score(X[is_held], y[is_held])
    assert (reported["n_rows"], reported["accuracy"]) == (45, pytest.approx(accuracy))
    assert reported["interval"][0] < accuracy <= reported["interval"][1]


def test_tiny_classes_stay_in_training(folder):
    y = pd.Series(["a"] * 12 + ["b"] * 2 + ["c"])
    assert y[held_out_rows(y, 0.25, seed=0)].tolist() == ["a", "a", "a", "b"]
    (folder / "two.csv").write_text("x,y\n1.5,a\n2.5,b\n")
    assert "too few rows" in run("fit", "two.csv", *QUICK, "--holdout", 0.25).stderr


def test_class_weights_find_numeric_labels(folder):
    run("fit", WINE, *QUICK, "--holdout", 0, "--class-weight", "1=5,3=0.5", "--save", "m.json")
    assert load_model("m.json").class_weight == {1: 5, 3: 0.5}


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["mild", "severe", ""], []),
        (["TRUE", "FALSE"], []),
        (["01", "02", "10"], ["--categorical", "kind"]),
        (["0.5", "1.0", "2.5", ""], ["--categorical", "kind"]),
        (["1", "2", "3+"], []),
    ],
)
def test_a_saved_model_predicts_the_same_on_what_pandas_reads(folder, cells, options):
    kinds = np.resize(cells, 60)
    labels = np.unique(kinds, return_inverse=True)[1] * 10
    pd.DataFrame({"id": range(60), "kind": kinds, "y": labels}).to_csv("t.csv", index=False)
    run("fit", "t.csv", *QUICK, *options, "--holdout", 0, "--save", "m.json")
    model, table = load_model("m.json"), pd.read_csv("t.csv")
    ours = predicted("m.json", "t.csv", "--probabilities")
    assert (ours["prediction"] == labels).mean() >= 0.6
    assert model.predict(table).tolist() == ours["prediction"].tolist()
    np.testing.assert_allclose(model.predict_proba(table), ours.iloc[:, 1:])


def test_predict_matches_names_and_needs_only_the_rules_columns(folder, wine_model, wine):
    X, model = wine[0], load_model(wine_model)
    used = X.iloc[:, list(model.rule_base_.used_columns)[::-1]]
    renamed = used.rename(columns=lambda name: name.replace("_", " ").title())
    renamed.assign(extra="1 kg").to_csv("new.csv", sep=";", decimal=",", index=False)
    table = predicted(wine_model, "new.csv", "--probabilities", "--rule", "--copy", "extra")
    assert list(table)[:2] == ["extra", "prediction"]
    assert table["prediction"].tolist() == model.predict(X).tolist()
    np.testing.assert_allclose(table.filter(like="probability_"), model.predict_proba(X))
    assert (table["rule"].astype(str) == "1").sum() == model.rule_base_.n_decided[0]

    used.iloc[:, 1:].to_csv("less.csv", index=False)
    assert repr(used.columns[0]) in run("predict", wine_model, "less.csv", fails=True).stderr


def test_predict_keeps_rows_without_values_in_their_place(folder, wine_model, wine):
    X = wine[0].iloc[[0, 1, 100, 177]].astype(float)
    X.iloc[1] = np.nan
    (folder / "new.csv").write_text(X.to_csv(index=False) + "?," * 12 + "?\n" + "," * 12 + "\n")
    expected = load_model(wine_model).predict(X.iloc[[0, 1, 2, 3, 1]])
    assert predicted(wine_model, "new.csv")["prediction"].tolist() == expected.tolist()
    assert "2 rows with no value" in run("predict", wine_model, "new.csv").stderr


def test_predict_skips_totals(folder, wine_model, wine):
    pd.concat([wine[0], wine[0].sum().to_frame("Total").T]).to_csv("new.csv")
    assert predicted(wine_model, "new.csv").equals(predicted(wine_model, WINE))


def test_predict_without_a_header_has_to_be_asked_for(folder, wine_model, wine):
    wine[0].to_csv("new.csv", index=False, header=False)
    assert "--no-header" in run("predict", wine_model, "new.csv", fails=True).stderr
    assert predicted(wine_model, "new.csv", "--no-header").equals(predicted(wine_model, WINE))


def test_predict_reads_categories_as_in_training_and_keeps_labels_text(folder):
    (folder / "t.csv").write_text("code,y\n" + '01,=A1\n1,"b, c"\nX,d\n' * 10)
    run("fit", "t.csv", *QUICK, "--categorical", "code", "--holdout", 0, "--save", "m.json")
    (folder / "new.csv").write_text("code\n1\n01\n")
    assert predicted("m.json", "new.csv")["prediction"].tolist() == ["b, c", "'=A1"]
    (folder / "new.csv").write_text("code\nx\n01\nnew\n")
    result = run("predict", "m.json", "new.csv", "--json")
    assert json.loads(result.stdout)[:2] == [{"prediction": "d"}, {"prediction": "=A1"}]
    assert "'new'" in result.stderr


def test_predict_explains_and_writes_to_a_file(folder, wine_model, wine):
    run("predict", wine_model, WINE, "--explain", "--output", "why.txt")
    text = (folder / "why.txt").read_text(encoding="utf-8")
    assert str(load_model(wine_model).explain(wine[0])[177]).partition("\n")[2] in text


def test_show_picks_a_member(folder, wine_model):
    model = load_model(wine_model)
    assert str(model.rule_base_) in run("show", wine_model).stdout
    shown = json.loads(run("show", wine_model, "--member", 0, "--json", "--save", "m.json").stdout)
    assert (shown["chosen"], len(shown["front"])) == (0, len(model.front_))
    assert str(load_model("m.json").rule_base_) == str(model.front_[0])
    markdown = run("show", wine_model, "--format", "markdown").stdout
    assert markdown.strip() == model.rule_base_.to_markdown().strip()


def test_rank(wine):
    rows = json.loads(run("rank", WINE, "--json").stdout)
    means = dict(zip(wine[0], average_ranks(*wine), strict=True))
    assert {row["feature"]: row["mean_rank"] for row in rows} == pytest.approx(means)
    assert rows[0]["probability"] > rows[-1]["probability"]
    heading, best, *_ = run("rank", WINE, "--criteria", "mim,jmi").stdout.splitlines()
    assert heading.split() == ["feature", "mim", "jmi", "mean", "rank", "probability"]
    assert best.split()[:4] == ["flavanoids", "1", "1", "1.00"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "none.csv"], "none.csv: No such file"),
        (["fit", "."], "directory"),
        (["fit", WINE, "--target", "kind"], "no column 'kind'"),
        (["fit", WINE, "--target", "alcohol"], "--target, such as 'class'"),
        (["fit", WINE, "--method", "best"], "proposal1"),
        (["fit", WINE, "--max-rules", 0], "--max-rules must be"),
        (["fit", WINE, "--class-weight", "7=2"], "the classes are"),
        (["fit", WINE, "--encoding", "klingon"], "not a known encoding"),
        (["fit", WINE, "--save", "nowhere/m.json"], "Cannot write"),
        (["fit", WINE, "--plot", "front.txt"], ".png"),
        (["fit", "t.csv", "--save", "./t.csv"], "Cannot write"),
        (["rank", WINE, "--criteria", "best"], "cmim"),
        (["show", WINE], "wine.csv"),
        (["fit", WINE, "--groups", "who"], "no column 'who'"),
        (["fit", WINE, "--decimal", ";"], "--decimal takes"),
        (["--fast"], "--fast"),
    ],
)
def test_bad_input_gets_one_line(folder, arguments, message):
    result = run(*arguments, fails=True)
    assert result.stdout == ""
    assert message in result.stderr.splitlines()[-1]
    assert result.stderr.splitlines()[-1].startswith("Error: ")
    assert "Trial fit" not in result.stderr


def test_ctrl_c_saves_nothing(folder, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("fuzzy_gbml.search.run.evolve", interrupt)
    assert run("fit", WINE, "--save", "m.json", fails=True).exit_code == 130
    assert list(folder.iterdir()) == []


def test_a_closed_pipe_is_no_error_and_the_model_is_saved(folder):
    out, into = os.pipe()
    os.close(out)
    command = ["-m", "fuzzy_gbml", "fit", WINE, *QUICK, "--save", "m.json"]
    done = subprocess.run([sys.executable, *map(str, command)], stdout=into, stderr=into)
    os.close(into)
    assert done.returncode == 0
    assert load_model("m.json").n_features_in_ == 13


def test_help_has_examples_and_imports_nothing_heavy():
    assert __version__ in run("--version").stdout
    for name in main.commands:
        assert f"  fuzzy-gbml {name} " in run(name, "--help").stdout
    check = "import sys, fuzzy_gbml.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_the_command_line_and_the_classifier_give_the_same_model(folder):
    (folder / "t.csv").write_text("veneer,y\n" + "None,yes\n,no\nWood,no\n" * 20)
    run("fit", "t.csv", *QUICK, "--holdout", 0, "--save", "a.json")
    model = FuzzyGBMLClassifier(generations=15, population_size=30, random_state=0)
    model.fit(*read_table("t.csv")).save("b.json")
    assert (folder / "a.json").read_text() == (folder / "b.json").read_text()
    assert predicted("a.json", "t.csv")["prediction"].tolist() == ["yes", "no", "no"] * 20


def test_a_target_of_one_class_is_refused_and_one_of_half_steps_is_not(folder):
    (folder / "t.csv").write_text("x,stars,seen\n" + "1.5,3.5,ok\n5.5,4,ok\n9.5,4.5,ok\n" * 9)
    assert "--target, such as" in run("fit", "t.csv", fails=True).stderr
    result = json.loads(run("fit", "t.csv", *QUICK, "--target", "stars", "--json").stdout)
    assert (result["classes"], result["held_out"]["accuracy"]) == ([3.5, 4, 4.5], 1)
    run("benchmark", "t.csv", "--ignore", "seen", "--out", "s", "--methods", "tree", "--folds", 2)


def test_the_fronts_log_loss_has_no_penalties(wine_model, wine):
    shown = json.loads(run("show", wine_model, "--json").stdout)["front"]
    for member, rules in zip(shown, load_model(wine_model).front_, strict=True):
        assert member["log_loss"] == pytest.approx(log_loss(wine[1], rules.predict_proba(wine[0])))
    assert f"{shown[-1]['log_loss']:.4f}" in run("show", wine_model).stdout


def test_max_time_is_saved_as_given(folder):
    run("fit", WINE, *QUICK, "--max-time", 60, "--save", "m.json")
    assert load_model("m.json").max_time == 60


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_escapes_in_a_label_stay_text_on_a_terminal(folder):
    (folder / "t.csv").write_text("x,y\n" + f"1.5,\x1b[2Jlow\n9.5,{'high' * 30}\n" * 9)
    assert "\x1b" not in run("fit", "t.csv", *QUICK, "--save", "m.json").output
    assert "\x1b[2Jlow" in run("predict", "m.json", "t.csv").stdout
    screen, terminal = os.openpty()
    command = ["-m", "fuzzy_gbml", "predict", "m.json", "t.csv", "--probabilities", "--copy", "y"]
    subprocess.run([sys.executable, *command], stdout=terminal, check=True)
    shown = os.read(screen, 10_000)
    assert b"\x1b" not in shown
    assert rb"\x1b[2Jlow" in shown
