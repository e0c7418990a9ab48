"""Small studies, and estimators that misbehave. Worker processes import this too."""

import os
import time

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

from fuzzy_gbml import run_study

SMALL = {"folds": 3, "generations": 4, "population_size": 20, "report": False, "verbose": False}


def study(datasets, out, **settings):
    return run_study(datasets, out, **SMALL | settings)


def blobs(n_rows=45, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % 3
    return pd.DataFrame(rng.normal(size=(n_rows, 4)) + y[:, None], columns=list("abcd")), y


def tables_of(folder):
    """The folder's CSV files, less what may differ between equal studies."""
    names = "results", "fronts", "history"
    tables = (pd.read_csv(folder / f"{name}.csv") for name in names)
    return [table.drop(columns="seconds", errors="ignore").to_csv() for table in tables]


def finished_runs(folder):
    return sorted(folder.glob("runs/*.json"))


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class FirstClass(ClassifierMixin, BaseEstimator):
    """Predicts the first class. Where row 0 is a test row, `trouble` happens in fit."""

    def __init__(self, trouble=None):
        self.trouble = trouble

    def fit(self, X, y):
        if self.trouble == "crash" and 0 not in X.index:
            os._exit(1)
        if self.trouble == "raise" and 0 not in X.index:
            raise ArithmeticError("no luck")
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.repeat(self.classes_[:1], len(X))
