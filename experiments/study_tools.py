"""What the thesis study and the ablations share."""

import argparse
import shutil
from functools import partial
from pathlib import Path

import pandas as pd

from fuzzy_gbml.study import Study
from fuzzy_gbml.study.significance import corrected_t_tests, wilcoxon_tests

HERE = Path(__file__).parent
STUDY_SETS = ("breast_w", "diabetes", "glass", "heart_c", "sonar", "wine")
OTHER_ACCURACY_SETS = ("iris", "wdbc", "vehicle", "ionosphere", "bupa")
PROGRESS = ["hypervolume", "best_error"]


def parse_arguments(description: str | None) -> argparse.Namespace:
    """Read the options; `runs` and `results` say where the study and its summary go."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="a tiny budget, to try the script")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    arguments.runs = HERE / "runs" / ("quick" if arguments.quick else "full")
    arguments.results = arguments.runs / "results" if arguments.quick else HERE / "results"
    return arguments


def files(names: tuple[str, ...]) -> list[Path]:
    return [HERE.parent / "datasets" / f"{name}.csv" for name in names]


def publish(source: Path, target: Path, *patterns: str) -> None:
    """Replace `target` with the files of a study folder that match the patterns."""
    shutil.rmtree(target, ignore_errors=True)
    for file in (file for pattern in patterns for file in source.glob(pattern)):
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def summarise(study: Study, target: Path, generations: list[int]) -> None:
    """Write the means over data sets, and the progress at some generations with its tests."""
    measures = list(study.results.loc[:, "training_error":])
    means = _mean_over_datasets(study.results, ["objectives", "method"], measures)
    means.to_csv(target / "summary.csv", float_format="%.5f")

    history = study.history.query("objectives == 'rules' and generation in @generations")
    means = _mean_over_datasets(history, ["generation", "method"], PROGRESS)
    means.to_csv(target / "progress.csv", float_format="%.5f")
    within = partial(corrected_t_tests, folds=study.manifest["settings"]["folds"])
    test = wilcoxon_tests if history["dataset"].nunique() > 1 else within
    tests = {
        (measure, generation): test(rows, measure)
        for measure in PROGRESS
        for generation, rows in history.groupby("generation")
    }
    table = pd.concat(tests, names=["measure", "generation"]).droplevel(-1)
    table.to_csv(target / "progress-tests.csv", float_format="%.5g")


def _mean_over_datasets(table: pd.DataFrame, keys: list[str], columns: list[str]) -> pd.DataFrame:
    """Give each data set the same weight, however many runs it has."""
    means = table.groupby([*keys, "dataset"], sort=False)[columns].mean()
    return means.groupby(keys, sort=False).mean().sort_index(level=0, sort_remaining=False)
