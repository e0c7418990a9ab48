"""An estimate of accuracy on new rows, from a fit that never saw them."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from fuzzy_gbml.classifier import FuzzyGBMLClassifier
from fuzzy_gbml.readers.options import counted

_Z = 1.96  # for a 95% interval


class HeldOut(NamedTuple):
    """How a model did on rows that were kept from it."""

    n_rows: int
    accuracy: float
    interval: tuple[float, float]
    balanced_accuracy: float
    majority_accuracy: float

    def __str__(self) -> str:
        low, high = self.interval
        return (
            f"Held-out accuracy: {self.accuracy:.1%} on {counted(self.n_rows, 'row')} "
            f"kept out of a trial fit (95% interval {low:.0%} to {high:.0%}).\n"
            f"Balanced over the classes: {self.balanced_accuracy:.1%}. "
            f"Always naming the commonest class: {self.majority_accuracy:.1%}."
        )


def held_out_rows(y: pd.Series, share: float, seed: int) -> np.ndarray:
    """Return a mask of about `share` of each class, which leaves every class a row to train on."""
    shuffled = y.reset_index(drop=True).sample(frac=1, random_state=np.random.default_rng(seed))
    classes = shuffled.groupby(shuffled)
    sizes = classes.transform("size")
    is_held = classes.cumcount() < np.minimum(np.floor(sizes * share + 0.5), sizes - 1)
    return is_held.sort_index().to_numpy()


def try_on(
    model: FuzzyGBMLClassifier, X: pd.DataFrame, y: pd.Series, is_held: np.ndarray
) -> HeldOut:
    """Fit a copy of the model on the other rows, and score it on the held ones."""
    trial = clone(model).fit(X[~is_held], y[~is_held])
    truth = y[is_held]
    is_right = truth == trial.predict(X[is_held])
    accuracy = float(is_right.mean())
    return HeldOut(
        len(truth),
        accuracy,
        _wilson_interval(accuracy, len(truth)),
        float(is_right.groupby(truth).mean().mean()),
        float((truth == y[~is_held].mode()[0]).mean()),
    )


def _wilson_interval(share: float, n: int) -> tuple[float, float]:
    centre = share + _Z**2 / (2 * n)
    reach = _Z * math.sqrt(share * (1 - share) / n + (_Z / (2 * n)) ** 2)
    scale = 1 + _Z**2 / n
    return max((centre - reach) / scale, 0.0), min((centre + reach) / scale, 1.0)
