"""A study's data sets, their fingerprints and how they are split."""

import hashlib
import inspect
import json
import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fuzzy_gbml.data.categories import category_text
from fuzzy_gbml.data.splitting import Split, Splitter
from fuzzy_gbml.data.validation import TrainingData, training_data, typed_frame
from fuzzy_gbml.readers import NewRows, TrainingTable, read_new_rows
from fuzzy_gbml.readers.source import naming
from fuzzy_gbml.study.given_splits import by_dataset, file_pairs, splits_from
from fuzzy_gbml.utils.wording import counted

# From a path to (X, y) or a table. One that takes `like` gets a pair's later files with it.
Reader = Callable[..., Any]


@dataclass(frozen=True, eq=False)
class Dataset:
    """A labelled table, its splitter, and what a study folder records of its contents."""

    X: pd.DataFrame
    y: np.ndarray
    splitter: Splitter
    facts: dict[str, Any]
    given: list[Split] | None = None  # splits that take the splitter's place

    @property
    def description(self) -> dict[str, Any]:
        """All that the folder records."""
        if self.given is None:
            split = self.splitter
            return self.facts | {"split": split.description, "split_sha256": split.fingerprint}
        digest, sizes = hashlib.sha256(), np.zeros(2)
        for masks in (np.array(split.masks()) for split in self.given):
            digest.update(np.packbits(masks).tobytes())
            sizes += masks.sum(axis=1)
        return self.facts | {
            "split": counted(len(self.given), "given split"),
            "split_sha256": digest.hexdigest(),
            "folds": len(self.given),
            "test_share": float(sizes[1] / sizes.sum()),
        }

    def with_plain_folds(self) -> Dataset:
        """Return this with no regard to subjects, copies and time."""
        return replace(self, splitter=Splitter.plain(self.splitter.labels))

    def with_splits(self, folds: Any, seed: int) -> Dataset:
        """Return this with the splits of a scikit-learn splitter, or of index pairs."""
        if self.given is not None:
            raise ValueError("Its files are split already, so folds would be ignored.")
        return replace(self, given=splits_from(folds, self.X, self.y, self.splitter.units, seed))

    def splits(self, n_folds: int, repeats: int, seed: int) -> list[list[Split]]:
        """Return each repeat's splits. Given ones are the same in all."""
        return [self.given] * repeats if self.given else self.splitter.folds(n_folds, repeats, seed)


def load_datasets(
    sources: Any, read: Reader, groups: str | None, time: str | None
) -> dict[str, Dataset]:
    """Read and check files, or a mapping from names to files, pairs of files or pairs (X, y)."""
    if isinstance(sources, str | os.PathLike):
        sources = [sources]
    named = sources if isinstance(sources, Mapping) else by_dataset(sources)
    if not named:
        raise ValueError("A study needs at least one data set.")
    return {str(name): _load(str(name), each, read, groups, time) for name, each in named.items()}


def about(name: str) -> AbstractContextManager[None]:
    """Put a data set's name before the message of a ValueError."""
    return naming(f"Data set {name!r}")


def _load(name: str, source: Any, read: Reader, groups: str | None, time: str | None) -> Dataset:
    is_file, pairs, given = isinstance(source, str | os.PathLike), file_pairs(source), None
    if not (is_file or pairs or (isinstance(source, tuple | list) and len(source) == 2)):
        raise ValueError(f"Data set {name!r} must be a file, pairs of files, or a pair (X, y).")
    table = read(pairs[0][0]) if pairs else read(source) if is_file else source
    with about(name):
        if pairs and not (groups is None and time is None):
            raise ValueError("Its files are split already, so the groups or time would be ignored.")
        if not isinstance(table, TrainingTable):
            table = _set_aside(table[0], table[1], groups, time)
        if pairs:
            table, given = _stacked(table, [path for pair in pairs for path in pair][1:], read)
        data = training_data(table.X, table.y)
    facts = {
        "file": Path(source).name if is_file else None,
        "file_sha256": _file_hash(source) if is_file else None,
        "table_sha256": _table_hash(data, data.values),
        "rounded_sha256": _table_hash(data, _rounded(data.values)),
        "rows": int(np.sum(given[0].masks())) if given else len(data.labels),
        "features": len(data.columns.names),
        "classes": len(data.classes),
        "smallest_class": int(np.bincount(data.labels).min()) // len(pairs or [source]),
    }
    classes = data.classes
    if classes.dtype.kind == "f" and (classes % 1).any():  # scikit-learn takes no such labels
        classes = np.array([*map(category_text, classes.tolist())], object)
    splitter = (
        Splitter.plain(data.labels) if given else Splitter.of(data, table.groups, table.times)
    )
    return Dataset(typed_frame(table.X, data), classes[data.labels], splitter, facts, given)


def _stacked(
    first: TrainingTable, others: list[Path], read: Reader
) -> tuple[TrainingTable, list[Split]]:
    """Return the rows of all files, training and test in turn, and a split for each pair."""
    data = training_data(first.X, first.y)
    like = {"like": data} if "like" in inspect.signature(read).parameters else {}
    tables: list[Any] = [first, *(read(path, **like) for path in others)]
    parts = [(each.X, each.y) if hasattr(each, "X") else each for each in tables]
    frames = [pd.DataFrame(X) for X, _ in parts]
    if any([*frame] != [*frames[0]] for frame in frames):
        raise ValueError("Its files have different columns.")
    X = pd.concat(frames, ignore_index=True)
    for position in np.flatnonzero(data.columns.is_categorical):
        column, kind = X.iloc[:, position], frames[0].dtypes.iloc[position]
        X.isetitem(position, column.astype(kind if getattr(kind, "ordered", False) else "category"))
    y = pd.concat([pd.Series(np.asarray(y)) for _, y in parts], ignore_index=True)
    files = np.repeat(np.arange(len(frames)), [*map(len, frames)])
    splits = [Split.of(files == i, files == i + 1) for i in range(0, len(frames), 2)]
    return TrainingTable(X, y, []), splits


def read_like(path: Any, like: TrainingData, target: Any = None, **form: Any) -> NewRows:
    """Read a labelled file with the columns, types and spellings of a training table."""
    everything = range(len(like.columns.names))
    return read_new_rows(
        path,
        like.columns,
        everything,
        classes=like.classes,
        target=target,
        needs_labels=True,
        **form,
    )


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
