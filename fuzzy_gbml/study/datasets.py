"""A study's data sets, their fingerprints and their folds."""

import hashlib
import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold

from fuzzy_gbml.columns import as_table, category_text
from fuzzy_gbml.validation import TrainingData, training_data

Reader = Callable[[Any], tuple[Any, Any]]


@dataclass(frozen=True, eq=False)
class Dataset:
    """A labelled table, and what a study folder records of it."""

    X: pd.DataFrame
    y: np.ndarray
    description: dict[str, Any]


def load_datasets(sources: Any, read: Reader, folds: int) -> dict[str, Dataset]:
    """Read and check files, or a mapping from names to files or to pairs (X, y)."""
    if isinstance(sources, str | os.PathLike):
        sources = [sources]
    named = sources if isinstance(sources, Mapping) else _by_stem(sources)
    if not named:
        raise ValueError("A study needs at least one data set.")
    return {str(name): _load(str(name), source, read, folds) for name, source in named.items()}


def fold_numbers(y: np.ndarray, folds: int, shuffle: np.random.RandomState | None) -> np.ndarray:
    """Return the stratified fold in which each row is tested. A class may be too small for some."""
    labels = pd.factorize(y)[0]
    # Where no class can reach every fold, there is nothing to stratify.
    kind = StratifiedKFold if np.bincount(labels).max() >= folds else KFold
    splitter = kind(folds, shuffle=shuffle is not None, random_state=shuffle)
    numbers = np.empty(len(labels), np.int32)
    with warnings.catch_warnings():  # the report names the data sets that have such classes
        warnings.filterwarnings("ignore", "The least populated class")
        for fold, (_, test) in enumerate(splitter.split(labels, labels)):
            numbers[test] = fold
    return numbers


def repeated_folds(y: np.ndarray, folds: int, repeats: int, seed: int) -> list[np.ndarray]:
    """Return each repeat's `fold_numbers`. More repeats leave the earlier ones as they are."""
    shuffle = np.random.RandomState(seed)
    return [fold_numbers(y, folds, shuffle) for _ in range(repeats)]


def _by_stem(files: Iterable[Any]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for file in files:
        if not isinstance(file, str | os.PathLike):
            raise ValueError("datasets must be files, or a mapping such as {'name': (X, y)}.")
        path = Path(file)
        if (other := named.setdefault(path.stem, path)).resolve() != path.resolve():
            raise ValueError(f"{other} and {path} would both be named {path.stem!r}. Rename one.")
    return named


def _load(name: str, source: Any, read: Reader, folds: int) -> Dataset:
    is_file = isinstance(source, str | os.PathLike)
    if not is_file and not (isinstance(source, tuple | list) and len(source) == 2):
        raise ValueError(f"Data set {name!r} must be a file or a pair (X, y).")
    X, y = read(source) if is_file else source
    try:
        data = training_data(X, y)
    except ValueError as error:
        raise ValueError(f"Data set {name!r}: {error}") from None
    if len(data.labels) < folds:
        raise ValueError(
            f"Data set {name!r} has {len(data.labels)} rows, too few for {folds} folds."
        )
    description = {
        "file": Path(source).name if is_file else None,
        "file_sha256": _file_hash(source) if is_file else None,
        "table_sha256": _table_hash(data),
        "rows": len(data.labels),
        "features": len(data.columns.names),
        "classes": len(data.classes),
        "smallest_class": int(np.bincount(data.labels).min()),
    }
    return Dataset(_typed_frame(X, data), data.classes[data.labels], description)


def _typed_frame(X: Any, data: TrainingData) -> pd.DataFrame:
    """Return X with each column's kind in its dtype, so that no fold sees it as another kind."""
    frame = pd.DataFrame(as_table(X)).set_axis(data.columns.names, axis="columns")
    for column in np.flatnonzero(frame.dtypes == np.dtype(object)):
        if data.columns.is_categorical[column]:
            frame.isetitem(column, frame.iloc[:, column].astype("category"))
        else:
            frame.isetitem(column, data.values[:, column])
    return frame


def _file_hash(path: Any) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _table_hash(data: TrainingData) -> str:
    """Hash what the methods see. Folders store the result, so this must never change."""
    texts = [
        list(map(category_text, group or ()))
        for group in (data.columns.names, data.classes.tolist(), *data.columns.categories)
    ]
    digest = hashlib.sha256(json.dumps(texts).encode())
    # NaN has many bit patterns, and infinity is in no table.
    digest.update(np.where(np.isnan(data.values), np.inf, data.values).astype("<f8").tobytes())
    digest.update(data.labels.astype("<i8").tobytes())
    return digest.hexdigest()
