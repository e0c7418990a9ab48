"""Which rows are tested and which are trained on, so that no test row is known in advance."""

import hashlib
import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import KFold, StratifiedKFold

from fuzzy_gbml.data.copies import copied_rows
from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.utils.wording import counted, option

PLAIN = "stratified by class"
_UNUSED = -1


class Split(NamedTuple):
    """A split of the rows, in a form that lets a cross-validation's folds share one array."""

    parts: np.ndarray  # (rows,)
    tested: int  # the part to test on; `_UNUSED` rows are on neither side

    @classmethod
    def of(cls, train: np.ndarray, test: np.ndarray) -> Split:
        """Return the split with these masks."""
        return cls(np.select([train, test], [0, 1], _UNUSED).astype(np.int8), 1)

    def masks(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the masks of the training rows and of the test rows."""
        test = self.parts == self.tested
        return ~test & (self.parts != _UNUSED), test


@dataclass(frozen=True, eq=False)
class Splitter:
    """Splits a table's rows. With neither `units` nor `times`, it is plainly stratified.

    Attributes
    ----------
    labels : ndarray of shape (n_rows,)
    units : ndarray of shape (n_rows,)
        Rows with one number stay on one side.
    times : ndarray of shape (n_rows,) or None
        Test rows are later than all training rows.
    description : str
    """

    labels: np.ndarray
    units: np.ndarray
    times: np.ndarray | None = None
    description: str = PLAIN

    @classmethod
    def plain(cls, labels: np.ndarray) -> Splitter:
        """Return the splitter that takes every row to be independent."""
        return cls(labels, np.arange(len(labels)))

    @classmethod
    def of(
        cls, data: TrainingData, groups: pd.Series | None = None, times: pd.Series | None = None
    ) -> Splitter:
        """Return the splitter that respects a table's subjects, times and copied rows."""
        rows, links, parts = np.arange(len(data.labels)), [], []
        if times is not None:
            parts.append(f"by {times.name!r}, testing on later rows")
        if groups is not None:
            codes, subjects = groups.factorize()
            links.append(np.where(codes < 0, rows, len(rows) + codes))
            parts.append(f"with each of {len(subjects):,} values of {groups.name!r} on one side")
        if (originals := copied_rows(data)) is not None:
            links.append(originals)
            copies = counted(int((originals != rows).sum()), "copied row")
            parts.append(f"with {copies} on the side of the original")
        units = _linked(links) if links else rows
        order = None if times is None else times.factorize(sort=True)[0]
        return cls(data.labels, units, order, ", ".join([PLAIN] * (times is None) + parts))

    @property
    def fingerprint(self) -> str | None:
        """A hash of what decides the splits beside the labels; None if nothing does."""
        if self.description == PLAIN:
            return None
        parts = [self.units] if self.times is None else [self.units, self.times]
        return hashlib.sha256(np.array(parts, "<i8").tobytes()).hexdigest()

    def holdout(self, share: float, seed: int) -> Split:
        """Hold out about `share` of the rows. Unless time decides, each class keeps some."""
        if self.times is not None:
            first = np.sort(np.append(self.times, np.inf))[round((1 - share) * len(self.times))]
            return self._around(max(first, 1), np.inf)
        shuffled = pd.Series(self._unit_labels()).sample(
            frac=1, random_state=np.random.default_rng(seed)
        )
        classes = shuffled.groupby(shuffled)
        sizes = classes.transform("size")
        is_held = classes.cumcount() < np.minimum(np.floor(sizes * share + 0.5), sizes - 1)
        return Split(is_held.sort_index().to_numpy(np.int8)[self.units], 1)

    def folds(self, n_folds: int, repeats: int = 1, seed: int = 0) -> list[list[Split]]:
        """Return each repeat's folds. More repeats leave the earlier ones as they are."""
        if self.times is not None:
            return [self._forward_folds(self.times, n_folds, repeats)]
        labels, shuffle = self._unit_labels(), np.random.RandomState(seed)
        if len(labels) < n_folds:
            what = "rows" if len(labels) == len(self.units) else "subjects or distinct rows"
            raise ValueError(f"{len(labels)} {what}, too few for {n_folds} folds.")
        numbers = (fold_numbers(labels, n_folds, shuffle)[self.units] for _ in range(repeats))
        return [[Split(each, k) for k in range(n_folds)] for each in numbers]

    def _forward_folds(self, times: np.ndarray, n_folds: int, repeats: int) -> list[Split]:
        """Cut the rows into one more period than there are folds, and test on all but the first."""
        if repeats > 1:
            raise ValueError(
                f"Folds in the order of time cannot vary, so drop {option('repeats')}."
            )
        if (n_times := times.max() + 1) <= n_folds:
            raise ValueError(
                f"{counted(n_times, 'different time')} are too few for {n_folds} folds."
            )
        steps = np.arange(1, n_folds + 1)
        even = np.sort(times)[steps * len(times) // (n_folds + 1)]
        # Every period needs a time of its own, however many rows share one.
        starts = np.maximum.accumulate(even - steps).clip(0, n_times - n_folds - 1) + steps
        splits = list(map(self._around, starts, [*starts[1:], np.inf], strict=True))
        if not all(split.masks()[1].any() for split in splits):
            raise ValueError(
                "In some period, all rows are of subjects or copies that came earlier."
            )
        return splits

    def _around(self, start: float, stop: float) -> Split:
        """Train on the rows before `start`. Test on those up to `stop` whose unit is new."""
        times = np.asarray(self.times)
        train = times < start
        test = (times < stop) & ~np.isin(self.units, self.units[train])
        return Split.of(train, test)

    def _unit_labels(self) -> np.ndarray:
        """Return each unit's commonest class."""
        if self.units.max() + 1 == len(self.units):
            return self.labels
        pairs = pd.DataFrame({"unit": self.units, "label": self.labels})
        counts = pairs.groupby(["unit", "label"]).size().sort_values(kind="stable").reset_index()
        return counts.groupby("unit")["label"].last().to_numpy()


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


def _linked(links: list[np.ndarray]) -> np.ndarray:
    """Number the sets of rows that are linked, where each array gives every row a node."""
    n_rows, ends = len(links[0]), np.concatenate(links)
    starts = np.tile(np.arange(n_rows), len(links))
    graph = coo_array((np.ones(len(ends)), (starts, ends)), shape=(2 * n_rows, 2 * n_rows))
    return pd.factorize(connected_components(graph, directed=False)[1][:n_rows])[0]
