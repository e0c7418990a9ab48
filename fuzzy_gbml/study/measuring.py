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
from fuzzy_gbml.rules.rule_base import errors_of
from fuzzy_gbml.search.objectives import GivenTable, Objectives
from fuzzy_gbml.search.pareto import hypervolume, reference_point
from fuzzy_gbml.study.contenders import Contender
from fuzzy_gbml.study.datasets import Dataset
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

    result = {"seed": task.seed, "seconds": seconds} | _scores(model, X_test, y_test)
    learner, its_X_test = _learner(model, X_test)
    if isinstance(learner, FuzzyGBMLClassifier):
        front = _front(learner, its_X_test, y_test)
        result |= _fuzzy_result(learner, front, task.run.objectives)
        result["rejection_rate"] = float(learner.rule_base_.rejected(its_X_test).mean())
        return {"result": result, "front": front, "history": _thinned(learner.history_)}
    size = task.contender.size(model) if task.contender.size else _tree_size(learner)
    result["n_rules"], result["n_conditions"] = np.array(size).tolist()
    result["training_error"] = float(np.mean(np.ravel(model.predict(X_train)) != y_train))
    return {"result": result}


def _scores(model: Any, X: pd.DataFrame, y: np.ndarray) -> dict[str, Any]:
    is_right = np.ravel(model.predict(X)) == y
    labels = pd.factorize(y)[0]
    return {
        "test_error": float(np.mean(~is_right)),
        "test_accuracy": float(np.mean(is_right)),
        "balanced_accuracy": float(np.mean(np.bincount(labels, is_right) / np.bincount(labels))),
        "brier_score": _brier_score(model, X, y) if hasattr(model, "predict_proba") else None,
        "rejection_rate": 0.0,
    }


def _brier_score(model: Any, X: pd.DataFrame, y: np.ndarray) -> float:
    truth = y[:, None] == np.asarray(model.classes_)
    squares = ((np.asarray(model.predict_proba(X)) - truth) ** 2).sum(axis=1)
    # A class that had no training row has no column, and got probability 0.
    return float(np.mean(squares + ~truth.any(axis=1)))


def _learner(model: Any, X: Any) -> tuple[Any, Any]:
    """Return the estimator inside pipelines and parameter searches, and X as it reaches that."""
    if isinstance(model, Pipeline):
        return _learner(model[-1], model[:-1].transform(X) if len(model) > 1 else X)
    return _learner(model.best_estimator_, X) if hasattr(model, "best_estimator_") else (model, X)


def _tree_size(learner: Any) -> tuple[int, int] | tuple[None, None]:
    """Count each leaf as a rule, and each test on the way to it as a condition."""
    if isinstance(learner, RandomForestClassifier | ExtraTreesClassifier):
        trees = [each.tree_ for each in learner.estimators_]
    elif isinstance(learner, DecisionTreeClassifier):
        trees = [learner.tree_]
    else:
        return None, None
    depths = np.concatenate([t.compute_node_depths()[t.children_left < 0] - 1 for t in trees])
    return len(depths), int(depths.sum())


def _front(model: FuzzyGBMLClassifier, X: Any, y: np.ndarray) -> dict[str, list[Any]]:
    members, chosen = model.front_, model.rule_base_
    front: dict[str, list[Any]] = {
        "n_rules": [member.n_rules for member in members],
        "n_conditions": [member.n_conditions for member in members],
        "training_error": [member.training_error for member in members],
        "test_error": errors_of(members, X, y),
        "chosen": [member is chosen for member in members],
    }
    if others := [name for name in chosen.objectives if name not in (*_STANDARD_AXES, "weighted")]:
        is_summed, objectives = chosen.base_votes is not None, model.settings_["objectives"]
        on_test = Objectives(
            objectives, GivenTable(X, y), chosen.columns, chosen.classes, is_summed
        )
        for side, measured in ("training", members), ("test", on_test.labelled(members)):
            front |= {f"{side}_{name}": [m.objectives[name] for m in measured] for name in others}
    return front


def _fuzzy_result(
    model: FuzzyGBMLClassifier, front: dict[str, list[Any]], objectives: str
) -> dict[str, Any]:
    chosen = front["chosen"].index(True)
    result = {name: values[chosen] for name, values in front.items() if name != "chosen"}
    names = axes_of(objectives)
    reference = reference_point(names, model.n_features_in_)
    for side in "training", "test":
        axes = [front[_STANDARD_AXES.get(name, f"{{}}_{name}").format(side)] for name in names]
        result[f"{side}_hypervolume"] = hypervolume(np.transpose(axes), reference)
    return result | {"front_size": len(model.front_)}


def _thinned(history: pd.DataFrame) -> dict[str, list[Any]]:
    is_kept = np.isin(history["generation"], _KEPT_GENERATIONS)
    is_kept[-1] = True
    return {name: history[name].to_numpy()[is_kept].tolist() for name in HISTORY_COLUMNS}
