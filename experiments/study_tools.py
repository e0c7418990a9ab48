"""What the thesis study and the ablations share."""

import argparse
import shutil
from pathlib import Path

import pandas as pd

from fuzzy_gbml.study import Study
from fuzzy_gbml.study.significance import corrected_t_tests, wilcoxon_tests

HERE = Path(__file__).parent
STUDY_SETS = ("breast_w", "diabetes", "glass", "heart_c", "sonar", "wine")
OTHER_ACCURACY_SETS = ("iris", "wdbc", "vehicle", "ionosphere", "bupa")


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


def progress_tests(study: Study, generations: list[int]) -> pd.DataFrame:
    """Test the training hypervolume at some generations: across data sets, or within a lone one."""
    history = study.history[study.history["objectives"] == "rules"]
    tests = {}
    for generation, rows in history[history["generation"].isin(generations)].groupby("generation"):
        if rows["dataset"].nunique() > 1:
            tests[generation] = wilcoxon_tests(rows, "hypervolume")
        else:
            folds = study.manifest["settings"]["folds"]
            tests[generation] = corrected_t_tests(rows, "hypervolume", folds)
    return pd.concat(tests, names=["generation"]).droplevel(1).reset_index()
