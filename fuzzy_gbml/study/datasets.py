"""A study's data sets, their fingerprints and how they are split."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fuzzy_gbml.data.categories import category_text
from fuzzy_gbml.data.splitting import Splitter
from fuzzy_gbml.data.validation import TrainingData, training_data, typed_frame
from fuzzy_gbml.readers import TrainingTable

Reader = Callable[[Any], tuple[Any, Any] | TrainingTable]


@dataclass(frozen=True, eq=False)
class Dataset:
    """A labelled table, its splitter, and what a study folder records of its contents."""

    X: pd.DataFrame
    y: np.ndarray
    splitter: Splitter
    facts: dict[str, Any]

    @property
    def description(self) -> dict[str, Any]:
        """All that the folder records."""
        split = self.splitter
        return self.facts | {"split": split.description, "split_sha256": split.fingerprint}

    def with_plain_folds(self) -> "Dataset":
        """Return this with no regard to subjects, copies and time."""
        return replace(self, splitter=Splitter.plain(self.splitter.labels))


def load_datasets(
    sources: Any, read: Reader, groups: str | None, time: str | None
) -> dict[str, Dataset]:
    """Read and check files, or a mapping from names to files or to pairs (X, y)."""
    if isinstance(sources, str | os.PathLike):
        sources = [sources]
    named = sources if isinstance(sources, Mapping) else _by_stem(sources)
    if not named:
        raise ValueError("A study needs at least one data set.")
    return {str(name): _load(str(name), each, read, groups, time) for name, each in named.items()}


def _by_stem(files: Iterable[Any]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for file in files:
        if not isinstance(file, str | os.PathLike):
            raise ValueError("datasets must be files, or a mapping such as {'name': (X, y)}.")
        path = Path(file)
        stem = Path(path.name.removesuffix(".gz")).stem
        if (other := named.setdefault(stem, path)).resolve() != path.resolve():
            raise ValueError(f"{other} and {path} would both be named {stem!r}. Rename one.")
    return named


def _load(name: str, source: Any, read: Reader, groups: str | None, time: str | None) -> Dataset:
    is_file = isinstance(source, str | os.PathLike)
    if not is_file and not (isinstance(source, tuple | list) and len(source) == 2):
        raise ValueError(f"Data set {name!r} must be a file or a pair (X, y).")
    table = read(source) if is_file else source
    try:
        if not isinstance(table, TrainingTable):
            table = _set_aside(table[0], table[1], groups, time)
        data = training_data(table.X, table.y)
    except ValueError as error:
        raise ValueError(f"Data set {name!r}: {error}") from None
    facts = {
        "file": Path(source).name if is_file else None,
        "file_sha256": _file_hash(source) if is_file else None,
        "table_sha256": _table_hash(data, data.values),
        "rounded_sha256": _table_hash(data, _rounded(data.values)),
        "rows": len(data.labels),
        "features": len(data.columns.names),
        "classes": len(data.classes),
        "smallest_class": int(np.bincount(data.labels).min()),
    }
    classes = data.classes
    if classes.dtype.kind == "f" and (classes % 1).any():  # scikit-learn takes no such labels
        classes = np.array([*map(category_text, classes.tolist())], object)
    splitter = Splitter.of(data, table.groups, table.times)
    return Dataset(typed_frame(table.X, data), classes[data.labels], splitter, facts)


def _set_aside(X: Any, y: Any, groups: str | None, time: str | None) -> TrainingTable:
    """Take the columns of subjects and times out of a user's own table."""
    names = [name for name in (groups, time) if name is not None]
    if lacking := [name for name in names if name not in getattr(X, "columns", ())]:
        raise ValueError(f"There is no column {lacking[0]!r}.")
    subjects, times = (None if name is None else X[name] for name in (groups, time))
    if times is not None and (times.dtype.kind not in "iufmM" or times.hasnans):
        raise ValueError(f"Column {time!r} must hold a number or a datetime in every row.")
    return TrainingTable(X.drop(columns=names) if names else X, y, [], subjects, times)


def _file_hash(path: Any) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _rounded(values: np.ndarray) -> np.ndarray:
    """Drop the last digits of fractions, which releases of pandas parse differently."""
    mantissas, exponents = np.frexp(values)
    is_exact = (values % 1 == 0) & (exponents < 53)
    return np.where(
        is_exact, values, np.ldexp(mantissas.astype(np.float32).astype(float), exponents)
    )


def _table_hash(data: TrainingData, values: np.ndarray) -> str:
    """Hash what the methods see. Folders store the result, so this must never change."""
    texts = [
        list(map(category_text, group or ()))
        for group in (data.columns.names, data.classes.tolist(), *data.columns.categories)
    ]
    digest = hashlib.sha256(json.dumps(texts).encode())
    # NaN has many bit patterns, and infinity is in no table.
    digest.update(np.where(np.isnan(values), np.inf, values).astype("<f8").tobytes())
    digest.update(data.labels.astype("<i8").tobytes())
    return digest.hexdigest()
