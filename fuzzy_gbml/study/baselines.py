"""The methods that a study can run beside the classifier's own."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from fuzzy_gbml.classifier import FuzzyGBMLClassifier
from fuzzy_gbml.data.columns import Columns
from fuzzy_gbml.data.splitting import fold_numbers
from fuzzy_gbml.data.validation import TrainingData, training_data
from fuzzy_gbml.selectors.mask_ga import EvolutionaryFeatureSelection
from fuzzy_gbml.utils.limits import check_memory

LEAF_COUNTS = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
MOST_MASKED_FEATURES = 10
_INNER_FOLDS = 3


class NumericColumns(TransformerMixin, BaseEstimator):
    """Turn a table with categories and gaps into a float array, for estimators that need one.

    Each category of the training rows becomes a column of 0 and 1.

    Parameters
    ----------
    impute : bool
        Give a missing number its column's training mean. Otherwise it stays NaN.

    Examples
    --------
    >>> table = pd.DataFrame({"size": [1.0, None, 3.0], "colour": ["red", "blue", None]})
    >>> NumericColumns().fit_transform(table).tolist()
    [[1.0, 0.0, 1.0], [2.0, 1.0, 0.0], [3.0, 0.0, 0.0]]
    """

    def __init__(self, impute: bool = True) -> None:
        self.impute = impute

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the categories and the means."""
        self.columns_ = Columns.learn(X)
        self.means_ = _column_means(self.columns_.encode(X))
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return an array with a column per numeric feature and per category, in X's order."""
        values, all_categories = self.columns_.encode(X), self.columns_.categories
        width = sum(1 if categories is None else len(categories) for categories in all_categories)
        check_memory(9 * len(values) * width, f"A table with {width:,} one-hot columns")
        if self.impute:
            is_gap = np.isnan(values) & ~self.columns_.is_categorical
            values = np.where(is_gap, self.means_, values)
        blocks = [
            column if categories is None else column[:, None] == np.arange(len(categories))
            for column, categories in zip(values.T, all_categories, strict=True)
        ]
        return np.column_stack(blocks).astype(np.float64, copy=False)


class MaskedFeatures(TransformerMixin, BaseEstimator):
    """Keep the half of the columns, at most 10, that the mask GA picks for GaussianNB."""

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        """Search for the mask with the best inner 3-fold accuracy."""
        data = training_data(X, y)
        selector = EvolutionaryFeatureSelection(
            GaussianNB(),
            scoring=_accuracy,
            cv=InnerFolds(),
            n_features=min(max(1, X.shape[1] // 2), MOST_MASKED_FEATURES),
            population_size=20,
            n_breeders=6,
            generations=20,
            random_state=self.random_state,
        )
        # A mask of constant columns has no variance to divide by.
        with (
            np.errstate(divide="ignore", invalid="ignore"),
            config_context(assume_finite=True, skip_parameter_validation=True),
        ):
            self.support_ = selector.fit(_one_number_each(data), data.labels).get_support()
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return the chosen columns as they are."""
        return X.loc[:, self.support_]


class InnerFolds:
    """Three stratified folds of the training rows, which may have classes of one row."""

    def split(self, X: Any, y: Any, groups: Any = None) -> Any:
        """Yield the positions of each fold's training and test rows."""
        folds = self.get_n_splits(X, y)
        numbers = fold_numbers(np.asarray(y), folds, shuffle=None)
        for fold in range(folds):
            yield np.flatnonzero(numbers != fold), np.flatnonzero(numbers == fold)

    def get_n_splits(self, X: Any, y: Any, groups: Any = None) -> int:
        """Return the number of folds."""
        return min(_INNER_FOLDS, len(y))


def mask_ga() -> Pipeline:
    """Return `original` on the features that the mask GA picks."""
    return make_pipeline(MaskedFeatures(), FuzzyGBMLClassifier("original"))


def tree() -> Pipeline:
    """Return a decision tree whose number of leaves is chosen by inner cross-validation."""
    grid = {"max_leaf_nodes": LEAF_COUNTS}
    search = GridSearchCV(
        DecisionTreeClassifier(), grid, scoring=_accuracy, cv=InnerFolds(), error_score="raise"
    )
    return make_pipeline(NumericColumns(impute=False), search)


def forest() -> Pipeline:
    """Return a random forest of 100 trees."""
    return make_pipeline(NumericColumns(impute=False), RandomForestClassifier(n_estimators=100))


def logistic() -> Pipeline:
    """Return logistic regression on scaled columns."""
    return make_pipeline(NumericColumns(), StandardScaler(), LogisticRegression(max_iter=1000))


def boosting() -> Pipeline:
    """Return histogram gradient boosting, with a ridge that keeps rare classes' leaves finite."""
    # Its split for stopping early fails on a class of one row.
    return make_pipeline(
        NumericColumns(impute=False),
        HistGradientBoostingClassifier(early_stopping=False, l2_regularization=1),
    )


BASELINES = {"mask_ga": mask_ga, "tree": tree, "forest": forest, "logistic": logistic}


def _accuracy(model: Any, X: np.ndarray, y: np.ndarray) -> float:
    # The checks of scikit-learn's own scorer take longer than these small fits.
    return float(np.mean(model.predict(X) == y))


def _column_means(values: np.ndarray) -> np.ndarray:
    return np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)


def _one_number_each(data: TrainingData) -> np.ndarray:
    """Return a gapless column per feature: a category is its rows' share of the largest class."""
    values = np.where(np.isnan(data.values), _column_means(data.values), data.values)
    in_largest = data.labels == np.bincount(data.labels).argmax()
    for column in np.flatnonzero(data.columns.is_categorical):
        codes = pd.factorize(data.values[:, column], use_na_sentinel=False)[0]
        values[:, column] = (np.bincount(codes, in_largest) / np.bincount(codes))[codes]
    return values
