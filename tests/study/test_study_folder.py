"""A study folder loses nothing, and mixes nothing."""

import errno
import json
import os
import shutil

import numpy as np
import pandas as pd
import pytest
from conftest import FROZEN
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier
from study_helpers import FirstClass, blobs, finished_runs, study, tables_of

from fuzzy_gbml import read_study, read_table, write_report
from fuzzy_gbml.study import FailedRunsError
from fuzzy_gbml.study.fingerprints import describe
from fuzzy_gbml.study.folder import Folder
from fuzzy_gbml.study.records import file_name

DATA = {"d": blobs()}
STUDY_1 = FROZEN / "study_v1"


def test_additions_equal_a_study_made_at_once(tmp_path):
    both = DATA | {"e": blobs(seed=1)}
    whole = {"methods": ["original", "proposal2"], "objectives": ["rules", "both"], "repeats": 2}
    study(both, tmp_path / "whole", **whole)
    study(DATA, tmp_path / "grown", methods="original")
    first = {file: file.stat().st_mtime_ns for file in finished_runs(tmp_path / "grown")}
    study({"e": both["e"]}, tmp_path / "grown", methods="proposal2", repeats=2)
    assert read_study(tmp_path / "grown").missing.empty
    study(both, tmp_path / "grown", **whole)
    study(DATA, tmp_path / "grown", methods="original")
    assert tables_of(tmp_path / "grown") == tables_of(tmp_path / "whole")
    assert first == {file: file.stat().st_mtime_ns for file in first}


@pytest.mark.parametrize("trouble", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_study_resumes_after_a_write_is_cut_short(tmp_path, monkeypatch, capsys, trouble):
    def sync(_):
        if len(finished_runs(tmp_path / "broken")) == 4:
            raise trouble

    study(DATA, tmp_path / "whole")
    with monkeypatch.context() as patch, pytest.raises(type(trouble)):
        patch.setattr(os, "fsync", sync)
        study(DATA, tmp_path / "broken", verbose=True)
    assert "The same command resumes" in capsys.readouterr().err
    assert len(read_study(tmp_path / "broken").missing) == 5
    study(DATA, tmp_path / "broken")
    assert tables_of(tmp_path / "broken") == tables_of(tmp_path / "whole")


@pytest.mark.parametrize("damage", ["", '{"dataset": "d"', "[]", "{}"])
def test_a_damaged_run_is_named_and_run_again(tmp_path, damage):
    study(DATA, tmp_path, methods="original")
    before = tables_of(tmp_path)
    finished_runs(tmp_path)[0].write_text(damage)
    assert read_study(tmp_path).missing["error"].str.contains("damaged").tolist() == [True]
    study(DATA, tmp_path, methods="original")
    assert tables_of(tmp_path) == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"folds": 4}, "folds was 3 and is now 4"),
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"generations": None}, "generations was 4 and is now the default"),
        ({"methods": {"m": {"factor": 3}}}, "method 'm', factor was 2 and is now 3"),
        ({"methods": {"m": DecisionTreeClassifier()}}, "now DecisionTreeClassifier"),
        ({"datasets": {"d": blobs(48)}}, r"data of 'd' changed \(45 rows, now 48"),
        ({"datasets": {"d": blobs(seed=1)}}, "data of 'd' changed .other values"),
        ({"datasets": {"d": (blobs()[0], blobs()[1][::-1])}}, "data of 'd' changed"),
    ],
)
def test_other_settings_or_data_are_refused(tmp_path, change, message):
    settings = {"datasets": DATA, "out": tmp_path, "methods": {"m": {"factor": 2}}}
    settings["methods"]["m"]["method"] = "proposal2"
    study(**settings)
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    with pytest.raises(ValueError, match=message):
        study(**settings | change)
    assert before == {file: file.read_bytes() for file in tmp_path.rglob("*.*")}


def test_functions_are_told_apart_by_what_they_compute():
    def power(exponent):
        return lambda ranks: ranks**exponent

    assert describe(power(2)) == describe(power(2)) != describe(power(3))
    assert describe(lambda ranks: 1 / ranks) != describe(lambda ranks: 0.5 / ranks)


def scaled(function):
    return lambda ranks: function(ranks) / 2


SCALE = 1


def test_a_function_is_told_by_all_that_it_uses(monkeypatch):
    assert describe(scaled(np.sqrt)) != describe(scaled(np.log))
    assert describe(scaled(lambda r: r + 1)) != describe(scaled(lambda r: r + 2))
    assert describe(lambda r: [x + 1 for x in r]) != describe(lambda r: [x + 2 for x in r])
    one, two = (describe(eval(f"lambda r: [x + {n} for x in r]")) for n in (1, 2))
    assert one != two
    before = describe(function := lambda ranks: SCALE / ranks)
    monkeypatch.setitem(globals(), "SCALE", 2)
    assert describe(function) != before


@pytest.mark.parametrize("version", [1, 2])
def test_another_python_and_pandas_resume_an_unchanged_study(tmp_path, version):
    X, y = blobs()
    X.assign(y=y).to_csv(file := tmp_path / "d.csv", index=False)
    methods = {"m": {"method": "proposal2", "probability_function": lambda ranks: 1 / ranks}}
    study(file, out := tmp_path / "out", methods=methods)
    manifest = json.loads((out / "study.json").read_text())
    manifest["versions"][0] |= {"python": "3.9.1", "pandas": "1.0"}
    facts, function = (
        manifest["datasets"]["d"],
        manifest["methods"]["m"]["settings"]["probability_function"],
    )
    facts["table_sha256"] = function["code"] = "other"
    if version == 1:
        del facts["rounded_sha256"], function["source"], function["uses"]
    (out / "study.json").write_text(json.dumps(manifest))
    assert len(study(file, out, methods=methods, repeats=2)) == 6
    assert len(study({"d": (np.nextafter(X, 9), y)}, out, methods=methods, repeats=3)) == 9


@pytest.mark.parametrize("lost", [[], ["fronts.csv", "history.csv"], ["study.json"]])
def test_a_folder_without_its_runs_loses_nothing(tmp_path, lost):
    results = study({"=d": blobs()}, tmp_path, methods=["original", "tree"], report=True)
    shutil.rmtree(tmp_path / "runs")
    for name in lost:
        (tmp_path / name).unlink()
    kept = [*tmp_path.glob("*.csv"), *tmp_path.glob("figures/*.png")] * ("study.json" not in lost)
    before = {file: file.read_bytes() for file in [*kept, tmp_path / "results.csv"]}
    page = write_report(tmp_path).read_text(encoding="utf-8")
    assert before == {file: file.read_bytes() for file in before}
    assert (page.count("<img"), "unfinished" in page) == (2, False)
    pd.testing.assert_frame_equal(read_study(tmp_path).results.iloc[:, 1:], results.iloc[:, 1:])


def test_the_tables_keep_runs_whose_files_are_gone_or_damaged(tmp_path):
    study(DATA, tmp_path, methods="original")
    gone, damaged, _ = finished_runs(tmp_path)
    gone.unlink()
    damaged.write_text("{")
    study(DATA, tmp_path, methods="tree")
    assert len(pd.read_csv(tmp_path / "results.csv")) == 6
    assert pd.read_csv(tmp_path / "fronts.csv")["fold"].nunique() == 3
    shutil.rmtree(tmp_path / "runs")
    with pytest.raises(ValueError, match="seed was 0"):
        study(DATA, tmp_path, seed=1)


def test_a_failing_run_costs_no_other_and_is_tried_again(tmp_path, capsys):
    methods = {"bad": FirstClass("raise"), "original": "original"}
    for n_asked in 1, 2:
        with pytest.raises(FailedRunsError, match=r"1 of 6 runs failed.*ArithmeticError: no luck"):
            study(DATA, tmp_path, methods=methods, verbose=n_asked == 1)
    assert capsys.readouterr().err.count("Failed: bad on d") == 1
    assert len(pd.read_csv(tmp_path / "results.csv")) == 5


def test_a_method_with_no_finished_run_can_be_corrected(tmp_path):
    methods = {"original": "original", "mine": DecisionTreeClassifier(max_depth=-1)}
    with pytest.raises(FailedRunsError):
        study(DATA, tmp_path, methods=methods)
    assert len(study(DATA, tmp_path, methods={"mine": DecisionTreeClassifier(max_depth=1)})) == 6


def test_a_second_command_is_turned_away(tmp_path):
    with Folder(tmp_path).locked(), pytest.raises(OSError, match="Another command"):
        study(DATA, tmp_path)
    assert not (tmp_path / "study.json").exists()


def test_a_users_own_files_are_not_overwritten(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(FileExistsError, match=r"results\.csv would be overwritten"):
        study(DATA, tmp_path)
    assert (tmp_path / "results.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (None, "not a study folder"),
        ("{", "damaged"),
        ('{"format_version": 1}', "damaged"),
        ('{"format_version": 3}', "format version 3.*Upgrade"),
    ],
)
def test_unreadable_folders_get_a_message(tmp_path, manifest, message):
    if manifest:
        (tmp_path / "study.json").write_text(manifest)
    with pytest.raises((ValueError, OSError), match=message):
        write_report(tmp_path)


@given(st.lists(st.text(max_size=50), min_size=2, max_size=2, unique=True))
def test_file_names_are_plain_and_distinct(names):
    one, other = (file_name(name, "m") for name in names)
    assert one.casefold() != other.casefold()
    assert set(one) <= set("abcdefghijklmnopqrstuvwxyz0123456789_-")


def test_the_folder_of_format_1_opens_and_grows(tmp_path):
    """Never regenerate tests/frozen/study_v1: users have folders like it."""
    out = shutil.copytree(STUDY_1 / "study", tmp_path / "study")
    saved = read_study(out)
    assert json.loads((out / "study.json").read_text())["format_version"] == 1
    assert saved.missing.empty
    for name in "results", "fronts", "history":
        frozen = pd.read_csv(out / f"{name}.csv")
        pd.testing.assert_frame_equal(getattr(saved, name)[frozen.columns], frozen)

    methods = {"original": "original", "Few rules": {"method": "proposal2", "max_rules": 3}}
    grown = study(STUDY_1 / "plants.csv", out, methods=methods, folds=2, repeats=2, report=True)
    assert len(grown) == len(saved.results) + 4
    assert grown.query("repeat == 0")["seconds"].tolist() == saved.results["seconds"].tolist()
    assert "Few rules" in (out / "report.html").read_text(encoding="utf-8")


def test_the_folder_of_format_2_opens_and_grows(tmp_path):
    """It is frozen: when this fails, change the code and not the files."""
    out = shutil.copytree(FROZEN / "study_v2", tmp_path / "study")
    before, plants = read_study(out), FROZEN / "study_v1" / "plants.csv"
    run = before.kept("plants", "refined", fold=1)
    assert (len(before.results), len(before.missing), before.manifest["control"]) == (
        4,
        0,
        "logistic",
    )
    assert (
        run.model.predict(read_table(plants)[0].iloc[run.rows]).tolist() == run.predicted.tolist()
    )
    after = study([plants], out, methods=["refined", "tree"], folds=KFold(2, shuffle=True))
    pd.testing.assert_frame_equal(after[:4], before.results)
    assert len(after) == 6
