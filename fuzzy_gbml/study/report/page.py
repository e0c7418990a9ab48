"""report.html, with its tables and figures as files of their own."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from fuzzy_gbml import pages
from fuzzy_gbml.plots.files import figure_bytes
from fuzzy_gbml.search.pareto import REFERENCE
from fuzzy_gbml.study import significance
from fuzzy_gbml.study.folder import Folder, FolderInUseError
from fuzzy_gbml.study.manifest import Manifest, n_folds_of
from fuzzy_gbml.study.objectives import axes_of
from fuzzy_gbml.study.records import Run, Study, as_csv, file_name
from fuzzy_gbml.study.report import tables
from fuzzy_gbml.study.report.tables import Measure, Table
from fuzzy_gbml.utils.files import write_atomically
from fuzzy_gbml.utils.wording import named

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def write_report(folder: str | os.PathLike[str], control: str | None = None) -> Path:
    """Write a study's report.html, tables/ and figures/, and return the page's path.

    The study may be unfinished or still running; the page says what is missing.

    Parameters
    ----------
    folder : path
        The `out` of `run_study`.
    control : str, default=None
        The method that the others are tested against. None is the study's, or all pairs.
    """
    store = Folder(folder)
    # This also refuses other folders, before a lock file is left in them.
    check_control(control, store.manifest()["methods"])
    # A killed study had no time to write its CSV files. A running one will write its own.
    with suppress(FolderInUseError), store.locked():
        store.save_tables()
    return save_report(store.study(), control)


def check_control(control: str | None, methods: Collection[str]) -> None:
    """Refuse a control that is not among a study's methods."""
    if control is not None and control not in methods:
        known = ", ".join(dict.fromkeys(methods))
        raise ValueError(f"Unknown {named('control')} {control!r}. Choose from: {known}.")


def save_report(study: Study, control: str | None = None) -> Path:
    """Write the report of a study into its folder."""
    folder, manifest, files = study.path, study.manifest, _Files(study.path)
    control = control or manifest.get("control")
    pages.write(
        folder / "report.html",
        "study/report/report.html.jinja",
        manifest=manifest,
        control=control,
        n_finished=len(study.results),
        n_missing=len(study.missing),
        missing=tables.missing_table(study.missing) if len(study.missing) else None,
        datasets=manifest["versions"]  # else there is no study.json
        and files.table(tables.dataset_table(manifest["datasets"]), "datasets"),
        sections=[
            _Section(study, name, control, files) for name in study.results["objectives"].unique()
        ],
        significance=significance,
        reference=REFERENCE,
        p_text=tables.p_text,
    )
    return folder / "report.html"


class _Files:
    """Saves each table and figure, and returns what the page shows of it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        for kind in "tables", "figures":
            (folder / kind).mkdir(exist_ok=True)

    def table(self, table: Table, *names: str) -> Table:
        stem = self.folder / "tables" / file_name(*names)
        write_atomically(stem.with_suffix(".csv"), as_csv(table.numbers))
        write_atomically(stem.with_suffix(".tex"), table.to_latex())
        return table

    def figure(self, figure: Figure, *names: str) -> pages.Picture:
        stem = self.folder / "figures" / file_name(*names)
        picture = pages.Picture.of(figure, " ".join(names))
        figure.set_layout_engine("none")  # laying out is half the work, and it is done
        write_atomically(stem.with_suffix(".png"), picture.png)
        write_atomically(stem.with_suffix(".pdf"), figure_bytes(figure, "pdf"))
        return picture

    def earlier_figure(self, *names: str) -> Iterator[pages.Picture]:
        """Yield a figure as it was drawn when the folder still held its data, if it is there."""
        if (file := self.folder / "figures" / f"{file_name(*names)}.png").exists():
            yield pages.Picture(" ".join(names), file.read_bytes())


class _Section:
    """The tables, tests and figures for one choice of objectives, made as the page asks."""

    def __init__(self, study: Study, objectives: str, control: str | None, files: _Files) -> None:
        # Imported here, so that a study's workers do not wait for matplotlib.
        from fuzzy_gbml.plots.style import series_style
        from fuzzy_gbml.study.report import figures

        self.objectives, self._files, self._draw = objectives, files, figures
        self._results, self._fronts, self._history = (
            _where(table, "objectives", objectives)
            for table in (study.results, study.fronts, study.history)
        )
        self._control, folds = control, _folds_for_t_tests(study.manifest)
        self._styles = {name: series_style(i) for i, name in enumerate(study.manifest["methods"])}
        self._measures = tables.measures_in(self._results)
        self._t_tests = {
            name: significance.corrected_t_tests(self._results, name, folds, control)
            for name, *_ in self._measures
        }
        self.runs_per_cell = self._results.groupby(["dataset", "method"]).size().unique().tolist()

    def tables(self) -> Iterator[Table]:
        for measure in self._measures:
            table = tables.measure_table(
                self._results, measure, self._t_tests[measure.name], self._control
            )
            yield self._files.table(table, self.objectives, measure.name)

    def tests(self) -> Iterator[dict[str, Any]]:
        for measure in self._measures:
            if measure.is_tested and (tests := self._tests_of(measure)):
                yield tests

    def fronts(self) -> Iterator[pages.Picture]:
        size = "n_rules" if "rules" in axes_of(self.objectives) else "n_conditions"
        for name, results in self._results.groupby("dataset", sort=False):
            fronts = _where(self._fronts, "dataset", name)
            if not _covers(fronts, results):
                yield from self._files.earlier_figure(self.objectives, "fronts", name)
                continue
            figure = self._draw.front_figure(name, results, fronts, size, self._styles)
            yield self._files.figure(figure, self.objectives, "fronts", name)

    def has_three_objectives(self) -> bool:
        return self.objectives == "both" and bool(self._results["front_size"].count())

    def has_all_details(self) -> bool:
        return _covers(self._fronts, self._results)

    def three_objective_fronts(self) -> Iterator[pages.Picture]:
        for name, results in self._results.groupby("dataset", sort=False):
            fronts, names = (
                _where(self._fronts, "dataset", name),
                ("both", "three_objectives", name),
            )
            if not _covers(fronts, results):
                yield from self._files.earlier_figure(*names)
            elif len(fronts):
                yield self._files.figure(self._draw.three_objective_figure(name, fronts), *names)

    def convergence(self) -> Iterator[pages.Picture]:
        evolved = self._history["method"].unique()  # another estimator may have a front alone
        for name, results in self._results.groupby("dataset", sort=False):
            history = _where(self._history, "dataset", name)
            if not _covers(history, results[results["method"].isin(evolved) | (not len(evolved))]):
                yield from self._files.earlier_figure(self.objectives, "convergence", name)
            elif len(history):
                figure = self._draw.convergence_figure(name, history, self._styles)
                yield self._files.figure(figure, self.objectives, "convergence", name)

    def _tests_of(self, measure: Measure) -> dict[str, Any] | None:
        across = significance.wilcoxon_tests(self._results, measure.name, self._control)
        if across.empty:
            return None
        names = self.objectives, measure.name
        within = self._t_tests[measure.name]
        ranking = significance.friedman(self._results, measure.name, measure.higher_is_better)
        shown: dict[str, Any] = dict.fromkeys(["diagram", "across", "within"])
        if ranking:
            title = f"{measure.title}: mean rank over {ranking.n_datasets} data sets"
            figure = self._draw.critical_difference_figure(title, ranking, self._styles)
            shown["diagram"] = self._files.figure(figure, *names, "ranks")
            self._files.table(tables.friedman_table(ranking, measure), *names, "friedman")
        if across["datasets"].max() > 1:
            table = tables.wilcoxon_table(across, measure)
            shown["across"] = self._files.table(table, *names, "wilcoxon")
        if len(within):
            shown["within"] = self._files.table(tables.t_test_table(within, measure), *names, "t")
        return shown | {
            "title": measure.title,
            "ranking": ranking,
            "n_datasets": across["datasets"].max(),
            "least_datasets": significance.wilcoxon_least_datasets(len(across)),
        }


def _folds_for_t_tests(manifest: Manifest) -> dict[str, float]:
    """Return 1 over each data set's share of test rows. One split shows no spread over rows."""
    folds = {name: n_folds_of(manifest, name) for name in manifest["datasets"]}
    shares = {name: facts.get("test_share") for name, facts in manifest["datasets"].items()}
    return {name: 1 / (shares[name] or 1 / n) for name, n in folds.items() if n > 1}


def _covers(details: pd.DataFrame, results: pd.DataFrame) -> bool:
    """Tell whether fronts or histories are there for all the runs that had them."""
    return bool(len(details.drop_duplicates(list(Run._fields))) >= results["front_size"].count())


def _where(table: pd.DataFrame, column: str, value: Any) -> pd.DataFrame:
    return table[table[column] == value]
