"""What the feature selectors share."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted

from fuzzy_gbml.data.columns import TableLike
from fuzzy_gbml.data.validation import checked_table


class ColumnSelector(SelectorMixin, BaseEstimator):
    """A supervised selector whose `fit` sets the boolean mask `support_`."""

    n_features: int | None
    n_features_in_: int
    support_: np.ndarray

    def transform(self, X: Any) -> TableLike:
        """Return the selected columns. A DataFrame stays one, with its names and categories."""
        check_is_fitted(self)
        return take_columns(self._checked(X, reset=False), self.support_)

    def _checked(self, X: Any, *, reset: bool) -> TableLike:
        if reset:
            self.__dict__.pop("support_", None)  # a refit that fails must not leave the old mask
        table = checked_table(self, X, reset=reset)
        is_rows = isinstance(X, list | tuple)
        return pd.DataFrame(table).infer_objects().to_numpy() if is_rows else table

    def _n_to_select(self) -> int:
        if self.n_features is None:
            return max(1, self.n_features_in_ // 2)
        check_scalar(self.n_features, "n_features", Integral, min_val=1)
        if self.n_features > self.n_features_in_:
            raise ValueError(
                f"n_features is {self.n_features}, but X has {self.n_features_in_} feature(s)."
            )
        return self.n_features

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def take_columns(table: TableLike, mask: np.ndarray) -> TableLike:
    """Return the columns where `mask` is true."""
    return table.iloc[:, mask] if isinstance(table, pd.DataFrame) else table[:, mask]
