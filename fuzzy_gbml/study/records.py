"""Runs, their records, and a study as tables."""

import hashlib
import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from fuzzy_gbml.escaping import for_spreadsheet
from fuzzy_gbml.study.kept import KINDS, KeptRun

RESULT_COLUMNS = (
    "seed",
    "training_error",
    "test_error",
    "test_accuracy",
    "balanced_accuracy",
    "brier_score",
    "auc",
    "log_loss",
    "rejection_rate",
    "n_rules",
    "n_conditions",
    "front_size",
    "training_hypervolume",
    "test_hypervolume",
    "seconds",
)
FRONT_COLUMNS = ("n_rules", "n_conditions", "training_error", "test_error", "chosen")
HISTORY_COLUMNS = (
    "generation",
    "best_error",
    "front_size",
    "hypervolume",
    "mean_rules",
    "evaluations",
)

# A run's fields, with "result" and perhaps "front", "history" and "files", or with "error".
Record = dict[str, Any]


class Run(NamedTuple):
    """One fit of a study."""

    dataset: str
    method: str
    objectives: str
    repeat: int
    fold: int

    @classmethod
    def of(cls, record: Record) -> Run:
        """Return the run that a record is about."""
        return cls(*(record[field] for field in cls._fields))

    def file_in(self, folder: Path, kind: str) -> Path:
        """Return the path of this run's file among a study's runs, models or predictions."""
        name = f"{file_name(*self[:3])}-{self.repeat}-{self.fold}.json"
        return folder / kind / (f"{name}.gz" if kind in KINDS else name)

    def failure(self, error: BaseException) -> Record:
        """Return the record of this run's failure."""
        return self._asdict() | {"error": " ".join(f"{type(error).__name__}: {error}".split())}

    def __str__(self) -> str:
        return (
            f"{self.method} on {self.dataset} ({self.objectives}), "
            f"repeat {self.repeat}, fold {self.fold}"
        )


@dataclass(frozen=True, eq=False)
class Study:
    """What a study folder holds. Each table's first columns name the run.

    Attributes
    ----------
    manifest : dict
        The contents of study.json: settings, data sets, methods, plan and package versions.
    results : DataFrame
        A row per finished run.
    fronts : DataFrame
        A row per member of each run's front.
    history : DataFrame
        A row per kept generation of each run.
    missing : DataFrame
        A row per run that has not finished, with its `error` if it failed.
    path : Path
    """

    manifest: dict[str, Any]
    results: pd.DataFrame
    fronts: pd.DataFrame
    history: pd.DataFrame
    missing: pd.DataFrame
    path: Path

    @classmethod
    def from_records(
        cls, manifest: dict[str, Any], records: dict[Run, Record], path: Path
    ) -> Study:
        """Tabulate a record for each planned run; one that has not been tried is empty."""
        finished = {run: record for run, record in records.items() if "result" in record}
        names = _names(finished, "result", RESULT_COLUMNS)
        rows = ((*run, *map(each["result"].get, names)) for run, each in finished.items())
        results = _table(rows, names)
        never_measured = [name for name in names if results[name].dtype == object]
        missing = ((*run, records[run].get("error")) for run in records if run not in finished)
        return cls(
            manifest,
            results.astype(dict.fromkeys(never_measured, float)),
            _stacked(finished, "front", FRONT_COLUMNS),
            _stacked(finished, "history", HISTORY_COLUMNS),
            _table(missing, ["error"]),
            path,
        )

    def kept(
        self,
        dataset: str,
        method: str,
        *,
        objectives: str | None = None,
        repeat: int = 0,
        fold: int = 0,
    ) -> KeptRun:
        """Return a run's test predictions and model.

        Parameters
        ----------
        dataset, method : str
        objectives : str, default=None
            None is the study's first.
        repeat, fold : int, default=0
        """
        run = Run(
            dataset, method, objectives or self.manifest["plan"][0]["objectives"], repeat, fold
        )
        return KeptRun(run, {kind: run.file_in(self.path, kind) for kind in KINDS})


def file_name(*names: str) -> str:
    """Join names into one that every file system takes, and that differs where they do."""
    plain = [re.sub("[^a-z0-9_]+", "_", name.lower())[:40] for name in names]
    if plain != list(names):
        plain.append(hashlib.sha256(json.dumps(names).encode()).hexdigest()[:10])
    return "-".join(plain)


def as_csv(table: pd.DataFrame) -> str:
    """Return a table as CSV in which no cell is a formula."""
    safe = table.rename(columns=for_spreadsheet)
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind == "O":
            safe.isetitem(position, safe.iloc[:, position].map(for_spreadsheet, na_action="ignore"))
    return safe.to_csv(index=False, lineterminator="\n")


def _table(rows: Iterable[tuple[Any, ...]], columns: Iterable[str]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=[*Run._fields, *columns])


def _names(records: dict[Run, Record], part: str, first: tuple[str, ...]) -> list[str]:
    """Return the columns that every study has, and then those of own objectives and measures."""
    return [*dict.fromkeys(chain(first, *(each.get(part, ()) for each in records.values())))]


def _stacked(records: dict[Run, Record], part: str, first: tuple[str, ...]) -> pd.DataFrame:
    names = _names(records, part, first)
    rows = (
        (*run, *row)
        for run, record in records.items()
        if part in record
        for row in zip_longest(*(record[part].get(name, ()) for name in names), fillvalue=math.nan)
    )
    return _table(rows, names)
