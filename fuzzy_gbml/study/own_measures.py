"""Measures of a user's own, which are computed from what the runs have kept."""

import os
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from fuzzy_gbml.study.folder import Folder
from fuzzy_gbml.study.kept import KeptRun, NotKeptError
from fuzzy_gbml.study.records import RESULT_COLUMNS, Run
from fuzzy_gbml.utils.wording import counted

Measures = Mapping[str, Callable[[KeptRun], float]]


def add_measures(folder: str | os.PathLike[str], measures: Measures) -> pd.DataFrame:
    """Compute further columns of results.csv for every finished run, and return that table.

    Parameters
    ----------
    folder : path
        The `out` of `run_study`.
    measures : dict
        Names, and functions from a `KeptRun` to a number. In the report higher is better, unless a
        name ends in "error", "loss" or "cost".
    """
    check_measures(measures)
    store = Folder(folder)
    store.manifest()  # refuse other folders before a lock file is left in them
    with store.locked():
        measure_runs(store, measures)
    return store.study().results


def check_measures(measures: Any) -> None:
    """Refuse what is not a function, or would replace a column of the study's own."""
    if not isinstance(measures, Mapping) or not all(map(callable, measures.values())):
        raise ValueError("measures must be a dict of names and functions.")
    for name in measures:
        is_taken = name in (*Run._fields, *RESULT_COLUMNS)
        if is_taken or not str(name).isidentifier() or name.startswith(("training_", "test_")):
            raise ValueError(
                f"A measure cannot be named {name!r}. Choose a new word, with no training_ or "
                "test_ in front."
            )


def measure_runs(store: Folder, measures: Measures) -> None:
    """Measure the runs in a locked folder. If a function fails, nothing is changed."""
    study, records = store.study(), store.finished_records()
    values: dict[Run, dict[str, float]] = {run: {} for run in records}
    for run, own in values.items():
        kept = study.kept(*run[:2], objectives=run.objectives, repeat=run.repeat, fold=run.fold)
        for name, function in measures.items():
            try:
                own[name] = float(function(kept))
            except NotKeptError:
                continue
    for run, own in values.items():
        if own:
            store.save(records[run] | {"result": records[run]["result"] | own})
    store.save_tables(has_new_columns=True)
    for name in measures:
        if n_left := len(study.results) - sum(name in own for own in values.values()):
            message = f"{counted(n_left, 'run')} kept too little to compute {name!r}."
            warnings.warn(message, stacklevel=3)
