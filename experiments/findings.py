"""The planned comparisons, computed from the published tables. It runs no fit."""

from ablations import FACTORS, RANKERS, RATIOS
from study_tools import HERE, means, parse_arguments

from fuzzy_gbml import read_study
from fuzzy_gbml.plots.style import series_style
from fuzzy_gbml.study.report.figures import critical_difference_figure, front_figure
from fuzzy_gbml.study.significance import friedman, wilcoxon_tests

TESTED = ["front_size", "training_hypervolume", "test_error", "test_hypervolume"]
SHOWN = ["training_error", "n_rules", "n_conditions", *TESTED, "seconds"]
PAPER = ["proposal1", "proposal2"]
# A family is a study, its objectives, a control, and the methods that Holm's correction covers.
FAMILIES = [
    ("thesis", "rules", "original", PAPER),
    ("thesis", "rules", "proposal1", ["proposal2"]),
    ("thesis", "rules", "mask_ga", ["original", *PAPER]),
    ("thesis", "conditions", "original", PAPER),
    ("thesis", "both", "original", PAPER),
    ("half_guidance", "rules", "unguided", ["guided, linear", "half_guided, linear"]),
    ("half_guidance", "rules", "unguided", ["guided, steep", "half_guided, steep"]),
    ("half_guidance", "rules", "guided, linear", ["half_guided, linear"]),
    ("half_guidance", "rules", "guided, steep", ["half_guided, steep"]),
    ("ablations", "rules", "original", [*RATIOS]),
    ("ablations", "rules", "proposal2", [*FACTORS]),
    ("ablations", "rules", "proposal2", [*RANKERS]),
    ("algorithms", "rules", "nsga2", ["moead", "nsga3", "sms_emoa"]),
]
GENERATIONS = {"thesis": [0, 10, 100, 1000, 5000], "half_guidance": [0, 10, 100, 1000]}


def print_tests(table, measure, control, title):
    tests = wilcoxon_tests(table, measure, control).itertuples()
    texts = (
        f"{t.method} {t.difference:+.4f} ({t.higher} up, {t.lower} down) p={t.p_holm:.3f}"
        for t in tests
    )
    print(f"  {title}: {'; '.join(texts)}")


def print_family(name, objectives, control, methods):
    study = read_study(HERE / "results" / name)
    results, history = (
        table[(table["objectives"] == objectives) & table["method"].isin([control, *methods])]
        for table in (study.results, study.history)
    )
    print(
        f"\n{name}, {objectives}: against {control}\n{means(results, SHOWN).round(4).to_string()}"
    )
    for measure in [*TESTED, "n_conditions"]:
        print_tests(results, measure, control, measure)
    for generation in GENERATIONS.get(name, []) if objectives == "rules" else []:
        then = history[history["generation"] == generation]
        mean = means(then, "best_error")[control]
        print_tests(then, "best_error", control, f"error at {generation} ({control} {mean:.4f})")


def draw(folder):
    study = read_study(HERE / "results" / "thesis")
    results, fronts = (
        table.query("objectives == 'rules'") for table in (study.results, study.fronts)
    )
    styles = {name: series_style(i) for i, name in enumerate(study.manifest["methods"])}
    own = (table.query("dataset == 'diabetes'") for table in (results, fronts))
    front_figure("diabetes", *own, "n_rules", styles).savefig(folder / "fronts.png", dpi=110)
    ranking = friedman(results, "test_hypervolume", higher_is_better=True)
    print(f"\ntest hypervolume: Iman and Davenport's p={ranking.iman_davenport_p:.2g}")
    title = f"Test hypervolume: mean rank over {ranking.n_datasets} data sets"
    critical_difference_figure(title, ranking, styles).savefig(folder / "ranks.png", dpi=110)


if __name__ == "__main__":
    arguments = parse_arguments(__doc__)
    for family in FAMILIES[:1] if arguments.quick else FAMILIES:
        print_family(*family)
    arguments.results.mkdir(parents=True, exist_ok=True)
    draw(arguments.results)
