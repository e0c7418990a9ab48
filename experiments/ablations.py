"""One choice of the paper methods changed at a time, at a tenth of the study's generations.

Broken off, it resumes. The tables and figures are copied to experiments/results/ablations.
"""

import numpy as np
import pandas as pd
from study_tools import STUDY_SETS, files, parse_arguments, progress_tests, publish

from fuzzy_gbml import read_study, run_study, write_report
from fuzzy_gbml.criteria import CRITERIA
from fuzzy_gbml.study import Study

GENERATIONS = 500
MEASURES = ["training_error", "test_error", "n_conditions", "front_size", "test_hypervolume"]


def steeper(mean_ranks: np.ndarray) -> np.ndarray:
    """(1 - R / (n + 1))^Factor, with the Factor that gives rules the unguided length."""
    n = len(mean_ranks)
    unguided = min(0.2, 3 / n)
    return (1 - mean_ranks / (n + 1)) ** (round(1 / unguided) - 1)


def proposal2(**settings: object) -> dict[str, object]:
    return {"method": "proposal2", **settings}


ABLATIONS = {
    "elitism_ratio": {"NSGA-II": "original"}
    | {f"r = {r}": {"method": "proposal1", "elitism_ratio": r} for r in (0.3, 0.5, 0.65, 0.8, 0.9)},
    "factor": {"default": "proposal2"}
    | {f"Factor {factor}": proposal2(factor=factor) for factor in (1, 2, 5, 20)},
    "formula": {
        "unguided": "proposal1",
        "linear": "proposal2",
        "steeper": proposal2(probability_function=steeper),
    },
    "rankers": {"all seven": "proposal2"} | {name: proposal2(criteria=[name]) for name in CRITERIA},
    "sonar": {name: proposal2(guidance=name) for name in ("unguided", "guided", "half_guided")},
}


def summary(study: Study) -> pd.DataFrame:
    """Return each variant's means over all runs, with its training hypervolume on the way."""
    means = study.results.groupby("method", sort=False)[MEASURES].mean()
    early = study.history[study.history["generation"].isin([0, 10, 100, GENERATIONS])]
    volumes = early.pivot_table("hypervolume", "method", "generation")
    return means.join(volumes.add_prefix("hypervolume_at_"))


def main() -> None:
    arguments = parse_arguments(__doc__)
    for name, methods in ABLATIONS.items():
        out, results = arguments.runs / name, arguments.results / "ablations" / name
        datasets, repeats = (("sonar",), 5) if name == "sonar" else (STUDY_SETS, 1)
        if arguments.quick:
            budget = {"folds": 2, "generations": 10}
        else:
            budget = {"folds": 10, "repeats": repeats, "generations": GENERATIONS}
        datasets = datasets[-1:] if arguments.quick else datasets
        run_study(
            files(datasets), out, methods=methods, jobs=arguments.jobs, report=False, **budget
        )
        print(write_report(out))
        tables = "tables/rules-test_*.csv", "tables/rules-front_size*.csv"
        publish(out, results, "study.json", *tables, "figures/*-sonar.png", "figures/*error*.png")
        study = read_study(out)
        summary(study).to_csv(results / "summary.csv", float_format="%.4f")
        tests = progress_tests(study, [0, 10, 100, GENERATIONS])
        tests.to_csv(results / "tables" / "rules-progress.csv", index=False)


if __name__ == "__main__":
    main()
