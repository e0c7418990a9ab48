"""Running a study: data sets x methods x objectives x repeats x folds."""

import os
import sys
import warnings
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from tqdm import tqdm

from fuzzy_gbml.choices import checked
from fuzzy_gbml.data.splitting import Split
from fuzzy_gbml.escaping import for_terminal
from fuzzy_gbml.readers import read_training_table
from fuzzy_gbml.study.cluster import run_on_cluster
from fuzzy_gbml.study.contenders import Contender, contenders_of
from fuzzy_gbml.study.datasets import Dataset, Reader, about, load_datasets, read_like
from fuzzy_gbml.study.folder import Folder
from fuzzy_gbml.study.given_splits import takes_groups
from fuzzy_gbml.study.manifest import new_manifest
from fuzzy_gbml.study.measuring import Task
from fuzzy_gbml.study.objectives import default_choice, named_choices
from fuzzy_gbml.study.own_measures import Measures, check_measures, measure_runs
from fuzzy_gbml.study.processes import run_locally
from fuzzy_gbml.study.records import Record, Run
from fuzzy_gbml.study.report.page import check_control, save_report
from fuzzy_gbml.utils.wording import DataWarning, named, option

PAPER_METHODS = ("original", "proposal1", "proposal2")
MOST_RUNS, DEFAULT_FOLDS = 1_000_000, 10


class FailedRunsError(RuntimeError):
    """Some runs of a study failed. The others are saved, and the report is written."""


def run_study(
    datasets: Any,
    out: str | os.PathLike[str],
    *,
    methods: Any = PAPER_METHODS,
    objectives: Any = None,
    folds: Any = DEFAULT_FOLDS,
    repeats: int = 1,
    control: str | None = None,
    measures: Measures | None = None,
    groups: str | None = None,
    time: str | None = None,
    plain_folds: bool = False,
    algorithm: str | None = None,
    generations: int | None = None,
    population_size: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    read: Reader | None = None,
    report: bool = True,
    verbose: bool = True,
) -> pd.DataFrame:
    """Cross-validate methods on data sets, all on the same folds, and write the report.

    Each run is saved as it ends, and the same call resumes a study that was broken off.

    Parameters
    ----------
    datasets : list of paths, or dict
        A file's data set is named after it. Training and test files make one data set with their
        own splits, if they are named as KEEL's are or end in "train" and "test". A dict maps names
        to files, to pairs (X, y), or to one or more pairs of a training and a test file.
    out : path
        The study's folder. More methods, data sets, objectives or repeats add to it.
    methods : list of str, or dict
        The classifier's methods, "mask_ga", "tree", "forest" and "logistic"; by default the three
        paper methods. A dict maps names to those, to dicts of the classifier's settings, to
        scikit-learn classifiers, or to `Sized` ones.
    objectives : str or list, default=None
        One value of the classifier's `objectives`, or a list of them: each method runs once with
        each. None is the folder's, or else the methods' own.
    folds : int, splitter, list of pairs, or dict, default=10
        The folds of a stratified cross-validation; or a scikit-learn splitter; or the positions of
        each split's training and test rows. A dict has a splitter or pairs for each data set.
    repeats : int, default=1
        Each has new seeds, and new folds unless the splits are given.
    control : str, default=None
        The method that the report tests the others against. None is the folder's, or all pairs.
    measures : dict, default=None
        Further measures, as for `add_measures`.
    groups : str, default=None
        A column that says whose row each is. A subject's rows stay in one fold, as copied rows do.
        By default it is a file's id column, if its values repeat.
    time : str, default=None
        A column of dates or numbers. Each fold then tests on rows later than those it trains on.
    plain_folds : bool, default=False
        Stratify with no regard to subjects and copies, as published protocols do.
    algorithm : str, default=None
    generations, population_size : int, default=None
        For each fuzzy classifier that does not set its own. None is its method's.
    seed : int, default=0
        Decides the folds, and every `random_state` that a method leaves at None.
    jobs : int, default=1
        Processes; -1 is one per core. The results do not depend on it.
    scheduler : str, default=None
        The address of a Dask scheduler, whose workers then do the runs.
    read : callable, default=None
        Turns a file's path into (X, y). By default files are read as on the command line, which
        leaves out row ids, dates and free text.
    report : bool, default=True
        Write report.html, tables/ and figures/ at the end.
    verbose : bool, default=True
        Write notes and failures to standard error, and a bar too if that is a terminal.

    Returns
    -------
    DataFrame
        A row per finished run in the folder, as in its results.csv.

    Raises
    ------
    ValueError
        For bad settings, or where the folder holds runs with other settings or data.
    FailedRunsError
        At the very end, if a run failed.
    """
    n_folds: Any = folds if isinstance(folds, Real | str | None) else DEFAULT_FOLDS
    _check_numbers(folds=n_folds, repeats=repeats, seed=seed, jobs=jobs)
    check_measures(measures or {})
    budget = _checked_budget(
        algorithm=algorithm, generations=generations, population_size=population_size
    )
    contenders, folder = contenders_of(methods, budget), Folder(out)
    objectives = _objectives(objectives, contenders, folder)
    check_control(control, [*folder.methods(), *contenders])
    is_split_given = groups is not None or time is not None
    if plain_folds and is_split_given:
        raise ValueError(f"{option('plain_folds', True)} would ignore the groups and the time.")
    data = load_datasets(datasets, read or partial(_read, groups=groups, time=time), groups, time)
    # A data set keeps the folds that its finished runs have.
    plain = data.keys() if plain_folds else () if is_split_given else folder.plainly_split()
    data = {name: each.with_plain_folds() if name in plain else each for name, each in data.items()}
    if folds is not n_folds:
        data = _with_given_splits(data, folds, seed, groups, time)
    n_splits = sum(len(each.given) if each.given else int(n_folds) for each in data.values())
    if (n_runs := n_splits * len(contenders) * len(objectives) * repeats) > MOST_RUNS:
        raise ValueError(f"{n_runs:,} runs is past the limit of {MOST_RUNS:,}.")
    splits = {
        name: _folds(name, each, int(n_folds), repeats, seed, verbose)
        for name, each in data.items()
    }
    work = new_manifest(
        {"folds": int(n_folds), "seed": int(seed), **budget},
        {name: dataset.description for name, dataset in data.items()},
        {name: contender.description for name, contender in contenders.items()},
        objectives,
        int(repeats),
        control,
    )

    with folder.locked():
        tasks = _tasks(folder.add(work), splits, contenders, objectives, seed)
        if scheduler and tasks:
            records = run_on_cluster(tasks, data, scheduler)
        else:
            records = run_locally(tasks, data, effective_n_jobs(jobs))
        try:
            failures = _save_each(records, folder, n_runs - len(tasks), n_runs, verbose)
        except KeyboardInterrupt, OSError:
            if verbose:
                advice = f"The finished runs are in {out}. The same command resumes the study."
                print(for_terminal(advice), file=sys.stderr)
            raise
        finally:
            folder.save_tables()
        if measures:
            measure_runs(folder, measures)
        study = folder.study()
        if report:
            save_report(study)
    if failures:
        raise FailedRunsError(
            f"{len(failures)} of {n_runs} runs failed; the others are saved in {out}. "
            f"The first: {failures[0]}"
        )
    return study.results


def _read(path: Any, groups: str | None, time: str | None, like: Any = None) -> Any:
    table = read_like(path, like) if like else read_training_table(path, groups=groups, time=time)
    for note in table.notes:
        warnings.warn(f"{path}: {note}", DataWarning, stacklevel=2)
    return table


def _with_given_splits(
    data: dict[str, Dataset], folds: Any, seed: int, groups: str | None, time: str | None
) -> dict[str, Dataset]:
    if not isinstance(folds, Mapping):
        if len(data) > 1 and not hasattr(folds, "split"):
            raise ValueError("Index pairs fit one data set. Give folds={'name': pairs, ...}.")
        folds = dict.fromkeys(data, folds)
    if folds.keys() != data.keys():
        raise ValueError(f"folds needs an entry for each data set: {', '.join(data)}.")
    split = {}
    for name, dataset in data.items():
        with about(name):
            if time is not None or not (groups is None or takes_groups(folds[name])):
                raise ValueError("The given splits would ignore the groups or the time.")
            split[name] = dataset.with_splits(folds[name], seed)
    return split


def _folds(
    name: str, dataset: Dataset, folds: int, repeats: int, seed: int, verbose: bool
) -> list[list[Split]]:
    with about(name):
        splits = dataset.splits(folds, repeats, seed)
    if verbose:
        print(for_terminal(f"Folds of {name}: {dataset.description['split']}."), file=sys.stderr)
    return splits


def _tasks(
    runs: Sequence[Run],
    splits: dict[str, list[list[Split]]],
    contenders: dict[str, Contender],
    objectives: dict[str, Any],
    seed: int,
) -> list[Task]:
    # Fold by fold, so that the time left is estimated on a fair sample of the work, and a study
    # that is broken off can compare all methods on all data sets.
    return [
        Task(
            run,
            contenders[run.method],
            objectives[run.objectives],
            splits[run.dataset][run.repeat][run.fold],
            _seed_of(run, seed),
        )
        for run in sorted(runs, key=lambda run: (run.repeat, run.fold))
    ]


def _seed_of(run: Run, seed: int) -> int:
    """Give all methods one seed on a fold: those that start alike then differ by design alone."""
    return int(np.random.SeedSequence([seed, run.repeat, run.fold]).generate_state(1)[0] >> 1)


def _save_each(
    records: Generator[Record], folder: Folder, done: int, total: int, verbose: bool
) -> list[str]:
    """Save the records as they come, and return a line for each failure."""
    failures = []
    hidden = None if verbose else True  # None hides the bar in a pipe
    bar = tqdm(desc="Study", initial=done, total=total, unit="run", smoothing=0, disable=hidden)
    with closing(records), bar:
        for record in records:
            folder.save(record)
            bar.update()
            if "error" in record:
                failures.append(for_terminal(f"{Run.of(record)}: {record['error']}"))
                if verbose:
                    bar.write(f"Failed: {failures[-1]}", file=sys.stderr)
    return failures


def _check_numbers(**numbers: Any) -> None:
    allowed = {
        "folds": (lambda n: n >= 2, "of at least 2"),
        "repeats": (lambda n: n >= 1, "of at least 1"),
        "seed": (lambda n: 0 <= n < 2**32, f"from 0 to {2**32 - 1}"),
        "jobs": (lambda n: n != 0, "other than 0"),
    }
    for name, value in numbers.items():
        holds, words = allowed[name]
        if not isinstance(value, Integral) or not holds(value):
            raise ValueError(f"{named(name)} must be a whole number {words}; got {value!r}.")


def _checked_budget(**budget: Any) -> dict[str, Any]:
    if not isinstance(budget["algorithm"], str | None):
        raise ValueError("A study's algorithm is a name. Give a pymoo algorithm to a method.")
    return {name: checked(name, value) for name, value in budget.items()}


def _objectives(given: Any, contenders: dict[str, Contender], folder: Folder) -> dict[str, Any]:
    owns = (own for contender in contenders.values() for own in contender.own_objectives())
    choices = default_choice(owns, folder.objectives()) if given is None else named_choices(given)
    for name, contender in contenders.items():
        contender.check(name, choices)
    return choices
