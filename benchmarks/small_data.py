"""The search beside the Java MoFGBML: speed, front error, and the time to reach Java's front error.

Java's figures were measured once, at these settings, and are carried over by the yardstick.
"""

import time
import warnings
from pathlib import Path
from statistics import geometric_mean, mean

import click
from sklearn.model_selection import StratifiedKFold
from yardstick import yardstick

from fuzzy_gbml import FuzzyGBMLClassifier, read_table

DATASETS = Path(__file__).parents[1] / "datasets"
# Java's time in yardsticks: 1,000 generations on the small sets, and 100 on the larger ones.
JAVA_SMALL = {"wine": 17.7, "glass": 26.0, "sonar": 39.0, "diabetes": 42.8, "heart_c": 33.4}
JAVA_LARGER = {"phoneme": 16.3, "satimage": 104.0}
JAVA_FRONT_ERROR = 18.13


def training_part(name):
    X, y = read_table(DATASETS / f"{name}.csv")
    with warnings.catch_warnings(action="ignore"):  # a class of glass has under ten rows
        rows, _ = next(StratifiedKFold(10, shuffle=True, random_state=0).split(X, y))
    return X.iloc[rows], y.iloc[rows]


def front_error(model):
    """Return the lowest training error in percent with at most k rules, averaged over k = 2..10."""
    return 100 * mean(
        min(member.training_error for member in model.front_ if member.n_rules <= k)
        for k in range(2, 11)
    )


def run(name, method, generations, n_seeds):
    """Return the mean CPU seconds and the mean front error."""
    X, y = training_part(name)
    seconds, errors = [], []
    for seed in range(n_seeds):
        model = FuzzyGBMLClassifier(
            method,
            generations=generations,
            dont_care_probability=0.95 if name == "sonar" else 0.8,
            random_state=seed,
        )
        start = time.process_time()
        model.fit(X, y)
        seconds.append(time.process_time() - start)
        errors.append(front_error(model))
    return mean(seconds), mean(errors)


def compare(java, method, generations, n_seeds):
    # A shared machine's speed drifts, so the yardstick is taken on both sides, and the lower used.
    before = yardstick()
    results = {name: run(name, method, generations, n_seeds) for name in java}
    unit = min(before, yardstick())
    print(f"\n{method}, {generations} generations, mean of {n_seeds} seeds; yardstick {unit:.2f} s")
    print(f"{'data':10}{'seconds':>9}{'x Java':>8}{'front error':>13}")
    speedups = {name: java[name] * unit / results[name][0] for name in java}
    for name, (seconds, error) in results.items():
        print(f"{name:10}{seconds:9.3f}{speedups[name]:8.0f}{error:13.2f}")
    seconds, errors = zip(*results.values(), strict=True)
    print(
        f"mean front error {mean(errors):.2f}; {geometric_mean(speedups.values()):.0f} x Java "
        f"(geometric mean); 1/{sum(java.values()) * unit / sum(seconds):.0f} of Java's total time"
    )


@click.command(help=__doc__)
@click.option("--generations", default=1500, help="Of the run to reach Java's front error.")
def main(generations):
    run("wine", "proposal2", 1, 1)  # compile
    for method in ("original", "proposal1", "proposal2"):
        compare(JAVA_SMALL, method, 1000, 3)
    compare(JAVA_LARGER, "original", 100, 3)
    compare(JAVA_SMALL, "proposal2", generations, 5)
    print(f"Java's mean front error is {JAVA_FRONT_ERROR}")


if __name__ == "__main__":
    main()
