"""What a run measures, and on which rows."""

import time

import numpy as np
import pandas as pd
import pytest
from conftest import DATASETS, load
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from study_helpers import FirstClass, blobs, study

from fuzzy_gbml import FuzzyGBMLClassifier, read_study
from fuzzy_gbml.data.splitting import Splitter
from fuzzy_gbml.search.pareto import hypervolume
from fuzzy_gbml.study import NumericColumns, Sized
from fuzzy_gbml.study.baselines import MaskedFeatures

ALL_KINDS = ["refined", "proposal2", "mask_ga", "tree", "forest"]


def test_a_row_equals_a_fit_by_hand(tmp_path):
    results = study([DATASETS / "glass.csv"], tmp_path, methods="proposal2", objectives="both")
    X, y = load("glass")
    train, test = list(StratifiedKFold(3, shuffle=True, random_state=0).split(X, y))[1]
    row = results.iloc[1]
    model = FuzzyGBMLClassifier(
        "proposal2", objectives="both", generations=4, population_size=20, random_state=row["seed"]
    ).fit(X.iloc[train], y.iloc[train])
    X, y, rules = X.iloc[test], y.iloc[test], model.rule_base_
    members = [(each.error(X, y), each.n_rules, each.n_conditions) for each in model.front_]
    squares = (model.predict_proba(X) - pd.get_dummies(y).to_numpy()) ** 2
    expected = {
        "training_error": rules.training_error,
        "test_error": np.mean((model.predict(X) != y) | rules.rejected(X)),
        "test_accuracy": model.score(X, y),
        "balanced_accuracy": balanced_accuracy_score(y, model.predict(X)),
        "brier_score": squares.sum(axis=1).mean(),
        "rejection_rate": rules.rejected(X).mean(),
        "n_rules": rules.n_rules,
        "n_conditions": rules.n_conditions,
        "front_size": len(model.front_),
        "test_hypervolume": hypervolume(members, np.array([1, 41, 201])),
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected)

    saved = read_study(tmp_path)
    front = saved.fronts.query("fold == 1")[["test_error", "n_rules", "n_conditions"]]
    assert list(front.itertuples(index=False)) == members
    history = saved.history.query("fold == 1")
    assert history["hypervolume"].tolist() == model.history_["hypervolume"].tolist()
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "results.csv"), results)


def test_summed_votes_are_measured_in_errors_and_may_have_no_rule(tmp_path):
    X, y = blobs()
    methods = {"refined": {"method": "refined", "patience": 2}}
    data = {"telling": (X, y), "constant": (0 * X, y)}
    results = study(data, tmp_path, methods=methods, generations=500, report=True)
    assert results["test_error"].tolist() == pytest.approx(1 - results["test_accuracy"])
    empty = results.query("dataset == 'constant'")[["n_rules", "rejection_rate", "training_error"]]
    np.testing.assert_allclose(empty, [[0, 1, 2 / 3]] * 3)
    assert read_study(tmp_path).history["generation"].max() < 500


def test_history_is_thinned_and_keeps_the_last_generation(tmp_path):
    study({"d": blobs()}, tmp_path, methods="original", generations=35)
    kept = read_study(tmp_path).history.query("fold == 0")["generation"]
    assert kept.tolist() == [*range(11), 20, 30, 35]


def repeated_folds(y, folds, repeats, seed):
    return [splits[0].parts for splits in Splitter.plain(y).folds(folds, repeats, seed)]


def test_folds_are_those_of_scikit_learn(wine):
    X, y = wine
    ours = repeated_folds(y.to_numpy(), 10, 3, seed=5)
    theirs = RepeatedStratifiedKFold(n_splits=10, n_repeats=3, random_state=5).split(X, y)
    for position, (_, test) in enumerate(theirs):
        assert np.flatnonzero(ours[position // 10] == position % 10).tolist() == test.tolist()


@given(st.lists(st.integers(0, 6), min_size=5, max_size=40), st.integers(2, 5))
def test_every_fold_has_rows_however_small_the_classes(labels, folds):
    [numbers] = repeated_folds(np.array(labels), folds, 1, seed=0)
    sizes = np.bincount(numbers, minlength=folds)
    assert len(sizes) == folds
    assert 1 <= sizes.min() >= sizes.max() - 1


def test_nothing_in_a_test_fold_reaches_training(tmp_path):
    X, y = blobs()
    wild = X.copy()
    wild.loc[repeated_folds(y, 2, 1, seed=0)[0] == 0] *= -1000
    study({"plain": (X, y), "wild": (wild, y)}, tmp_path, methods=ALL_KINDS[:-1], folds=2)
    saved = read_study(tmp_path)
    for table in saved.results, saved.fronts:
        learned = table.query("fold == 0").set_index("dataset")
        learned = learned[["method", "training_error", "n_rules", "n_conditions"]]
        assert learned.loc["plain"].to_numpy().tolist() == learned.loc["wild"].to_numpy().tolist()
    assert saved.results.query("fold == 0 and method == 'proposal2'")["test_error"].is_unique


@pytest.mark.filterwarnings("error")
def test_every_method_takes_categories_gaps_and_a_class_of_one_row(tmp_path):
    X, y = blobs(60)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.2)
    X["colour"] = pd.Series(np.array(["red", "green", "blue"])[y], dtype="category")
    X["one_word"] = pd.Series(["rare"] + [None] * 59, dtype=object)
    X["flag"] = pd.array([True, False, None, True] * 15)
    labels = np.array(["x", "y", "z"])[y]
    labels[0] = "w"
    methods = {name: name for name in ALL_KINDS}
    methods["bayes"] = make_pipeline(NumericColumns(), GaussianNB(var_smoothing=0.01))
    results = study({"d": (X, labels)}, tmp_path, methods=methods, folds=2, generations=20)
    assert (results.groupby("method")["test_accuracy"].mean() > 0.8).sum() == 6


def test_the_mask_keeps_half_of_the_columns_and_the_telling_ones():
    rng = np.random.default_rng(0)
    y = np.arange(90) % 3
    X = pd.DataFrame(rng.normal(size=(90, 4)), columns=list("abcd"))
    X["c"] += 4 * (y == 1)
    X["kind"] = np.where(y == 0, "m", rng.choice(["a", "z"], 90))
    assert MaskedFeatures(random_state=0).fit_transform(X, y).columns.tolist() == ["c", "kind"]


def test_other_estimators_and_their_sizes(tmp_path):
    X, y = np.arange(30.0)[:, None] + np.repeat([0, 50, 100], 10)[:, None], np.repeat([1, 2, 3], 10)
    methods = {
        "own tree": DecisionTreeClassifier(),
        "counted": Sized(FirstClass(), lambda model: (len(model.classes_), 7)),
        "uncounted": FirstClass(),
        "settings": {"method": "original", "max_rules": 1, "generations": 2},
    }
    results = study({"d": (X, y)}, tmp_path, methods=methods, folds=2)
    means = results.groupby("method").mean(numeric_only=True)
    assert means.loc["own tree", ["n_rules", "n_conditions", "test_error"]].tolist() == [3, 5, 0]
    assert means.loc["counted", ["n_rules", "n_conditions"]].tolist() == [3, 7]
    assert means.loc["uncounted", ["n_rules", "brier_score", "front_size"]].isna().all()
    assert means.loc["uncounted", "training_error"] == pytest.approx(2 / 3)
    assert means.loc["settings", "n_rules"] == 1
    assert read_study(tmp_path).history["generation"].max() == 2


def test_a_class_without_training_rows_counts_in_the_brier_score(tmp_path):
    X, y = np.array([[0.0]] * 5 + [[1.0]]), ["a"] * 5 + ["b"]
    results = study({"d": (X, y)}, tmp_path, methods={"t": DecisionTreeClassifier()}, folds=2)
    assert sorted(results["brier_score"]) == pytest.approx([0, 2 / 3])


def test_seconds_leave_out_compiling(tmp_path):
    import numba

    spent = []

    class Slow(FirstClass):
        def fit(self, X, y):
            start = time.process_time()
            numba.njit(lambda x: x + 1).compile("int64(int64)")
            spent.append(time.process_time() - start)
            return super().fit(X, y)

    results = study({"d": blobs()}, tmp_path, methods={"slow": Slow()}, folds=2)
    assert results["seconds"].sum() < sum(spent) / 2


def test_row_ids_are_left_out_of_files(tmp_path):
    X, y = blobs()
    X.assign(y=y).sort_values("y").reset_index(drop=True).to_csv(
        tmp_path / "d.csv", index_label="id"
    )
    study(tmp_path / "d.csv", tmp_path / "out", methods={"first": FirstClass()})
    assert read_study(tmp_path / "out").manifest["datasets"]["d"]["features"] == 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"methods": "best"}, "Unknown method 'best'.*original.*mask_ga, tree, forest"),
        ({"methods": []}, "at least one method"),
        ({"methods": [GaussianNB()]}, "need names"),
        ({"methods": {"m": GaussianNB}}, "must be a name, a dict of settings or an estimator"),
        ({"methods": {"m": {"ratio": 1}}}, "Invalid parameter 'ratio'"),
        ({"methods": {"m": {"elitism_ratio": 2}}}, "elitism_ratio must be"),
        ({"methods": {"m": {"objectives": "both"}}, "objectives": "rules"}, "in one place"),
        ({"objectives": ["rules", "size"]}, "Unknown objective 'size'"),
        ({"folds": 1}, "folds must be"),
        ({"folds": 46}, "45 rows, too few for 46 folds"),
        ({"repeats": 0}, "repeats must be"),
        ({"repeats": 10**9}, "past the limit"),
        ({"seed": -1}, "seed must be"),
        ({"jobs": 0}, "jobs must be"),
        ({"generations": -1}, "generations must be"),
        ({"datasets": {}}, "at least one data set"),
        ({"datasets": blobs()}, "must be files, or a mapping"),
        ({"datasets": {"d": ([[1], [2]], [0.5, 1.5])}}, "Data set 'd'.*continuous"),
        ({"datasets": ["a/d.csv", "b/d.csv"]}, "both be named 'd'"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, settings, message):
    with pytest.raises(ValueError, match=message):
        study(**{"datasets": {"d": blobs()}, "out": tmp_path / "out"} | settings)
    assert not (tmp_path / "out").exists()


def gap(sets):
    is_first, is_left = (
        sets.predictions == np.min(sets.y),
        sets.X.iloc[:, 1] < sets.X.iloc[:, 1].mean(),
    )
    return abs(is_first[:, is_left].mean(axis=1) - is_first[:, ~is_left].mean(axis=1))


def test_own_objectives_are_measured_on_both_sides(tmp_path):
    results = study({"d": blobs()}, tmp_path, methods="original", objectives=["error", gap])
    fronts = read_study(tmp_path).fronts
    assert {*results["objectives"]} == {"error+gap"}
    assert fronts[fronts["chosen"]]["test_gap"].tolist() == results["test_gap"].tolist()
    for (_, row), (_, front) in zip(results.iterrows(), fronts.groupby("fold"), strict=True):
        volume = hypervolume(front[["test_error", "test_gap"]].to_numpy(), np.ones(2))
        assert row["test_hypervolume"] == pytest.approx(volume)
    assert (fronts["test_gap"] != fronts["training_gap"]).any()


@pytest.mark.parametrize(
    ("methods", "name"),
    [
        (["refined", "tree"], "conditions"),
        (["original"], "rules"),
        (["refined", "original"], "own"),
    ],
)
def test_each_method_keeps_its_own_objectives_by_default(tmp_path, methods, name):
    assert {*study({"d": blobs()}, tmp_path, methods=methods)["objectives"]} == {name}
    assert {*study({"d": blobs()}, tmp_path, methods=["proposal1"])["objectives"]} == {name}


def test_the_algorithm_reaches_the_runs(tmp_path):
    errors = [
        study({"d": blobs()}, tmp_path / name, methods="original", algorithm=name)[
            "training_hypervolume"
        ]
        for name in ("nsga2", "sms_emoa")
    ]
    assert not errors[0].equals(errors[1])
