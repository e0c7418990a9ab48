"""What the study runner adds to the fits' own time, and what a second job gains.

Run it on two idle cores. The study takes just over five minutes with one job, and the whole script
about nine.
"""

import argparse
import math
import tempfile
import time
from pathlib import Path

import pandas as pd

from fuzzy_gbml import run_study

DATASETS = Path(__file__).parents[1] / "datasets"
FILES = [DATASETS / f"{name}.csv" for name in ("wine", "glass", "sonar")]


def timed(methods: list[str], **settings: int) -> tuple[float, pd.DataFrame]:
    """Return a fresh study's wall seconds, starting its workers included, and its results."""
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        results = run_study(FILES, out, methods=methods, report=False, **settings)
        return time.perf_counter() - start, results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=305, help="the study's least length")
    parser.add_argument("--methods", default="original,proposal1,proposal2")
    arguments = parser.parse_args()

    methods = arguments.methods.split(",")
    timed(methods, folds=2, generations=2)  # imports and compiles
    _, one_repeat = timed(methods)
    repeats = math.ceil(arguments.seconds / one_repeat["seconds"].sum())

    alone, results = timed(methods, repeats=repeats)
    fits = results["seconds"].sum()
    print(f"{len(results)} runs, {fits:.1f} CPU s in fits")
    print(f"the runner takes {1000 * (alone - fits) / len(results):.1f} ms per run")
    print(f"one job:  {alone:.1f} s; the runner adds {alone / fits - 1:.1%} (target: under 5%)")
    shared, same = timed(methods, repeats=repeats, jobs=2)
    print(f"two jobs: {shared:.1f} s; {alone / shared:.2f} times as fast (target: 1.8)")
    print(f"          {same['seconds'].sum():.1f} CPU s in fits, which slow on shared cores")
    pd.testing.assert_frame_equal(results.drop(columns="seconds"), same.drop(columns="seconds"))


if __name__ == "__main__":
    main()
