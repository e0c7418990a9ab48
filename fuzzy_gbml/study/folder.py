"""A study folder on disk. The manifest and a file per run are the truth, where they are there."""

import hashlib
import json
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from fuzzy_gbml.study.manifest import FORMAT_VERSION, Manifest, differences, merged, planned_runs
from fuzzy_gbml.study.records import Record, Run, Study, as_csv
from fuzzy_gbml.study.salvage import TABLES, manifest_from, records_in_tables
from fuzzy_gbml.utils.files import write_atomically

_MANIFEST = "study.json"
_OUTPUTS = (*(f"{table}.csv" for table in TABLES), "runs", "report.html", "tables", "figures")


class FolderInUseError(OSError):
    """Another command holds the folder's lock."""


def read_study(folder: str | os.PathLike[str]) -> Study:
    """Return the contents of a study folder, whether it is finished, broken off or running.

    Parameters
    ----------
    folder : path
        The `out` of `run_study`.
    """
    return Folder(folder).study()


class Folder:
    """Reads and writes a study's files. Only the holder of the lock may write."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other commands out. The system frees the lock when its process dies."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock")
        try:
            lock.acquire(timeout=1)
        except Timeout:
            raise FolderInUseError(
                f"Another command is working on {self.path}. Wait until it ends."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def add(self, work: Manifest) -> list[Run]:
        """Add work to the study, and return those of its runs that are not finished."""
        manifest, finished = work, set()
        if (self.path / _MANIFEST).exists():
            old = self.manifest()
            finished = {run for run in planned_runs(old) if "result" in self._record(run)}
            listed = finished | self._listed(old).keys() & set(planned_runs(old))
            if found := differences(old, work, listed):
                raise ValueError(
                    f"{self.path} holds a different study: {'; '.join(found)}. "
                    "Repeat its settings and data, or use another folder."
                )
            manifest = merged(old, work) if listed else work
        elif taken := [name for name in _OUTPUTS if (self.path / name).exists()]:
            raise FileExistsError(
                f"{self.path} is not a study, and its {taken[0]} would be overwritten. "
                "Use another folder."
            )
        write_atomically(self.path / _MANIFEST, json.dumps(manifest, indent=1) + "\n")
        (self.path / "runs").mkdir(exist_ok=True)
        for left_by_a_crash in self.path.glob("runs/.*.partial"):
            left_by_a_crash.unlink()
        return [run for run in planned_runs(work) if run not in finished]

    def plainly_split(self) -> set[str]:
        """Return the data sets that are here already, with plain folds."""
        datasets = self.manifest()["datasets"] if (self.path / _MANIFEST).exists() else {}
        return {name for name, facts in datasets.items() if not facts.get("split_sha256")}

    def objectives(self) -> list[str]:
        """Return the names of the objectives that are here already."""
        plan = self.manifest()["plan"] if (self.path / _MANIFEST).exists() else []
        return [*dict.fromkeys(cell["objectives"] for cell in plan)]

    def save(self, record: Record) -> None:
        """Keep a run's record."""
        text = json.dumps(record, separators=(",", ":"))
        write_atomically(self._file_of(Run.of(record)), text + "\n")

    def save_tables(self) -> None:
        """Bring results.csv, fronts.csv and history.csv up to date. They never lose a run."""
        manifest = self.manifest()
        listed, records = self._listed(manifest), self._records(manifest)
        finished = {run: record for run, record in records.items() if "result" in record}
        if listed and not any(_is_news(each, listed.get(run)) for run, each in finished.items()):
            return  # whatever a user has added to the files stays too
        study = Study.from_records(manifest, records | listed | finished)
        # results.csv comes last: while it lacks a run, the others are written again.
        for table in reversed(TABLES):
            write_atomically(self.path / f"{table}.csv", as_csv(getattr(study, table)))

    def manifest(self) -> Manifest:
        """Return the contents of study.json, or what results.csv tells of them."""
        file = self.path / _MANIFEST
        if not file.is_file():
            if records := records_in_tables(self.path):
                return manifest_from(records)
            raise FileNotFoundError(f"{self.path} is not a study folder: it has no {_MANIFEST}.")
        try:
            manifest = json.loads(file.read_bytes())
            is_newer = manifest["format_version"] > FORMAT_VERSION
            if not is_newer:
                _check_parts(manifest)
        except (ValueError, LookupError, TypeError) as error:
            raise ValueError(f"{file} is damaged ({type(error).__name__}: {error}).") from None
        if is_newer:
            raise ValueError(
                f"{file} has format version {manifest['format_version']}, and this release "
                f"reads up to {FORMAT_VERSION}. Upgrade fuzzy-gbml."
            )
        return manifest

    def study(self) -> Study:
        """Return everything that is on disk now."""
        manifest = self.manifest()
        records = self._records(manifest)
        if not all(records.values()):
            listed = self._listed(manifest)
            records = {run: record or listed.get(run, {}) for run, record in records.items()}
        return Study.from_records(manifest, records)

    def _records(self, manifest: Manifest) -> dict[Run, Record]:
        return {run: self._record(run) for run in planned_runs(manifest)}

    def _listed(self, manifest: Manifest) -> dict[Run, Record]:
        return records_in_tables(self.path, [*manifest["datasets"], *manifest["methods"]])

    def _record(self, run: Run) -> Record:
        try:
            record = json.loads(self._file_of(run).read_bytes())
            if Run.of(record) == run:
                return record
        except FileNotFoundError:
            return {}
        except (ValueError, LookupError, TypeError):
            pass
        return run.failure(ValueError("Its file is damaged."))

    def _file_of(self, run: Run) -> Path:
        name = file_name(run.dataset, run.method, run.objectives)
        return self.path / "runs" / f"{name}-{run.repeat}-{run.fold}.json"


def _is_news(record: Record, listed: Record | None) -> bool:
    """Tell whether the tables lack a run or a part of it, or hold an earlier run in its place."""
    if listed is None or record.keys() - listed.keys():
        return True
    return not math.isclose(record["result"]["seconds"], listed["result"].get("seconds", -1))


def file_name(*names: str) -> str:
    """Join names into one that every file system takes, and that differs where they do."""
    plain = [re.sub("[^a-z0-9_]+", "_", name.lower())[:40] for name in names]
    if plain != list(names):
        plain.append(hashlib.sha256(json.dumps(names).encode()).hexdigest()[:10])
    return "-".join(plain)


def _check_parts(manifest: Manifest) -> None:
    """Raise LookupError or TypeError if something is absent that readers rely on."""
    for run in planned_runs(manifest):
        _ = manifest["datasets"][run.dataset]["table_sha256"], manifest["methods"][run.method]
    _ = manifest["versions"][0]
