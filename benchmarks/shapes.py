"""A fit's time on other shapes and forms of input, through Python and the command line."""

import os
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
from measuring import made_up_table, seconds_of
from predicting import FORMS

from fuzzy_gbml import FuzzyGBMLClassifier

SONAR = Path(__file__).parents[1] / "datasets" / "sonar.csv"
GENERATIONS = 200


def fit_seconds(X, y, **settings):
    model = FuzzyGBMLClassifier("proposal1", generations=GENERATIONS, random_state=0, **settings)
    return seconds_of(model.fit, X, y, repeats=2)


def command_seconds(*arguments, repeats=1, **variables):
    def run():
        command = ["fuzzy-gbml", *map(str, arguments)]
        subprocess.run(command, env=os.environ | variables, check=True, capture_output=True)

    return seconds_of(run, repeats=repeats)


def through_python():
    X, y = made_up_table(2000)
    categories = pd.DataFrame((X * 100).round()).astype("category")
    times = {name: fit_seconds(form(X), y) for name, form in FORMS.items()} | {
        "50 classes": fit_seconds(*made_up_table(2000, n_classes=50)),
        "long rules (16 conditions at first)": fit_seconds(X, y, dont_care_probability=0.2),
        "40 rules at first": fit_seconds(X, y, initial_rules=40),
        "three objectives": fit_seconds(X, y, objectives="both"),
        "population 2,000": fit_seconds(X, y, population_size=2000),
        "about 500 categories a column": fit_seconds(categories, y),
        "a fifth of the cells missing": fit_seconds(pd.DataFrame(X).mask(X * 999 % 1 < 0.2), y),
    }
    print(f"proposal1, 2,000 x 20, {GENERATIONS} generations")
    for name, seconds in times.items():
        print(f"  {name:40}{seconds:6.2f} s")


def through_the_command_line(folder):
    X, y = made_up_table(100_000)
    large, model = folder / "large.csv", folder / "model.json"
    pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(large, index=False, float_format="%.5f")
    cache = {"NUMBA_CACHE_DIR": str(folder / "kernels")}
    commands = {
        "fit sonar, proposal2, first use": ("fit", SONAR, "--method", "proposal2"),
        "fit sonar, default, first use after that": ("fit", SONAR),
        "fit sonar, proposal2": ("fit", SONAR, "--method", "proposal2"),
        "fit sonar, default": ("fit", SONAR, "--save", model),
        "predict sonar": ("predict", model, SONAR),
        "show": ("show", model),
        "rank sonar": ("rank", SONAR),
        "fit 100,000 x 20, default": ("fit", large, "--save", model),
        "predict 100,000 x 20": ("predict", model, large),
        "rank 100,000 x 20": ("rank", large),
    }
    print(f"command line\n  {'--help':40}{command_seconds('--help', repeats=5):6.2f} s")
    for name, arguments in commands.items():
        print(f"  {name:40}{command_seconds(*arguments, **cache):6.2f} s")


if __name__ == "__main__":
    through_python()
    with tempfile.TemporaryDirectory() as scratch:
        through_the_command_line(Path(scratch))
