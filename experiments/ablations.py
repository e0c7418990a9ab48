"""One choice of the paper methods changed at a time, at a tenth of the study's generations.

Broken off, it resumes. The tables and figures are copied to experiments/results/ablations.
"""

import numpy as np
from study_tools import OTHER_ACCURACY_SETS, STUDY_SETS, files, parse_arguments, publish, summarise

from fuzzy_gbml import read_study, run_study, write_report
from fuzzy_gbml.choices import CRITERIA

GENERATIONS = 500
# On six data sets, no Wilcoxon test could pass Holm's correction for this many pairs.
ALL_SETS = STUDY_SETS + OTHER_ACCURACY_SETS
GUIDANCES = ("unguided", "guided", "half_guided")
PUBLISHED = (
    "study.json",
    "tables/rules-test_error*.csv",
    "tables/rules-*_hypervolume*.csv",
    "tables/rules-front_size*.csv",
    "figures/*-sonar.pdf",
    "figures/*-ranks.pdf",
)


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
    "sonar": {name: proposal2(guidance=name) for name in GUIDANCES},
    # The case for half-guidance is that guidance starves some features, as a steep formula does.
    "sonar_steeper": {
        name: proposal2(guidance=name, probability_function=steeper) for name in GUIDANCES
    },
}


def main() -> None:
    arguments = parse_arguments(__doc__)
    for name, methods in ABLATIONS.items():
        out, results = arguments.runs / name, arguments.results / "ablations" / name
        datasets, repeats = (("sonar",), 5) if name.startswith("sonar") else (ALL_SETS, 1)
        if arguments.quick:
            budget = {"folds": 2, "generations": 10}
        else:
            budget = {"folds": 10, "repeats": repeats, "generations": GENERATIONS}
        datasets = datasets[-1:] if arguments.quick else datasets
        run_study(
            files(datasets),
            out,
            methods=methods,
            jobs=arguments.jobs,
            plain_folds=True,
            report=False,
            **budget,
        )
        print(write_report(out))
        publish(out, results, *PUBLISHED)
        summarise(read_study(out), results, [0, 10, 100, GENERATIONS])


if __name__ == "__main__":
    main()
