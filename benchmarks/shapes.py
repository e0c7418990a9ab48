"""A fit's time on other shapes and forms of input, and the time to compile."""

import os
import subprocess
import sys
import tempfile

import pandas as pd
from measuring import made_up_table, seconds_of
from predicting import FORMS

from fuzzy_gbml import FuzzyGBMLClassifier

GENERATIONS = {"proposal1": 200, "refined": 30}


def fit_seconds(X, y, **settings):
    def model(method):
        budget = {"generations": GENERATIONS[method], "patience": 0}
        return FuzzyGBMLClassifier(method, random_state=0, **budget, **settings)

    return {method: seconds_of(model(method).fit, X, y) for method in GENERATIONS}


def shapes():
    X, y = made_up_table(2000)
    categories = pd.DataFrame((X * 100).round()).astype("category")
    fit_seconds(X[:100], y[:100])  # compile
    times = {name: fit_seconds(form(X), y) for name, form in FORMS.items()} | {
        "50 classes": fit_seconds(*made_up_table(2000, n_classes=50)),
        "16 conditions a rule at first": fit_seconds(X, y, dont_care_probability=0.2),
        "40 rules at first": fit_seconds(X, y, initial_rules=40),
        "three objectives": fit_seconds(X, y, objectives="both"),
        "about 1,000 categories a column": fit_seconds(categories, y),
        "a fifth of the cells missing": fit_seconds(pd.DataFrame(X).mask(X * 999 % 1 < 0.2), y),
    }
    print(f"seconds on 2,000 x 20, with these generations: {GENERATIONS}")
    print(pd.DataFrame(times).T.round(2).to_string())


def compilation(method):
    """Return how much longer the command takes with an empty kernel cache than after that."""
    command = [sys.executable, "-m", "fuzzy_gbml", "fit", "datasets/iris.csv", "--method", method]
    with tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {"NUMBA_CACHE_DIR": cache}

        def fit():
            subprocess.run(command, env=variables, check=True, capture_output=True)

        return seconds_of(fit) - seconds_of(fit)


if __name__ == "__main__":
    shapes()
    for name in "proposal2", "refined":
        print(f"compiling for {name}: {compilation(name):.1f} s")
