"""Runs' records from a folder's CSV files, for where runs/ lacks them."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from fuzzy_gbml.escaping import for_spreadsheet
from fuzzy_gbml.study.records import Record, Run

# Each table, and the part of a record that it lists.
TABLES = {"results": "result", "fronts": "front", "history": "history"}


def records_in_tables(folder: Path, names: Iterable[str] = ()) -> dict[Run, Record]:
    """Return the runs that the CSV files list. `names` may stand there with an apostrophe."""
    original = {for_spreadsheet(name): name for name in names}
    records: dict[Run, Record] = defaultdict(dict)
    for table, part in TABLES.items():
        keys, cells = _read(folder / f"{table}.csv")
        columns = {name: column.to_numpy() for name, column in cells.items()}
        for key, rows in keys.groupby(list(Run._fields), sort=False).indices.items():
            dataset, method, objectives, repeat, fold = key
            dataset, method = original.get(dataset, dataset), original.get(method, method)
            run = Run(dataset, method, objectives, int(repeat), int(fold))
            lists = {name: column[rows].tolist() for name, column in columns.items()}
            content = {name: own[0] for name, own in lists.items()} if part == "result" else lists
            records[run] |= run._asdict() | {part: content}
    return {run: record for run, record in records.items() if "result" in record}


def manifest_from(records: dict[Run, Record]) -> dict[str, Any]:
    """Return what can be told of a study from its runs alone."""
    repeats: dict[tuple[str, str, str], int] = {}
    folds: dict[str, int] = {}
    for run in records:
        folds[run.dataset] = max(folds.get(run.dataset, 0), run.fold + 1)
        repeats[run[:3]] = max(repeats.get(run[:3], 0), run.repeat + 1)
    return {
        "settings": {"folds": max(folds.values())},
        "datasets": {name: {"folds": n} for name, n in folds.items()},
        "methods": {run.method: run.method for run in records},
        "plan": [
            dict(zip(Run._fields, cell, strict=False), repeats=n) for cell, n in repeats.items()
        ],
        "versions": [],
    }


def _read(file: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a table's keys and its other columns."""
    keys = list(Run._fields)
    if not file.exists() or not file.stat().st_size:
        return pd.DataFrame(columns=keys), pd.DataFrame()
    types: Any = dict(zip(keys, (str, str, str, int, int), strict=True))
    try:
        table = pd.read_csv(file, dtype=types, keep_default_na=False, na_values=[""])
        return table[keys], table.drop(columns=keys)
    except ValueError, KeyError:
        raise ValueError(
            f"{file} is not a table of runs as a study writes it. Restore it, or move it away."
        ) from None
