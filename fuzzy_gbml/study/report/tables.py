"""The report's tables: numbers for CSV, and text for the page and for LaTeX."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fuzzy_gbml.data.splitting import PLAIN
from fuzzy_gbml.escaping import for_latex
from fuzzy_gbml.study.records import RESULT_COLUMNS, Run
from fuzzy_gbml.study.significance import ALPHA, Ranking, ranks_by_dataset, wilcoxon_least_datasets

ABSENT = "n/a"
_BETTER, _WORSE = "●", "○"
_LATEX_SIGNS = str.maketrans({"±": r"$\pm$", _BETTER: r"$\bullet$", _WORSE: r"$\circ$"})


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
    Measure("balanced_accuracy", "Balanced accuracy (%)", 1, 100, True, is_tested=True),
    Measure("auc", "AUC", 3, higher_is_better=True, is_tested=True),
    Measure("log_loss", "Log loss", 3, is_tested=True),
    Measure("seconds", "CPU seconds", 2),
)
_RANK = Measure("mean_rank", "Mean rank", 2)


class Table(NamedTuple):
    """A table of the report. The first `n_labels` columns of `cells` hold names."""

    title: str
    numbers: pd.DataFrame
    cells: pd.DataFrame
    n_labels: int
    best: Collection[tuple[int, int]] = ()  # the rows and columns of the cells in bold
    note: str = ""

    def rows(self) -> list[list[str]]:
        """Return the headings, and then the cells."""
        return [[*self.cells.columns], *self.cells.to_numpy().tolist()]

    def to_latex(self) -> str:
        """Return a tabular that needs no package."""

        def cell(text: str, place: tuple[int, int]) -> str:
            text = for_latex(text).translate(_LATEX_SIGNS)
            return rf"\textbf{{{text}}}" if place in self.best else text

        header, *rows = (
            " & ".join(cell(text, (i, j)) for j, text in enumerate(row)) + r" \\"
            for i, row in enumerate(self.rows(), start=-1)
        )
        alignment = "l" * self.n_labels + "r" * (self.cells.shape[1] - self.n_labels)
        remarks = [f"% {cell(text, (-1, -1))}" for text in (self.title, self.note) if text]
        lines = [*remarks, rf"\begin{{tabular}}{{{alignment}}}", r"\hline", header]
        return "\n".join([*lines, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])


def measures_in(results: pd.DataFrame) -> list[Measure]:
    """Return the measures that some run has, with those that the user added."""
    added = results.columns.difference([*Run._fields, *RESULT_COLUMNS], sort=False)
    own = [_own_measure(name) for name in added if results[name].dtype.kind in "iuf"]
    return [measure for measure in (*MEASURES, *own) if results[measure.name].notna().any()]


def _own_measure(name: str) -> Measure:
    is_objective = name.startswith(("training_", "test_"))
    is_gain = not (is_objective or name.endswith(("error", "loss", "cost")))
    title = name.replace("_", " ").capitalize()
    return Measure(name, title, 3, higher_is_better=is_gain, is_tested=True)


def overview(results: pd.DataFrame) -> pd.DataFrame:
    """Return each method's runs and means, per choice of objectives and data set."""
    groups = results.groupby(["objectives", "dataset", "method"], sort=False)
    means = groups[[measure.name for measure in MEASURES]].mean()
    table = groups.size().to_frame("runs").join(means).reset_index()
    return table.iloc[table["objectives"].factorize()[0].argsort(stable=True)]


def measure_table(
    results: pd.DataFrame, measure: Measure, tests: pd.DataFrame, control: str | None
) -> Table:
    """Return the mean and standard deviation over runs, marked by the `corrected_t_tests`."""
    groups = results.groupby(["dataset", "method"], sort=False)[measure.name]
    numbers = groups.agg(runs="count", mean="mean", std="std").query("runs > 0")
    datasets, methods = (numbers.index.unique(level) for level in ("dataset", "method"))
    means = numbers["mean"].unstack().loc[datasets, methods]
    sign = 1 if measure.higher_is_better else -1
    found = tests[tests["p_holm"] < ALPHA]
    signs = {(t.dataset, t.method, t.other): sign * t.difference for t in found.itertuples()}
    signs |= {(name, other, method): -lead for (name, method, other), lead in signs.items()}

    def text(name: str, method: str) -> str:
        if (name, method) not in numbers.index:
            return ABSENT
        _, mean, spread = numbers.loc[name, method]
        lead = signs.get((name, method, control or (sign * means.loc[name]).idxmax()), 0)
        mark = f" {_BETTER if lead > 0 else _WORSE}" * bool(lead)
        return measure.text(mean) + f" ± {measure.text(spread)}" * pd.notna(spread) + mark

    rows = [[name, *(text(name, method) for method in methods)] for name in datasets]
    merits = [*(sign * means.to_numpy())]
    if len(datasets) > 1:
        ranks = ranks_by_dataset(results, measure.name, measure.higher_is_better)[methods].mean()
        rows.append(["Mean", *map(measure.text, means.mean(skipna=False))])
        rows.append(["Mean rank", *map(_RANK.text, ranks)])
        merits += [sign * means.mean(skipna=False).to_numpy(), -ranks.to_numpy()]
    ordered = pd.DataFrame(merits).round(12).rank(axis="columns", method="min", ascending=False)
    best = {(i, j + 1) for i, j in np.argwhere((ordered == 1) & (len(methods) > 1)).tolist()}
    marks = (
        f"{_BETTER} better and {_WORSE} worse than {control}"
        if control
        else f"{_WORSE} worse than it"
    )
    note = f"Bold is the best; {marks}, by the corrected t-test with Holm's correction."
    cells = pd.DataFrame(rows, columns=["Data set", *methods])
    return Table(measure.title, numbers.reset_index(), cells, 1, best, note * (len(methods) > 1))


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
