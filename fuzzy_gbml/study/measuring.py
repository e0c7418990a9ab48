"""One run: a method fitted on a training fold, and measured."""

import threading
import time
import warnings
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import ThreadpoolController

from fuzzy_gbml.classifier import FuzzyGBMLClassifier
from fuzzy_gbml.data.splitting import Split
from fuzzy_gbml.rules.metrics import Outcomes
from fuzzy_gbml.rules.rule_base import errors_of
from fuzzy_gbml.search.objectives import GivenTable, Objectives
from fuzzy_gbml.search.pareto import hypervolume, reference_point
from fuzzy_gbml.study.contenders import Contender
from fuzzy_gbml.study.datasets import Dataset
from fuzzy_gbml.study.kept import files_to_keep
from fuzzy_gbml.study.objectives import axes_of
from fuzzy_gbml.study.records import HISTORY_COLUMNS, Record, Run
from fuzzy_gbml.utils.jit import stopwatch
from fuzzy_gbml.utils.wording import DataWarning

# Every generation up to 10, then 20 to 100 in tens and so on: most progress is early.
_KEPT_GENERATIONS = np.outer(10 ** np.arange(9), np.arange(10))
_STANDARD_AXES = {
    "loss": "{}_error",
    "error": "{}_error",
    "rules": "n_rules",
    "conditions": "n_conditions",
}


class Task(NamedTuple):
    """All that a worker needs for a run, but the data."""

    run: Run
    contender: Contender
    objectives: Any
    split: Split
    seed: int


def attempt(task: Task, dataset: Dataset) -> Record:
    """Return the record of a run, or of its failure."""
    try:
        with (
            _thread_pools().limit(limits=1),  # else sums would depend on the number of jobs
            warnings.catch_warnings(action="ignore", category=DataWarning),  # a fold's new values
        ):
            return task.run._asdict() | _measure(task, dataset)
    except Exception as error:
        return task.run.failure(error)


@cache
def _thread_pools() -> ThreadpoolController:
    # A first fit would import these, on its own time and after the limit is set.
    for module in "fuzzy_gbml.search.run", "fuzzy_gbml.ranking":
        import_module(module)
    return ThreadpoolController()


def _measure(task: Task, dataset: Dataset) -> Record:
    train, test = task.split.masks()
    X_train, y_train = dataset.X.iloc[train], dataset.y[train]
    X_test, y_test = dataset.X.iloc[test], dataset.y[test]
    model = task.contender.unfitted(task.objectives, task.seed)
    # A Dask worker runs several fits at once, on threads of one process.
    is_alone = threading.current_thread() is threading.main_thread()
    cpu_time = time.process_time if is_alone else time.thread_time
    with stopwatch() as clock:
        start = cpu_time()
        model.fit(X_train, y_train)
        # CPU time is the lesser, unless it includes compilation.
        seconds = min(cpu_time() - start, clock())

    classes, outcomes = _outcomes(model, X_test, y_test, dataset.y)
    result = {"seed": task.seed, "seconds": seconds} | _scores(outcomes)
    learner, its_X_test = _learner(model, X_test)
    record = {
        "result": result,
        "files": files_to_keep(learner, np.flatnonzero(test), classes, outcomes),
    }
    if isinstance(learner, FuzzyGBMLClassifier):
        front = _own_front(learner, its_X_test, y_test)
        result |= _front_result(front, task.run.objectives, its_X_test.shape[1])
        chosen = front["chosen"].index(True)
        result |= {name: values[chosen] for name, values in front.items() if name != "chosen"}
        result["rejection_rate"] = float(learner.rule_base_.rejected(its_X_test).mean())
        return record | {"front": front, "history": _thinned(learner.history_)}
    if hasattr(learner, "front_"):
        training = _learner(model, X_train)[1], y_train
        record["front"] = front = _other_front(learner, training, (its_X_test, y_test))
        result |= _front_result(front, task.run.objectives, its_X_test.shape[1])
    size = task.contender.size(model) if task.contender.size else _size(learner)
    result["n_rules"], result["n_conditions"] = np.array(size).tolist()
    result["training_error"] = _error(model, X_train, y_train)
    return record


def _outcomes(model: Any, X: Any, y: np.ndarray, all_y: np.ndarray) -> tuple[list[Any], Outcomes]:
    """Return the classes, and the predictions. A class with no training row has probability 0."""
    predicted = np.ravel(model.predict(X)).tolist()
    classes = [*dict.fromkeys([*np.unique(all_y).tolist(), *predicted])]
    positions = {label: i for i, label in enumerate(classes)}

    def coded(labels: Any) -> np.ndarray:
        return np.array([positions[label] for label in labels])

    has_probabilities = hasattr(model, "predict_proba")
    probabilities = np.full((len(y), len(classes)), 0.0 if has_probabilities else np.nan)
    if has_probabilities:
        probabilities[:, coded(model.classes_)] = model.predict_proba(X)
    return classes, Outcomes(
        coded(y.tolist()), coded(predicted), probabilities, probabilities, np.ones(len(y))
    )


def _scores(outcomes: Outcomes) -> dict[str, Any]:
    is_right, labels = outcomes.predicted == outcomes.labels, pd.factorize(outcomes.labels)[0]
    scores = {
        "test_error": float(np.mean(~is_right)),
        "test_accuracy": float(np.mean(is_right)),
        "balanced_accuracy": float(np.mean(np.bincount(labels, is_right) / np.bincount(labels))),
        "rejection_rate": 0.0,
    }
    if np.isnan(outcomes.probabilities).any():
        return scores
    truth = outcomes.labels[:, None] == np.arange(outcomes.probabilities.shape[1])
    return scores | {
        "brier_score": float(((outcomes.probabilities - truth) ** 2).sum(axis=1).mean()),
        "auc": outcomes.auc(),
        "log_loss": outcomes.brief_scores().log_loss,
    }


def _error(model: Any, X: Any, y: np.ndarray) -> float:
    return float(np.mean(np.ravel(model.predict(X)) != y))


def _learner(model: Any, X: Any) -> tuple[Any, Any]:
    """Return the estimator inside pipelines and parameter searches, and X as it reaches that."""
    if isinstance(model, Pipeline):
        return _learner(model[-1], model[:-1].transform(X) if len(model) > 1 else X)
    return _learner(model.best_estimator_, X) if hasattr(model, "best_estimator_") else (model, X)


def _size(learner: Any) -> tuple[int, int] | tuple[None, None]:
    """In a tree, count each leaf as a rule, and each test on the way to it as a condition."""
    if hasattr(learner, "front_") and hasattr(learner, "rule_base_"):
        return learner.rule_base_.n_rules, learner.rule_base_.n_conditions
    if isinstance(learner, RandomForestClassifier | ExtraTreesClassifier):
        trees = [each.tree_ for each in learner.estimators_]
    elif isinstance(learner, DecisionTreeClassifier):
        trees = [learner.tree_]
    else:
        return None, None
    depths = np.concatenate([t.compute_node_depths()[t.children_left < 0] - 1 for t in trees])
    return len(depths), int(depths.sum())


def _sizes(model: Any) -> dict[str, list[Any]]:
    return {
        "n_rules": [int(member.n_rules) for member in model.front_],
        "n_conditions": [int(member.n_conditions) for member in model.front_],
        "chosen": [member is getattr(model, "rule_base_", None) for member in model.front_],
    }


def _other_front(model: Any, training: Any, test: Any) -> dict[str, list[Any]]:
    return _sizes(model) | {
        f"{side}_error": [
            member.error(*rows) if hasattr(member, "error") else _error(member, *rows)
            for member in model.front_
        ]
        for side, rows in (("training", training), ("test", test))
    }


def _own_front(model: FuzzyGBMLClassifier, X: Any, y: np.ndarray) -> dict[str, list[Any]]:
    front, members, chosen = _sizes(model), model.front_, model.rule_base_
    front["training_error"] = [member.training_error for member in members]
    front["test_error"] = errors_of(members, X, y)
    if others := [name for name in chosen.objectives if name not in (*_STANDARD_AXES, "weighted")]:
        is_summed, objectives = chosen.base_votes is not None, model.settings_["objectives"]
        on_test = Objectives(
            objectives, GivenTable(X, y), chosen.columns, chosen.classes, is_summed
        )
        for side, measured in ("training", members), ("test", on_test.labelled(members)):
            front |= {f"{side}_{name}": [m.objectives[name] for m in measured] for name in others}
    return front


def _front_result(front: dict[str, list[Any]], objectives: str, n_features: int) -> dict[str, Any]:
    names = axes_of(objectives)
    result: dict[str, Any] = {"front_size": len(front["chosen"])}
    # Only summed votes have a member with no rules, which would give them a head start.
    has_rules = np.array(front["n_rules"]) > 0
    for side in "training", "test":
        axes = [front.get(_STANDARD_AXES.get(name, f"{{}}_{name}").format(side)) for name in names]
        if None not in axes:
            points = np.array(axes).T[has_rules]
            result[f"{side}_hypervolume"] = hypervolume(points, reference_point(names, n_features))
    return result


def _thinned(history: pd.DataFrame) -> dict[str, list[Any]]:
    is_kept = np.isin(history["generation"], _KEPT_GENERATIONS)
    is_kept[-1] = True
    return {name: history[name].to_numpy()[is_kept].tolist() for name in HISTORY_COLUMNS}
