"""No test row is known in advance, and independent rows keep their plain folds."""

import json

import numpy as np
import pandas as pd
import pytest
from commands import QUICK, run
from conftest import load
from hypothesis import given
from hypothesis import strategies as st
from study_helpers import study

from fuzzy_gbml import read_study
from fuzzy_gbml.data.splitting import PLAIN, Splitter
from fuzzy_gbml.data.validation import training_data

pytestmark = pytest.mark.filterwarnings("ignore::fuzzy_gbml.DataWarning")
RANDOM = np.random.default_rng(0)
NOISE = pd.DataFrame(RANDOM.random((150, 6)).round(3)).add_prefix("x")
LABELS = RANDOM.choice(["a", "b"], 150)
VISITS = pd.DataFrame(
    {"patient_id": np.arange(150) // 3, "x": NOISE["x0"], "y": np.repeat(["a", "b"], 75)}
)


def splitter(X, y, **more):
    return Splitter.of(training_data(X, y), **more)


def all_splits(splitter):
    return [split.masks() for split in [splitter.holdout(0.25, 0), *splitter.folds(3)[0]]]


@pytest.mark.parametrize(
    ("rows", "n_columns"),
    [(np.tile(range(150), 6), 6), (np.tile(range(150), 6), 2), (np.r_[:150, 7, 9], 6)],
)
def test_copies_stay_on_one_side(rows, n_columns):
    for train, test in all_splits(splitter(NOISE.iloc[rows, :n_columns], LABELS[rows])):
        assert not set(rows[train]) & set(rows[test])
        assert (train ^ test).all()


def codes(n_rows, n_columns, n_values):
    return pd.DataFrame(RANDOM.integers(n_values, size=(n_rows, n_columns))).astype(str)


@pytest.mark.parametrize(
    "X",
    [
        codes(2000, 3, 4),
        codes(3000, 12, 2),
        codes(5000, 2, 100).astype(int),
        pd.get_dummies(codes(2000, 8, 3)),
        NOISE.iloc[RANDOM.integers(60, size=1000)],  # the figures of a few towns
    ],
)
def test_rows_that_repeat_naturally_keep_plain_folds(X):
    assert splitter(X, RANDOM.integers(2, size=len(X))).description == PLAIN


@pytest.mark.parametrize("name", ["breast_w", "iris", "glass"])
def test_public_tables_with_natural_repeats_keep_plain_folds(name):
    assert splitter(*load(name)).description == PLAIN


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 2)), min_size=30, max_size=60))
def test_subjects_stay_on_one_side_and_test_rows_are_later(rows):
    keys, y = np.array([*rows, *((key, 0) for key in range(4))]).T
    X, column = np.arange(len(y))[:, None], pd.Series(keys, name="key")
    for train, test in all_splits(splitter(X, y, groups=column)):
        assert not set(keys[train]) & set(keys[test])
    for train, test in all_splits(splitter(X, y, times=column)):
        assert keys[train].max() < keys[test].min(initial=99)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (VISITS, "'patient_id' on one side"),
        (pd.concat([NOISE.assign(y=LABELS)] * 6), "copied rows"),
    ],
)
def test_fit_reports_chance_where_only_a_leak_would_help(saved, table, words):
    result = json.loads(run("fit", saved(table.to_csv(index=False)), "--json").stdout)
    assert result["held_out"]["accuracy"] < 0.68
    assert words in result["held_out"]["split"]
    assert "patient_id" not in result["features"]


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y %H:%M", "%d %b %Y", "%Y%m%d"])
def test_times_are_put_in_order(read, form):
    days = pd.date_range("2023-11-20", periods=150)[RANDOM.permutation(150)]
    table = read(VISITS.assign(seen=days.strftime(form)).to_csv(index=False), time="seen")
    assert (table.times.argsort() == days.argsort()).all()
    assert (list(table.X), table.y.name, table.groups) == (["x"], "y", None)


@pytest.mark.parametrize(
    ("days", "message"),
    [("01/02/2024 02/01/2024", "either day or month first"), ("2024-01-02 ?", "line 3.*no time")],
)
def test_unclear_times_are_refused(read, days, message):
    with pytest.raises(ValueError, match=message):
        read("t,x,y\n" + "".join(f"{day},1.5,a\n" for day in days.split()), time="t")


def test_a_study_records_its_split_and_keeps_it(saved, tmp_path):
    file = saved(VISITS.to_csv(index=False))
    result = run("benchmark", file, "--out", tmp_path / "a", "--methods", "original", *QUICK)
    assert "'patient_id' on one side" in result.stderr
    assert "on one side" in (tmp_path / "a" / "report.html").read_text(encoding="utf-8")

    study(file, out := tmp_path / "b", methods="tree", plain_folds=True)
    study(file, out, methods="tree", repeats=2)
    assert read_study(out).manifest["datasets"]["table"]["split"] == PLAIN
    with pytest.raises(ValueError, match="the folds of 'table' were stratified by class"):
        study(file, out, methods="tree", groups="patient_id")


def test_a_study_takes_subjects_out_of_a_users_table(tmp_path):
    data = {"d": (VISITS.drop(columns="y"), VISITS["y"])}
    assert study(data, tmp_path, methods="tree", groups="patient_id")["test_accuracy"].mean() < 0.7
    with pytest.raises(ValueError, match="too few for 60 folds"):
        study(data, tmp_path, methods="tree", groups="patient_id", folds=60)
