"""`refined` with one change switched off at a time, on the eleven accuracy sets.

Broken off, it resumes. The table goes to experiments/results/refined.
"""

from study_tools import OTHER_ACCURACY_SETS, STUDY_SETS, files, parse_arguments

from fuzzy_gbml import run_study

MEASURES = ["test_accuracy", "n_conditions", "brier_score", "seconds"]
# Rule sets that are not fitted need the paper methods' budget.
PAPER_BUDGET = {"population_size": 200, "generations": 1000, "patience": 0}
CHANGES = {
    "refined": {},
    "no cuts": {"term_shapes": "ramps"},
    "even triangles": {"term_shapes": "triangles"},
    "single winner": {"voting": "single_winner"} | PAPER_BUDGET,
    "no shrinkage": {"shrinkage": 0},
    "no price on size": {"size_penalty": 0},
    "one candidate column": {"candidate_columns": 1},
    "no Michigan step": {"michigan_probability": 0},
    "no early stop": {"patience": 0},
}


def main():
    arguments = parse_arguments(__doc__)
    methods = {name: {"method": "refined"} | change for name, change in CHANGES.items()}
    results = run_study(
        files(("iris",) if arguments.quick else STUDY_SETS + OTHER_ACCURACY_SETS),
        arguments.runs / "refined_ablation",
        plain_folds=True,
        methods=methods | {"proposal2": "proposal2"},
        folds=2 if arguments.quick else 10,
        jobs=arguments.jobs,
        report=False,
    )
    means = results.groupby("method", sort=False)[MEASURES].mean()
    (arguments.results / "refined").mkdir(parents=True, exist_ok=True)
    means.to_csv(arguments.results / "refined" / "ablation.csv", float_format="%.4f")
    print(means.round(4))


if __name__ == "__main__":
    main()
