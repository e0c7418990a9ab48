"""Repeat the table of Ishibuchi, Mihara and Nojima (IEEE Trans. Fuzzy Systems 21(2), 2013).

Each finished fold is kept in experiments/runs/, so the same command resumes.
"""

import json
import time
from pathlib import Path

import click
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from fuzzy_gbml import FuzzyGBMLClassifier, read_table
from fuzzy_gbml.utils.files import write_atomically

HERE = Path(__file__).parent
COLUMNS = ["training error %", "test error %", "rules", "conditions per rule", "minutes"]
# The standard (non-parallel) model: means of 3 x 10 folds, timed on a Xeon X5570.
PAPER = {"phoneme": [13.53, 15.43, 19.97, 4.32, 439], "satimage": [13.69, 15.54, 17.77, 5.21, 659]}


def run_fold(name, fold, generations):
    X, y = read_table(HERE.parent / "datasets" / f"{name}.csv")
    training, test = list(StratifiedKFold(10, shuffle=True, random_state=0).split(X, y))[fold]
    model = FuzzyGBMLClassifier(
        "original",
        objectives="weighted",
        population_size=210,
        generations=generations,
        initial_rules=30,
        max_rules=60,
        dont_care_probability=(X.shape[1] - 5) / X.shape[1],
        verbose=True,
        random_state=fold,
    )
    start = time.process_time()
    rules = model.fit(X.iloc[training], y.iloc[training]).rule_base_
    minutes = (time.process_time() - start) / 60
    errors = 100 * rules.training_error, 100 * rules.error(X.iloc[test], y.iloc[test])
    return [*errors, rules.n_rules, rules.n_conditions / rules.n_rules, minutes]


def kept_or_run(name, fold, generations):
    path = HERE / "runs" / "table_2013" / f"{name}-{generations}-{fold}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, json.dumps(run_fold(name, fold, generations)))
    return json.loads(path.read_text())


@click.command(help=__doc__)
@click.option("--phoneme", type=click.IntRange(1, 10), default=5, help="Folds to run.")
@click.option("--satimage", type=click.IntRange(1, 10), default=2, help="Folds to run.")
@click.option("--quick", is_flag=True, help="100 generations instead of 50,000; print only.")
def main(quick, **n_folds):
    tables = {}
    for name, paper in PAPER.items():
        folds = [kept_or_run(name, fold, 100 if quick else 50_000) for fold in range(n_folds[name])]
        tables[name] = table = pd.DataFrame(folds, columns=COLUMNS, dtype=float).rename(index=str)
        table.loc["mean"], table.loc["paper"] = table.mean(), paper
    table = pd.concat(tables, names=["data", "fold"]).round(2)
    print(table.to_string())
    if not quick:
        write_atomically(HERE / "results" / "table_2013.csv", table.to_csv())


if __name__ == "__main__":
    main()
