"""Splits that a user gives: a scikit-learn splitter, index pairs, or training and test files."""

import copy
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from fuzzy_gbml.data.splitting import Split

Pair = tuple[Path, Path]
# KEEL's iris-10-1tra and iris-5dobscv-1tra, and such as iris_train.
_KEEL = re.compile(r"(?P<name>.+)-(?P<scheme>\d+[a-z]*)-(?P<fold>\d+)(?P<side>tra|tst)")
_SIDED = re.compile(r"(?:(?P<name>.+)[-_. ])?(?P<side>train|training|test|testing|tra|tst)", re.I)


def stem_of(path: str | Path) -> str:
    """Return a file's name without its extension, and without .gz."""
    return Path(Path(path).name.removesuffix(".gz")).stem


def by_dataset(files: Iterable[Any]) -> dict[str, Path | list[Pair]]:
    """Name each file's data set. Training and test files that belong together make one."""
    stems: dict[str, Path] = {}
    for file in files:
        if not isinstance(file, str | os.PathLike):
            raise ValueError("datasets must be files, or a mapping such as {'name': (X, y)}.")
        path = Path(file)
        stem = stem_of(path)
        if (other := stems.setdefault(stem, path)).resolve() != path.resolve():
            raise ValueError(f"{other} and {path} would both be named {stem!r}. Rename one.")
    families: dict[tuple[str, str | None], dict[tuple[int, bool], str]] = defaultdict(dict)
    for stem, path in stems.items():
        match = _KEEL.fullmatch(stem) or _SIDED.fullmatch(stem)
        part = match.groupdict() if match else {"name": stem}
        name, side = part["name"] or path.resolve().parent.name, part.get("side", "").lower()
        place = int(part.get("fold", 0)), side.startswith(("te", "ts"))
        family = families[name, part.get("scheme", "") if match else None]
        if family.setdefault(place, stem) != stem:
            raise ValueError(f"{stems[family[place]]} and {path} have the same role. Rename one.")
    found: dict[str, Path | list[Pair]] = {}
    for (name, _), family in families.items():
        if len({is_test for _, is_test in family}) == 1:
            own: dict[str, Any] = {stem: stems[stem] for stem in family.values()}
        else:
            own = {name: _pairs({place: stems[stem] for place, stem in family.items()})}
        if twice := own.keys() & found.keys():
            raise ValueError(f"Two data sets would be named {min(twice)!r}. Rename one.")
        found |= own
    return found


def _pairs(files: dict[tuple[int, bool], Path]) -> list[Pair]:
    for (fold, is_test), path in files.items():
        if (fold, not is_test) not in files:
            raise ValueError(f"{path} lacks its {'training' if is_test else 'test'} file.")
    return [(files[k, False], files[k, True]) for k in sorted({fold for fold, _ in files})]


def file_pairs(source: Any) -> list[Pair] | None:
    """Return the training and test files that a data set's source lists, if it lists any."""

    def is_pair(item: Any) -> bool:
        is_two = isinstance(item, tuple | list) and len(item) == 2
        return is_two and all(isinstance(each, str | os.PathLike) for each in item)

    pairs = [source] if is_pair(source) else source
    if isinstance(pairs, tuple | list) and pairs and all(map(is_pair, pairs)):
        return [(Path(training), Path(test)) for training, test in pairs]
    return None


def takes_groups(splitter: Any) -> bool:
    """Tell whether a splitter reads the groups. scikit-learn's others warn of them."""
    routing = getattr(splitter, "get_metadata_routing", None)
    return hasattr(splitter, "split") and (
        not routing or bool(routing().consumes("split", ["groups"]))
    )


def splits_from(folds: Any, X: Any, y: np.ndarray, units: np.ndarray, seed: int) -> list[Split]:
    """Return the splits of a splitter, or of pairs of training and test rows."""
    if hasattr(folds, "split"):
        splitter = copy.deepcopy(folds)
        if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True):
            splitter.random_state = seed
        folds = splitter.split(X, y, units if takes_groups(splitter) else None)
    splits = [_checked(pair, len(y), number) for number, pair in enumerate(folds)]
    if not splits:
        raise ValueError("folds gives no split.")
    return splits


def _checked(pair: Any, n_rows: int, number: int) -> Split:
    try:
        training, test = (
            np.bincount(np.arange(n_rows)[np.asarray(rows)], None, n_rows) for rows in pair
        )
    except IndexError, TypeError, ValueError:
        raise ValueError(
            f"Split {number} must be a pair of arrays with positions among {n_rows:,} rows."
        ) from None
    if (training + test > 1).any():
        row = (training + test).argmax()
        raise ValueError(f"Split {number} has row {row} twice, or on both sides.")
    if not (training.any() and test.any()):
        raise ValueError(f"Split {number} has no training rows, or no test rows.")
    return Split.of(training > 0, test > 0)
