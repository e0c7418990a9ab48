"""Telling copied rows from rows that repeat naturally."""

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from fuzzy_gbml.data.validation import TrainingData

# A row is unlikely to repeat if, with independent columns, it expects fewer twins than this.
_UNLIKELY = 0.05
# Columns are not independent, so chance is given this much more than its due.
_BENEFIT_OF_DOUBT, _SIGNIFICANT = 10, 1e-3
_MOST_DISAGREEING = 0.2
_FEWEST_PATTERNS = 20
_JUDGED_PATTERNS, _JUDGED_ROWS = 50, 50_000


def copied_rows(data: TrainingData) -> np.ndarray | None:
    """Return, per row, the first row that it copies (or itself), or None if there are no copies.

    Equal rows repeat naturally where the columns have few values between them, where their labels
    often differ, or where other rows are nearly equal to them. A single pair is put down to chance.
    """
    patterns = _patterns(data.values)
    counts = np.bincount(patterns)
    if counts.max() == 1 or len(counts) < _FEWEST_PATTERNS:
        return None
    firsts = np.unique(patterns, return_index=True)[1]
    distinct = np.nan_to_num(data.values[firsts], nan=np.inf)
    twins = len(distinct) * _chances(distinct, data.columns.is_categorical)
    is_unlikely = twins < _UNLIKELY
    is_suspect = is_unlikely & (counts > 1)
    by_chance = _BENEFIT_OF_DOUBT * twins[is_unlikely].sum() / 2
    n_twins = (counts[is_suspect] - 1).sum()
    if n_twins < 2 or pdtrc(n_twins - 1, by_chance) > _SIGNIFICANT:
        return None
    disagrees = np.bincount(patterns, data.labels != data.labels[firsts][patterns]) > 0
    if disagrees[is_suspect].mean() > _MOST_DISAGREEING or _are_in_crowds(distinct, is_suspect):
        return None
    return np.where(is_suspect[patterns], firsts[patterns], np.arange(len(patterns)))


def _patterns(values: np.ndarray) -> np.ndarray:
    """Number the distinct rows. Most tables need only a few columns to tell all rows apart."""
    patterns, tied = np.zeros(len(values), np.int64), np.arange(len(values))
    for column in values.T:
        codes = pd.factorize(column[tied], use_na_sentinel=False)[0]
        parts = pd.factorize(patterns[tied] * len(values) + codes)[0]
        patterns[tied] = tied[np.unique(parts, return_index=True)[1]][parts]
        if not len(tied := tied[np.bincount(parts)[parts] > 1]):
            break
    return pd.factorize(patterns)[0]


def _chances(distinct: np.ndarray, is_categorical: np.ndarray) -> np.ndarray:
    """Return each row's chance that another agrees with it throughout, column by column."""
    chances, n = np.ones(len(distinct)), len(distinct)
    for column, has_codes in zip(distinct.T, is_categorical, strict=True):
        values, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
        # A value that is in no other row is as likely as its precision allows.
        least, gaps = 0.5 / n, np.diff(values[np.isfinite(values)] / 2)
        if len(gaps) and not has_codes:
            least = min(least, gaps.min() / (np.median(gaps) * n))
        chances *= np.maximum((counts[codes] - 1) / (n - 1), least)
    return chances


def _are_in_crowds(distinct: np.ndarray, is_suspect: np.ndarray) -> bool:
    """Tell whether most suspects differ from some other row in a column or two only."""
    # Dependent columns, such as one-hot ones, make repeats likelier than `_chances` says.
    reach = min(2, distinct.shape[1] // 4)
    suspects = np.flatnonzero(is_suspect)
    others = distinct[:_JUDGED_ROWS]
    judged = distinct[suspects[:: len(suspects) // _JUDGED_PATTERNS + 1]]
    differences = (np.count_nonzero(others != row, axis=1) for row in judged)
    return bool(np.mean([((n > 0) & (n <= reach)).any() for n in differences]) > 0.5)
