"""An estimate of accuracy on new rows, from a fit that never saw them."""

import math
import warnings
from typing import NamedTuple

import numpy as np

from fuzzy_gbml.classifier import FuzzyGBMLClassifier
from fuzzy_gbml.data.splitting import Split, Splitter
from fuzzy_gbml.escaping import for_terminal
from fuzzy_gbml.readers import TrainingTable
from fuzzy_gbml.utils.wording import DataWarning, counted

_Z = 1.96  # for a 95% interval


class HeldOut(NamedTuple):
    """How a model did on rows that were kept from it."""

    n_rows: int
    accuracy: float
    interval: tuple[float, float]
    balanced_accuracy: float
    majority_accuracy: float
    split: str

    def __str__(self) -> str:
        low, high = self.interval
        return (
            f"Held-out accuracy: {self.accuracy:.1%} on {counted(self.n_rows, 'row')} "
            f"kept out of a trial fit (95% interval {low:.0%} to {high:.0%}).\n"
            f"Balanced over the classes: {self.balanced_accuracy:.1%}. "
            f"Always naming the commonest class: {self.majority_accuracy:.1%}.\n"
            f"Split: {for_terminal(self.split)}."
        )


def try_on(
    model: FuzzyGBMLClassifier, table: TrainingTable, splitter: Splitter, split: Split
) -> HeldOut:
    """Fit the model on a split's training rows, and score it on the test rows."""
    train, test = split.masks()
    X, y, truth = table.X, table.y, table.y[test]
    weights = None if table.weights is None else table.weights[train]
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # new to the trial only
        is_right = truth == model.fit(X[train], y[train], weights).predict(X[test])
    accuracy = float(is_right.mean())
    return HeldOut(
        len(truth),
        accuracy,
        # A subject's rows, and a row's copies, are one piece of evidence.
        _wilson_interval(accuracy, len(np.unique(splitter.units[test]))),
        float(is_right.groupby(truth).mean().mean()),
        float((truth == y[train].mode()[0]).mean()),
        splitter.description,
    )


def _wilson_interval(share: float, n: int) -> tuple[float, float]:
    centre = share + _Z**2 / (2 * n)
    reach = _Z * math.sqrt(share * (1 - share) / n + (_Z / (2 * n)) ** 2)
    scale = 1 + _Z**2 / n
    return max((centre - reach) / scale, 0.0), min((centre + reach) / scale, 1.0)
