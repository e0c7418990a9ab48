"""Rank the features of a table."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fuzzy_gbml.choices import checked_criteria
from fuzzy_gbml.data.validation import training_data
from fuzzy_gbml.ranking.entropies import Entropies
from fuzzy_gbml.ranking.greedy import Ranking, greedy_ranks, pick_greedily


def rank_features(
    X: Any, y: Any, criterion: str = "jmi", *, n_bins: int = 10, categorical_features: Any = None
) -> Ranking:
    """Order the columns of X by one information criterion.

    Parameters
    ----------
    X : DataFrame or array-like of shape (n_rows, n_columns)
        Each category is a bin of its own, and so are a column's missing values.
    y : array-like of shape (n_rows,)
        Class labels.
    criterion : {"mim", "cmim", "jmi", "disr", "icap", "condred", "cife"}, default="jmi"
    n_bins : int, default=10
        Equal-width bins per numeric column.
    categorical_features : names, positions or boolean mask, default=None
        Columns to treat as categorical, beside the text, category and boolean ones.

    Returns
    -------
    Ranking
        `order` holds the column positions, best first, and `scores` the value at each pick.

    Examples
    --------
    >>> rank_features([[0, 1], [1, 1], [0, 2], [1, 2]], ["a", "a", "b", "b"]).order.tolist()
    [1, 0]
    """
    (criterion,) = checked_criteria([criterion])
    return pick_greedily(table_entropies(X, y, n_bins, categorical_features), criterion)


def average_ranks(
    X: Any,
    y: Any,
    criteria: str | Iterable[str] | None = None,
    *,
    n_bins: int = 10,
    categorical_features: Any = None,
) -> np.ndarray:
    """Return each column's mean rank over several criteria, 1 being best.

    Parameters
    ----------
    X, y, n_bins, categorical_features
        As for `rank_features`.
    criteria : str or list of str, default=None
        None is all seven.

    Returns
    -------
    ndarray of shape (n_columns,)

    Examples
    --------
    >>> average_ranks([[0, 1], [1, 1], [0, 2], [1, 2]], ["a", "a", "b", "b"]).tolist()
    [2.0, 1.0]
    """
    names = checked_criteria(criteria)
    return greedy_ranks(table_entropies(X, y, n_bins, categorical_features), names).mean(axis=0)


def criterion_ranks(
    values: np.ndarray,
    is_categorical: np.ndarray,
    labels: np.ndarray,
    criteria: str | Iterable[str] | None = None,
    n_bins: int = 10,
    seconds: float = np.inf,
) -> np.ndarray:
    """Return ranks of shape (n_criteria, n_columns), for a table that `training_data` encoded."""
    names = checked_criteria(criteria)
    return greedy_ranks(Entropies(values, is_categorical, labels, n_bins), names, seconds)


def table_entropies(X: Any, y: Any, n_bins: int, categorical_features: Any) -> Entropies:
    """Check, encode and bin a table."""
    data = training_data(X, y, categorical_features)
    return Entropies(data.values, data.columns.is_categorical, data.labels, n_bins)
