"""The field's own splits, and what a run keeps."""

import numpy as np
import pandas as pd
import pytest
from commands import run
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit
from study_helpers import blobs, study

from fuzzy_gbml import FuzzyGBMLClassifier, load_model, read_study, write_report
from fuzzy_gbml.study import add_measures
from fuzzy_gbml.study.given_splits import by_dataset

X, y = blobs(60)
SMALL = "--generations", 3, "--population-size", 10


def rows_tested(folder, dataset="d", method="logistic"):
    found = read_study(folder)
    folds = found.results.query("dataset == @dataset and method == @method and repeat == 0")["fold"]
    return [found.kept(dataset, method, fold=fold).rows.tolist() for fold in folds]


@pytest.mark.parametrize(
    "splitter", [KFold(4), ShuffleSplit(2, random_state=1), TimeSeriesSplit(3)]
)
def test_a_splitter_and_its_index_pairs_are_the_same_study(tmp_path, splitter):
    first = study({"d": (X, y)}, tmp_path, methods="logistic", folds=splitter)
    assert rows_tested(tmp_path) == [sorted(test) for _, test in splitter.split(X)]
    pd.testing.assert_frame_equal(
        study({"d": (X, y)}, tmp_path, methods="logistic", folds=splitter.split(X)), first
    )
    with pytest.raises(ValueError, match="the folds of 'd' were"):
        study({"d": (X, y)}, tmp_path, methods="logistic", folds=KFold(len(first), shuffle=True))


def test_an_unseeded_splitter_takes_the_studys_seed_and_groups_reach_one(tmp_path):
    for _ in range(2):
        study({"d": (X, y)}, tmp_path / "a", methods="logistic", folds=ShuffleSplit(2))
    table = X.assign(person=np.arange(60) // 10)
    study(
        {"d": (table, y)}, tmp_path / "b", methods="logistic", folds=GroupKFold(6), groups="person"
    )
    assert sorted(rows_tested(tmp_path / "b")) == np.arange(60).reshape(6, 10).tolist()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"folds": [([0, 1, 2], [2, 3])]}, "row 2 twice, or on both sides"),
        ({"folds": [([0, 1], [60])]}, "positions among 60 rows"),
        ({"folds": [np.arange(9)]}, "must be a pair"),
        ({"folds": []}, "no split"),
        ({"folds": {"other": KFold()}}, "an entry for each data set"),
        ({"folds": KFold(), "groups": "a"}, "would ignore the groups"),
        ({"control": "tree"}, "Unknown control 'tree'"),
        ({"measures": {"auc": len}}, "cannot be named 'auc'"),
    ],
)
def test_bad_settings_are_refused_before_any_run(tmp_path, settings, message):
    with pytest.raises(ValueError, match=message):
        study({"d": (X, y)}, tmp_path / "out", methods="logistic", **settings)
    assert not (tmp_path / "out").exists()


def keel_text(rows):
    header = [f"@attribute {name} real [-9, 9]" for name in X]
    table = X.assign(label=np.take(["x", "y", "z"], y)).iloc[rows]
    lines = ["@relation d", *header, "@attribute label {x, y, z}", "@outputs label", "@data"]
    return "\n".join([*lines, table.to_csv(header=False, index=False)])


def test_keels_partitions_are_one_data_set(tmp_path):
    splits = [*KFold(10, shuffle=True, random_state=0).split(X)]
    for number, split in enumerate(splits, start=1):
        for side, rows in zip(["tra", "tst"], split, strict=True):
            (tmp_path / f"d-10-{number}{side}.dat").write_text(keel_text(rows))
    files, out = sorted(tmp_path.glob("*.dat")), tmp_path / "out"
    run(
        "benchmark",
        *files,
        "--out",
        out,
        "--methods",
        "logistic,original",
        *SMALL,
        "--control",
        "original",
    )
    expected = study({"d": (X, y)}, tmp_path / "same", methods="logistic", folds=splits)
    found = read_study(out)
    assert found.results.query("method == 'logistic'")["log_loss"].tolist() == pytest.approx(
        expected["log_loss"].tolist()
    )
    assert (found.manifest["datasets"]["d"]["rows"], found.manifest["control"]) == (60, "original")
    assert "lacks its test file" in run("benchmark", *files[:3], "--out", out, fails=True).stderr


def test_a_test_file_is_read_as_its_training_file_is(tmp_path):
    table = X.assign(code=np.take(["01", "02", "x"], y), label=y)
    table[:50].to_csv(tmp_path / "old.csv", index=False)
    table[y == 0].iloc[-3:, ::-1].to_csv(tmp_path / "new.csv", index=False)
    run(
        "benchmark",
        tmp_path / "old.csv",
        "--test",
        tmp_path / "new.csv",
        "--out",
        tmp_path / "out",
        "--methods",
        "tree",
        "--repeats",
        2,
    )
    results = read_study(tmp_path / "out").results
    assert results[["dataset", "fold", "test_error"]].to_numpy().tolist() == [["old", 0, 0]] * 2


def test_files_are_paired_by_their_names(tmp_path):
    names = (
        "a_train.csv",
        "a_test.csv",
        "blood_test.csv",
        "b/train.csv",
        "b/test.csv",
        "contest.csv",
    )
    paths = [tmp_path / name for name in names]
    assert by_dataset(paths) == {
        "a": [(paths[0], paths[1])],
        "blood_test": paths[2],
        "b": [(paths[3], paths[4])],
        "contest": paths[5],
    }


def test_a_new_measure_needs_no_rerun(tmp_path):
    results = study({"d": (X, y)}, tmp_path, methods=["refined", "logistic"])
    measures = {
        "own_auc": lambda run: metrics.roc_auc_score(run.y, run.probabilities, multi_class="ovr"),
        "own_loss": lambda run: metrics.log_loss(run.y, run.probabilities),
        "right": lambda run: run.model.score(X.iloc[run.rows], run.y),
    }
    with pytest.warns(UserWarning, match="3 runs kept too little to compute 'right'"):
        added = add_measures(tmp_path, measures)
    np.testing.assert_allclose(
        added[["own_auc", "own_loss"]], results[["auc", "log_loss"]], atol=1e-3
    )
    np.testing.assert_allclose(added["right"], [*results["test_accuracy"][:3], *[np.nan] * 3])
    assert added["seconds"].equals(results["seconds"])
    assert "own_auc" in pd.read_csv(tmp_path / "results.csv")
    assert len(load_model(min(tmp_path.glob("models/*"))).front_) == results["front_size"][0]


def test_too_large_a_file_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("fuzzy_gbml.study.kept.MOST_BYTES", 10)
    study({"d": (X, y)}, tmp_path, methods="original")
    with pytest.raises(LookupError, match="models/ has nothing of original on d"):
        _ = read_study(tmp_path).kept("d", "original").model


class OwnFront(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        model = FuzzyGBMLClassifier("original", generations=4, population_size=20, random_state=1)
        self.front_, self.rule_base_ = model.fit(X, y).front_, model.rule_base_
        return self

    def predict(self, X):
        return self.rule_base_.predict(X)


def test_any_estimator_with_a_front_gets_its_measures(tmp_path):
    methods = {"own": OwnFront(), "ours": {"method": "original", "random_state": 1}}
    results = study({"d": (X, y)}, tmp_path, methods=methods).set_index("method")
    columns = ["n_rules", "front_size", "training_hypervolume", "test_hypervolume"]
    np.testing.assert_allclose(results.loc["own", columns], results.loc["ours", columns])
    assert write_report(tmp_path).read_text(encoding="utf-8").count("<img") == 2


def test_the_member_with_no_rules_adds_no_hypervolume(tmp_path):
    noise = {"d": (X, np.random.default_rng(0).permutation(y))}
    results = study(noise, tmp_path, methods={"none": {"size_penalty": 1000}})
    assert results[["n_rules", "training_hypervolume"]].to_numpy().tolist() == [[0, 0]] * 3
