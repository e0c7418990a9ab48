"""The commands `benchmark` and `report`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from fuzzy_gbml.choices import ALGORITHMS, METHODS, OBJECTIVES
from fuzzy_gbml.cli.output import records
from fuzzy_gbml.cli.shared import (
    announcing_compilation,
    is_quiet,
    json_option,
    note,
    print_json,
    quiet_option,
    read_for_training,
    reading_options,
    splitting_options,
)
from fuzzy_gbml.escaping import table_text


def _names(_: click.Context, __: click.Parameter, lists: tuple[str, ...]) -> list[str]:
    return [name for text in lists for name in text.replace(",", " ").split()]


control_option = click.option(
    "--control", metavar="METHOD", help="Test the others against this.  [default: all pairs]"
)


def _read(path: str, like: Any = None, **reading: Any) -> Any:
    from fuzzy_gbml.readers.options import Format
    from fuzzy_gbml.study.datasets import read_like

    if like is None:
        return read_for_training(path, **reading)
    form = {name: reading[name] for name in reading.keys() & Format.__dataclass_fields__}
    rows = read_like(path, like, reading["target"], **form)
    for line in rows.notes:
        note(f"{path}: {line}")
    return rows


@click.command(
    epilog="\b\nExamples:\n"
    "  fuzzy-gbml benchmark iris-10-*.dat --out keel --control original\n"
    "  fuzzy-gbml benchmark wine.csv sonar.csv --out study --methods proposal2,tree --jobs 2",
    context_settings={"show_default": True},
)
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--out", metavar="DIR", required=True, help="The study's folder.")
@click.option(
    "--methods",
    metavar="A,B",
    multiple=True,
    default=["original,proposal1,proposal2"],
    callback=_names,
    help=f"Any of {', '.join(METHODS)}, mask_ga, tree, forest, logistic.",
)
@click.option(
    "--objectives",
    metavar="A,B",
    multiple=True,
    callback=lambda *arguments: _names(*arguments) or None,
    help=f"Any of {', '.join(OBJECTIVES)}, or such as error+features.  [default: the methods' own]",
)
@click.option("--algorithm", type=click.Choice(ALGORITHMS), help="[default: nsga2]")
@click.option("--folds", metavar="K", default=10, help="Folds of the cross-validation.")
@click.option("--repeats", metavar="R", default=1, help="Cross-validations, each on new folds.")
@control_option
@click.option("--test", metavar="FILE", help="Test on this file, and train on the one FILE.")
@click.option("--generations", metavar="N", type=int, help="[default: each method's own]")
@click.option("--population-size", metavar="N", type=int, help="[default: each method's own]")
@click.option("--seed", metavar="S", default=0, help="Decides the folds and the runs.")
@click.option("--jobs", metavar="J", default=1, help="Processes; -1 is one per core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
@splitting_options
@reading_options
@json_option
@quiet_option
def benchmark(
    files: tuple[str, ...], out: str, test: str | None, as_json: bool, **options: Any
) -> None:
    """Cross-validate methods on files, and write a report.

    Every finished run is saved. The same command resumes a study that was broken off, and more
    files, methods, objectives or repeats add to it. KEEL's partitions, and files whose names end
    in train and test, keep their own splits.
    """
    from inspect import signature

    from fuzzy_gbml.study import FailedRunsError, run_study
    from fuzzy_gbml.study.given_splits import stem_of

    settings = {
        name: options.pop(name) for name in signature(run_study).parameters & options.keys()
    }
    if test and len(files) > 1:
        raise click.UsageError("--test needs exactly one training FILE.")
    sources = {stem_of(files[0]): (files[0], test)} if test else files
    read = partial(_read, groups=settings["groups"], time=settings["time"], **options)
    try:
        with announcing_compilation():
            run_study(sources, out, read=read, verbose=not is_quiet(), **settings)
    except FailedRunsError as error:
        _print_summary(out, as_json)
        raise click.ClickException(str(error)) from None
    _print_summary(out, as_json)


@click.command(epilog="\b\nExample:\n  fuzzy-gbml report study")
@click.argument("folder", metavar="DIR")
@control_option
@json_option
@quiet_option
def report(folder: str, control: str | None, as_json: bool) -> None:
    """Write a study's report.html, tables and figures.

    The study may be unfinished or still running; the report says what is missing.
    """
    from fuzzy_gbml.study import write_report

    write_report(folder, control)
    _print_summary(folder, as_json)


def _print_summary(folder: str, as_json: bool) -> None:
    from fuzzy_gbml.study import read_study
    from fuzzy_gbml.study.report.tables import MEASURES, overview

    study = read_study(folder)
    page = Path(folder, "report.html")
    n_finished, n_missing = len(study.results), len(study.missing)
    if n_missing:
        note(f"Unfinished: {n_missing} of {n_finished + n_missing} runs are missing.")
    means = overview(study.results)
    if as_json:
        rows = records(means)
        print_json({"report": str(page), "runs": n_finished, "missing": n_missing, "means": rows})
    else:
        shown = [*MEASURES[:5], *(each for each in MEASURES if each.name == "balanced_accuracy")]
        header = ["Objectives", "Data set", "Method", "Runs", *(each.title for each in shown)]
        rows = [
            [*row[:4], *(each.text(getattr(row, each.name)) for each in shown)]
            for row in means.itertuples(index=False)
        ]
        click.echo(f"{table_text([header, *rows], n_left=3)}\n\nReport: {page}")
