"""Original, Proposal1 and Proposal2 against the mask GA: 1,400 runs of 5,000 generations.

Broken off, it resumes. The tables and figures are copied to experiments/results/thesis.
"""

from study_tools import (
    OTHER_ACCURACY_SETS,
    STUDY_SETS,
    files,
    parse_arguments,
    publish,
    summarise,
)

from fuzzy_gbml import read_study, run_study, write_report

METHODS = ("original", "proposal1", "proposal2", "mask_ga")
# Data sets, objectives and repeats. Each part adds to the same folder.
PARTS = (
    (STUDY_SETS + OTHER_ACCURACY_SETS, ["rules"], 1),
    (STUDY_SETS, ["conditions", "both"], 1),
    (STUDY_SETS, ["rules"], 3),
)


def main() -> None:
    arguments = parse_arguments(__doc__)
    out, results = arguments.runs / "thesis", arguments.results / "thesis"
    for names, objectives, repeats in PARTS:
        run_study(
            files(("glass", "wine") if arguments.quick else names),
            out,
            methods=METHODS,
            objectives=objectives,
            folds=2 if arguments.quick else 10,
            repeats=repeats,
            generations=20 if arguments.quick else 5000,
            population_size=200,
            jobs=arguments.jobs,
            plain_folds=True,  # the published protocol
            report=False,
        )
    print(write_report(out))
    figures = "figures/*.pdf", "figures/rules-fronts-*.png", "figures/rules-*-ranks.png"
    publish(out, results, "study.json", "results.csv", "tables/*", *figures)
    summarise(read_study(out), results, [0, 10, 100, 1000, 5000])


if __name__ == "__main__":
    main()
