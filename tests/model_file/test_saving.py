import copy
import json
import subprocess
import sys
from dataclasses import fields
from functools import reduce
from operator import getitem

import numpy as np
import pandas as pd
import pytest
from conftest import FROZEN
from hypothesis import given, settings
from hypothesis import strategies as st
from rule_samples import awkward_model, every_kind, every_kind_model, later_rows, rules_and_rows
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from fuzzy_gbml import DataWarning, FuzzyGBMLClassifier, load_model
from fuzzy_gbml.choices import METHODS

DATA = FROZEN
QUICK = {"generations": 3, "population_size": 10, "random_state": 0}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.json"


def reloaded(model, path):
    model.save(path)
    return load_model(path)


def assert_same_rules(loaded, rules, X):
    assert loaded.rules == rules.rules
    assert loaded.classes.dtype == rules.classes.dtype
    # Only the terms in use are saved, so their positions change.
    for name in {field.name for field in fields(rules)} - {"terms", "antecedents"}:
        np.testing.assert_array_equal(getattr(loaded, name), getattr(rules, name), err_msg=name)
    np.testing.assert_array_equal(loaded.predict(X), rules.predict(X))
    np.testing.assert_array_equal(loaded.predict_proba(X), rules.predict_proba(X))


@pytest.mark.parametrize("method", METHODS)
def test_a_model_comes_back_whole(method, path):
    model = (every_kind_model() if method == "refined" else awkward_model(method)).select(index=-2)
    loaded, text = reloaded(model, path), path.read_bytes()
    assert vars(loaded).keys() == vars(model).keys() - {"history_", "_population"}
    assert loaded.get_params() == model.get_params()
    assert loaded.rule_base_ is loaded.front_[-2]
    assert loaded.select().rule_base_.rules == model.select().rule_base_.rules
    for loaded_member, member in zip(loaded.front_, model.front_, strict=True):
        assert_same_rules(
            loaded_member, member, every_kind(1)[0] if method == "refined" else later_rows(0)
        )
    loaded.save(path)
    assert path.read_bytes() == text


@given(case=rules_and_rows())
def test_any_rules_predict_the_same_after_loading(case, path):
    rules, X = case
    model = copy.copy(awkward_model())
    model.front_, model.rule_base_ = [rules], rules
    assert_same_rules(reloaded(model, path).rule_base_, rules, X)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([True, False]),
        np.array([10, 20], np.uint8),
        np.array([-1, 2**62 + 1]),
        np.array([1.0, 2.0], np.float32),
        np.array(["1", "02"]),
        np.array(["True", "null"], object),
    ],
)
def test_labels_keep_their_type(labels, path):
    X = np.arange(8.0)[:, None]
    model = FuzzyGBMLClassifier(**QUICK).fit(X, labels.repeat(4))
    loaded = reloaded(model, path)
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
    assert not hasattr(loaded, "feature_names_in_")


def test_a_new_process_gives_the_same_probabilities(wine, path):
    X, y = wine
    model = FuzzyGBMLClassifier(**QUICK).fit(X.to_numpy(), y)
    model.save(path)
    script = (
        "import json, sys; from fuzzy_gbml import load_model; "
        "print(load_model(sys.argv[1]).predict_proba(json.loads(input())).tolist())"
    )
    rows = json.dumps(X.to_numpy().tolist())
    output = subprocess.check_output([sys.executable, "-c", script, path], input=rows, text=True)
    assert json.loads(output) == model.predict_proba(X.to_numpy()).tolist()


def test_settings_come_back_or_are_listed_as_not_saved(wine, path):
    given = {"class_weight": {1: 2.0, np.int64(3): 0.5}, "categorical_features": np.array([4])}
    model = FuzzyGBMLClassifier("proposal2", probability_function=np.reciprocal, **QUICK, **given)
    loaded = reloaded(model.set_params(random_state=np.random.default_rng(0)).fit(*wine), path)
    assert (loaded.class_weight, loaded.categorical_features) == ({1: 2.0, 3: 0.5}, [4])
    assert json.loads(path.read_text())["settings_not_saved"] == [
        "probability_function",
        "random_state",
    ]
    assert clone(loaded).fit(*wine).n_features_in_ == 13


def test_a_failed_save_keeps_the_earlier_file(path):
    path.write_text("earlier")
    with pytest.raises(NotFittedError):
        FuzzyGBMLClassifier().save(path)
    foreign = FuzzyGBMLClassifier(**QUICK).fit([[0], [1]], [0, 1])
    foreign.rule_base_ = awkward_model().rule_base_
    with pytest.raises(ValueError, match=r"not one of the columns|one number per class"):
        foreign.save(path)
    assert path.read_text() == "earlier"


@pytest.mark.parametrize("kind", ["single_winner", "summed_votes", "refined"])
def test_models_of_format_1_still_open(kind):
    """These files are frozen: when this fails, change the code and not the files."""
    model = load_model(DATA / f"model_1_{kind}.json")
    expected = json.loads((DATA / "model_1_predictions.json").read_text())
    X = pd.DataFrame(expected["rows"], columns=model.feature_names_in_)
    # The last row has an unseen category, which release 0.1 matched with nothing.
    assert model.predict(X[:-1]).tolist() == expected[kind]["labels"][:-1]
    np.testing.assert_allclose(
        model.predict_proba(X[:-1]), expected[kind]["probabilities"][:-1], rtol=1e-6
    )


def frozen():
    return json.loads((DATA / "model_1_summed_votes.json").read_text())


def write_changed(path, place, value):
    document = frozen()
    reduce(getitem, place[:-1], document)[place[-1]] = value
    path.write_text(json.dumps(document))


RULE = ("front", -1, "rules", 0)
CONDITION = (*RULE, "if", 0)
AGE = {"column": "age", "is": "low", "when_missing": 0}


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (["format_version"], 3, "format version 3.*Upgrade"),
        (["format_version"], "1", "no format version"),
        (["format"], "other", "not a model file"),
        (["surprise"], 1, "unknown field"),
        (["chosen"], 99, "no member 99"),
        (["front"], [], "no member"),
        (["classes"], ["good", "good"], "listed twice"),
        (["label_type"], "int64", "not all of type int64"),
        (["columns", 0, "name"], "age", "listed twice"),
        (["front", 0, "base_votes"], [0], "one number per class"),
        (["front", 0, "class_shares"], [0, 0], "add up"),
        ([*RULE, "then"], "fair", "not one of the classes"),
        ([*RULE, "weight"], -1, "weight"),
        ([*RULE, "weight"], float("nan"), "malformed"),
        ([*CONDITION, "column"], "height", "not one of the columns"),
        ([*CONDITION, "when_missing"], 2, "when_missing"),
        (CONDITION, AGE, "no breakpoints"),
        (CONDITION, AGE | {"column": "housing"}, "not a category"),
        (CONDITION, AGE | {"breakpoints": [1, 2, 3]}, "length 4"),
        (CONDITION, AGE | {"breakpoints": [1, 3, 2, 4]}, "trapezoid"),
        (CONDITION, AGE | {"breakpoints": [None, 1, 2, 4]}, "trapezoid"),
        (CONDITION, AGE | {"breakpoints": [None] * 4}, "trapezoid"),
    ],
)
def test_damage_is_named(place, value, message, path):
    write_changed(path, place, value)
    with pytest.raises(ValueError, match=f"model.json.*{message}"):
        load_model(path)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"a,b\n1,2\n",
        b"\x80\x04pickle",
        b"[]",
        b"{}",
        b'{"format": "fuzzy',
        b'{"format":' + b"[" * 99_999,
    ],
    ids=range(7),
)
def test_other_files_are_refused(content, path):
    path.write_bytes(content)
    with pytest.raises(ValueError, match="damaged or not a model file"):
        load_model(path)


def test_a_file_saved_again_by_a_windows_editor_opens(path):
    path.write_text(json.dumps(frozen(), indent=4), encoding="utf-8-sig", newline="\r\n")
    assert load_model(path).classes_.tolist() == ["bad", "good"]


@settings(max_examples=200)
@given(data=st.data())
def test_any_changed_value_is_refused_or_harmless(data, path):
    node, place = frozen(), []
    while node and isinstance(node, dict | list) and (not place or data.draw(st.integers(0, 5))):
        keys = [*node, *["front"] * 8 * (not place)] if isinstance(node, dict) else range(len(node))
        place.append(data.draw(st.sampled_from(keys)))
        node = node[place[-1]]
    values = [
        None,
        True,
        -1,
        0,
        3,
        10**30,
        1e308,
        1e-320,
        "",
        "age",
        [],
        {},
        [[]],
        {"pairs": [[[], 1]]},
    ]
    write_changed(path, place, data.draw(st.sampled_from(values)))
    try:
        model = load_model(path)
    except ValueError:
        return
    for member in model.front_:
        values = np.resize([0, 1, np.nan, 40, -1], (5, model.n_features_in_))
        probabilities = member.probabilities(member.decide(values, scores=True))
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)
        assert "ELSE" in str(member)


@pytest.mark.parametrize("kind", ["original", "refined"])
def test_models_of_format_2_open_whole(kind, tmp_path):
    """These files are frozen too."""
    model = load_model(DATA / f"model_2_{kind}.json")
    expected = json.loads((DATA / "model_2_predictions.json").read_text())
    X = pd.DataFrame(expected["rows"], columns=model.feature_names_in_)
    with pytest.warns(DataWarning, match="did not occur"):
        assert model.predict(X).tolist() == expected[kind]["labels"]
    with pytest.warns(DataWarning, match="did not occur"):
        np.testing.assert_allclose(
            model.predict_proba(X), expected[kind]["probabilities"], rtol=1e-5
        )
    assert (model.rule_base_.costs, model.rule_base_.held_out.n_rows) == ((1, 3), 1500)
    assert model.rule_base_.columns.notation.units == {"ramp": "kg"}


def test_a_compressed_file_holds_the_same_and_a_cut_one_is_refused(tmp_path):
    path = tmp_path / "model.json.gz"
    assert reloaded(awkward_model(), path).rule_base_.rules == awkward_model().rule_base_.rules
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ValueError, match="damaged"):
        load_model(path)
