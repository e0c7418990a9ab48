"""The report's tables: numbers for CSV, and text for the page and for LaTeX."""

from typing import Any, NamedTuple

import pandas as pd

from fuzzy_gbml.data.splitting import PLAIN
from fuzzy_gbml.escaping import for_latex
from fuzzy_gbml.study.records import RESULT_COLUMNS, Run
from fuzzy_gbml.study.significance import ALPHA, Ranking, wilcoxon_least_datasets

ABSENT = "n/a"


class Measure(NamedTuple):
    """A column of results.csv, and how to show it."""

    name: str
    title: str
    digits: int
    scale: int = 1
    higher_is_better: bool = False
    is_tested: bool = False

    def text(self, value: float, sign: str = "") -> str:
        """Return a value in the unit of the title."""
        return ABSENT if pd.isna(value) else f"{value * self.scale:{sign}z.{self.digits}f}"


MEASURES = (
    Measure("test_error", "Test error (%)", 1, scale=100, is_tested=True),
    Measure("training_error", "Training error (%)", 1, scale=100),
    Measure("n_rules", "Rules", 1),
    Measure("n_conditions", "Conditions", 1, is_tested=True),
    Measure("front_size", "Non-dominated sets", 1, higher_is_better=True, is_tested=True),
    Measure(
        "training_hypervolume", "Training hypervolume", 3, higher_is_better=True, is_tested=True
    ),
    Measure("test_hypervolume", "Test hypervolume", 3, higher_is_better=True, is_tested=True),
    Measure("test_accuracy", "Test accuracy (%)", 1, scale=100, higher_is_better=True),
    Measure("seconds", "CPU seconds", 2),
)


class Table(NamedTuple):
    """A table of the report. The first `n_labels` columns of `cells` hold names."""

    title: str
    numbers: pd.DataFrame
    cells: pd.DataFrame
    n_labels: int

    def rows(self) -> list[list[str]]:
        """Return the headings, and then the cells."""
        return [[*self.cells.columns], *self.cells.to_numpy().tolist()]

    def to_latex(self) -> str:
        """Return a tabular that needs no package."""
        header, *rows = (
            " & ".join(for_latex(cell).replace("±", r"$\pm$") for cell in row) + r" \\"
            for row in self.rows()
        )
        alignment = "l" * self.n_labels + "r" * (self.cells.shape[1] - self.n_labels)
        lines = [f"% {self.title}", rf"\begin{{tabular}}{{{alignment}}}", r"\hline", header]
        return "\n".join([*lines, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])


def measures_in(results: pd.DataFrame) -> list[Measure]:
    """Return the measures that some run has, with those that the user added."""
    added = results.columns.difference([*Run._fields, *RESULT_COLUMNS], sort=False)
    titles = {name: name.replace("_", " ").capitalize() for name in added}
    own = [Measure(name, titles[name], 3) for name in added if results[name].dtype.kind in "iuf"]
    return [measure for measure in (*MEASURES, *own) if results[measure.name].notna().any()]


def overview(results: pd.DataFrame) -> pd.DataFrame:
    """Return each method's runs and means, per choice of objectives and data set."""
    groups = results.groupby(["objectives", "dataset", "method"], sort=False)
    means = groups[[measure.name for measure in MEASURES]].mean()
    table = groups.size().to_frame("runs").join(means).reset_index()
    return table.iloc[table["objectives"].factorize()[0].argsort(stable=True)]


def measure_table(results: pd.DataFrame, measure: Measure) -> Table:
    """Return the mean and standard deviation over runs, per data set and method."""
    groups = results.groupby(["dataset", "method"], sort=False)[measure.name]
    numbers = groups.agg(runs="count", mean="mean", std="std").query("runs > 0")
    texts = numbers["mean"].map(measure.text) + [
        "" if pd.isna(spread) else f" ± {measure.text(spread)}" for spread in numbers["std"]
    ]
    datasets, methods = (numbers.index.unique(level) for level in ("dataset", "method"))
    rows = [[name, *(texts.get((name, method), ABSENT) for method in methods)] for name in datasets]
    if len(datasets) > 1:
        means = numbers["mean"].unstack()[methods].mean(skipna=False)
        rows.append(["Mean", *map(measure.text, means)])
    cells = pd.DataFrame(rows, columns=["Data set", *methods])
    return Table(measure.title, numbers.reset_index(), cells, 1)


def friedman_table(ranking: Ranking, measure: Measure) -> Table:
    """Show the result of `friedman`."""
    ranks, *outcome = ranking
    numbers = ranks.rename("mean_rank").reset_index()
    numbers[list(Ranking._fields[1:])] = outcome
    cells = pd.DataFrame({"Method": ranks.index, "Mean rank": [f"{rank:.2f}" for rank in ranks]})
    return Table(f"{measure.title}: Friedman's test, p {p_text(ranking.p)}", numbers, cells, 1)


def wilcoxon_table(tests: pd.DataFrame, measure: Measure) -> Table:
    """Show the result of `wilcoxon_tests`."""
    least = wilcoxon_least_datasets(len(tests))
    cells = [
        {
            "Method": test.method,
            "Against": test.other,
            "Data sets": str(test.datasets),
            "Higher / lower on": f"{test.higher} / {test.lower}",
        }
        | _outcome(test, measure, can_tell=test.datasets >= least)
        for test in tests.itertuples()
    ]
    return Table(f"{measure.title}: Wilcoxon tests across data sets", tests, pd.DataFrame(cells), 2)


def t_test_table(tests: pd.DataFrame, measure: Measure) -> Table:
    """Show the result of `corrected_t_tests`."""
    cells = [
        {"Data set": test.dataset, "Method": test.method, "Against": test.other}
        | {"Runs": str(test.runs)}
        | _outcome(test, measure, can_tell=True)
        for test in tests.itertuples()
    ]
    title = f"{measure.title}: corrected resampled t-tests within each data set"
    return Table(title, tests, pd.DataFrame(cells), 3)


def missing_table(missing: pd.DataFrame) -> Table:
    """Count the runs that are not finished."""
    groups = missing.groupby(["dataset", "method", "objectives"], sort=False)["error"]
    numbers = groups.agg(missing="size", failed="count", error="first").reset_index()
    cells = numbers[["dataset", "method", "objectives", "error", "missing", "failed"]].fillna("")
    titles = ["Data set", "Method", "Objectives", "First error", "Missing", "Of those, failed"]
    return Table("Missing runs", numbers, cells.astype(str).set_axis(titles, axis="columns"), 4)


def dataset_table(datasets: dict[str, Any]) -> Table:
    """List the data sets of a manifest."""
    numbers = pd.DataFrame([{"dataset": name, **facts} for name, facts in datasets.items()])
    cells = numbers[["dataset", "rows", "features", "classes", "smallest_class"]].astype(str)
    cells.insert(1, "split", [facts.get("split", PLAIN) for facts in datasets.values()])
    titles = ["Data set", "Folds", "Rows", "Features", "Classes", "Rows in the smallest class"]
    return Table("Data sets", numbers, cells.set_axis(titles, axis="columns"), 2)


def p_text(p: float) -> str:
    """Return a p-value as papers print it."""
    return f"{p:.3f}" if p >= 0.001 else "< 0.001"


def _outcome(test: Any, measure: Measure, can_tell: bool) -> dict[str, str]:
    if test.p_holm < ALPHA:
        verdict = "better" if (test.statistic > 0) == measure.higher_is_better else "worse"
    else:
        verdict = "no difference found" if can_tell else "too few data sets"
    return {
        "Difference": measure.text(test.difference, "+"),
        "p": p_text(test.p),
        "p (Holm)": p_text(test.p_holm),
        "Verdict": verdict,
    }
