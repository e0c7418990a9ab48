"""A study folder on disk. The manifest and a file per run are the truth, where they are there."""

import json
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fuzzy_gbml.study.kept import KINDS
from fuzzy_gbml.study.manifest import FORMAT_VERSION, Manifest, differences, merged, planned_runs
from fuzzy_gbml.study.records import Record, Run, Study, as_csv
from fuzzy_gbml.study.salvage import TABLES, manifest_from, records_in_tables
from fuzzy_gbml.utils.files import write_atomically

_MANIFEST = "study.json"
_OUTPUTS = (
    *(f"{table}.csv" for table in TABLES),
    "runs",
    *KINDS,
    "report.html",
    "tables",
    "figures",
)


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
        for left_by_a_crash in self.path.glob("*/.*.partial"):
            left_by_a_crash.unlink()
        return [run for run in planned_runs(work) if run not in finished]

    def plainly_split(self) -> set[str]:
        """Return the data sets that are here already, with plain folds."""
        datasets = self._so_far("datasets")
        return {name for name, facts in datasets.items() if not facts.get("split_sha256")}

    def methods(self) -> list[str]:
        """Return the names of the methods that are here already."""
        return [*self._so_far("methods")]

    def objectives(self) -> list[str]:
        """Return the names of the objectives that are here already."""
        return [*dict.fromkeys(cell["objectives"] for cell in self._so_far("plan"))]

    def save(self, record: Record) -> None:
        """Keep a run's files, and then its record."""
        run, plain = Run.of(record), {key: record[key] for key in record if key != "files"}
        for kind in KINDS * ("files" in record):
            if content := record["files"].get(kind):
                (self.path / kind).mkdir(exist_ok=True)
                write_atomically(run.file_in(self.path, kind), content)
            else:
                run.file_in(self.path, kind).unlink(missing_ok=True)  # an earlier attempt's
        text = json.dumps(plain, separators=(",", ":"))
        write_atomically(run.file_in(self.path, "runs"), text + "\n")

    def finished_records(self) -> dict[Run, Record]:
        """Return the records in runs/ that have a result."""
        return {
            run: each for run, each in self._records(self.manifest()).items() if "result" in each
        }

    def save_tables(self, has_new_columns: bool = False) -> None:
        """Bring results.csv, fronts.csv and history.csv up to date. They never lose a run."""
        manifest = self.manifest()
        listed, records = self._listed(manifest), self._records(manifest)
        finished = {run: record for run, record in records.items() if "result" in record}
        news = {run for run, each in finished.items() if _is_news(each, listed.get(run))}
        if listed and not (news or has_new_columns):
            return
        for run in finished.keys() - news:  # whatever a user has added to results.csv stays
            finished[run]["result"] = listed[run]["result"] | finished[run]["result"]
        study = Study.from_records(manifest, records | listed | finished, self.path)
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
        return Study.from_records(manifest, records, self.path)

    def _so_far(self, part: str) -> Any:
        """Return a part of the manifest, which is empty in a new folder."""
        return self.manifest()[part] if (self.path / _MANIFEST).exists() else {}

    def _records(self, manifest: Manifest) -> dict[Run, Record]:
        return {run: self._record(run) for run in planned_runs(manifest)}

    def _listed(self, manifest: Manifest) -> dict[Run, Record]:
        return records_in_tables(self.path, [*manifest["datasets"], *manifest["methods"]])

    def _record(self, run: Run) -> Record:
        try:
            record = json.loads(run.file_in(self.path, "runs").read_bytes())
            if Run.of(record) == run:
                return record
        except FileNotFoundError:
            return {}
        except ValueError, LookupError, TypeError:
            pass
        return run.failure(ValueError("Its file is damaged."))


def _is_news(record: Record, listed: Record | None) -> bool:
    """Tell whether the tables lack a run or a part of it, or hold an earlier run in its place."""
    if listed is None or record.keys() - listed.keys():
        return True
    return not math.isclose(record["result"]["seconds"], listed["result"].get("seconds", -1))


def _check_parts(manifest: Manifest) -> None:
    """Raise LookupError or TypeError if something is absent that readers rely on."""
    for run in planned_runs(manifest):
        _ = manifest["datasets"][run.dataset]["table_sha256"], manifest["methods"][run.method]
    _ = manifest["versions"][0]
