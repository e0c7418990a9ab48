"""The rankers as a scikit-learn selector."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from fuzzy_gbml.choices import checked_criteria
from fuzzy_gbml.ranking.greedy import greedy_ranks, pick_greedily
from fuzzy_gbml.ranking.ranks import table_entropies
from fuzzy_gbml.selectors.base import ColumnSelector


class InformationSelector(ColumnSelector):
    """Keep the features that information criteria rank best.

    Parameters
    ----------
    criterion : str, list of str or None, default="jmi"
        One of `CRITERIA`. With several, or None for all seven, their mean rank decides.
    n_features : int, default=None
        How many to keep. None is half of them.
    n_bins, categorical_features
        As for `rank_features`.

    Attributes
    ----------
    order_ : ndarray of shape (n_features,)
        The positions of the kept columns, best first.
    support_ : ndarray of shape (n_features_in_,)
        True for the kept columns.

    Examples
    --------
    >>> X, y = [[0, 1], [1, 1], [0, 2], [1, 2]], ["a", "a", "b", "b"]
    >>> InformationSelector(n_features=1).fit(X, y).get_support().tolist()
    [False, True]
    """

    def __init__(
        self,
        criterion: str | Iterable[str] | None = "jmi",
        n_features: int | None = None,
        *,
        n_bins: int = 10,
        categorical_features: Any = None,
    ) -> None:
        self.criterion = criterion
        self.n_features = n_features
        self.n_bins = n_bins
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any) -> Self:
        """Rank the columns of X by what they tell about the class labels y."""
        criteria = checked_criteria(self.criterion)
        table = self._checked(X, reset=True)
        n_kept = self._n_to_select()
        entropies = table_entropies(table, y, self.n_bins, self.categorical_features)
        if len(criteria) == 1:
            self.order_ = pick_greedily(entropies, criteria[0], n_kept).order
        else:
            self.order_ = (
                greedy_ranks(entropies, criteria).sum(axis=0).argsort(stable=True)[:n_kept]
            )
        self.support_ = np.isin(np.arange(self.n_features_in_), self.order_)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
