import numpy as np
import pytest
from conftest import load
from sklearn.metrics import recall_score

from fuzzy_gbml import FuzzyGBMLClassifier, load_model
from fuzzy_gbml.search.pareto import non_dominated

X, y = load("diabetes")
IS_OLD = X.iloc[:, -1].to_numpy() > 40
METHODS = pytest.mark.parametrize("method", ["original", "refined"])


def gap(sets):
    positive = sets.predictions == y[0]
    return abs(positive[:, IS_OLD].mean(axis=1) - positive[:, ~IS_OLD].mean(axis=1))


def fitted(method, objectives):
    settings = {"generations": 10, "population_size": 24, "random_state": 0}
    return FuzzyGBMLClassifier(method, objectives=objectives, **settings).fit(X, y)


def by_hand(member):
    predicted, rejected = member.predict(X), member.rejected(X)
    judged = np.where(
        rejected & (member.base_votes is None), -1, np.unique(y).searchsorted(predicted)
    )
    labels, positive = np.unique(y).searchsorted(y), predicted == y[0]
    return {
        "error": np.mean(judged != labels),
        "balanced_error": 1 - recall_score(labels, judged, labels=[0, 1], average="macro"),
        "rules": len(member.rules),
        "conditions": sum(len(rule.conditions) for rule in member.rules),
        "features": len({c.feature for rule in member.rules for c in rule.conditions}),
        "rejection_rate": rejected.mean(),
        "gap": abs(positive[IS_OLD].mean() - positive[~IS_OLD].mean()),
    }


@METHODS
@pytest.mark.parametrize(
    "objectives",
    [
        ["error", gap],
        ["balanced_error", "features"],
        ["error", "rules", "conditions", "rejection_rate", gap],
        ["error"],
    ],
)
def test_the_front_is_non_dominated_in_what_its_members_really_do(method, objectives):
    front = fitted(method, objectives).front_
    names = [getattr(each, "__name__", each) for each in objectives]
    points = np.array([[by_hand(member)[name] for name in names] for member in front])
    assert [[*member.objectives] for member in front] == [names] * len(front)
    assert np.array([[*member.objectives.values()] for member in front]) == pytest.approx(points)
    assert non_dominated(points).all()


@METHODS
def test_select_the_history_and_saving_follow_an_own_objective(method, tmp_path):
    model = fitted(method, ["error", gap])
    most = 0.9 * by_hand(model.rule_base_)["gap"]
    assert model.history_["best_gap"].iloc[-1] < most
    model.save(tmp_path / "model.json")
    for each in model, load_model(tmp_path / "model.json"):
        assert by_hand(each.select(max_gap=most).rule_base_)["gap"] <= most
    with pytest.raises(ValueError, match=r"Unknown limit 'max_gab'.*max_gap"):
        model.select(max_gab=0.1)


@pytest.mark.parametrize(
    ("objectives", "message"),
    [
        (["error", "size"], "Unknown objective 'size'"),
        (["error", "error"], "different from each other"),
        ([gap] * 6, "one to five"),
        (["error", lambda sets: 0.0], "one finite number per rule set"),
        (["error", lambda sets: sets.error * np.nan], "one finite number per rule set"),
    ],
)
def test_bad_objectives(objectives, message):
    with pytest.raises(ValueError, match=message):
        fitted("original", objectives)
