"""The fitness of feature masks: a predictor's score on the columns that they select."""

import inspect
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.utils.parallel import Parallel, delayed

from fuzzy_gbml.data.columns import TableLike
from fuzzy_gbml.selectors.base import take_columns


class MaskFitness:
    """Scores masks on one table, each distinct mask once and all on the same folds."""

    def __init__(
        self, predictor: BaseEstimator, scoring: Any, cv: Any, X: TableLike, y: Any, groups: Any
    ) -> None:
        scorer = _checked_scorer(predictor, scoring)
        folds = [(np.arange(len(y)),) * 2]
        if cv is not None:
            folds = [*check_cv(cv, y, classifier=is_classifier(predictor)).split(X, y, groups)]
        self._task = predictor, scorer, folds, X, y
        self._known: dict[bytes, float] = {}

    def __call__(self, masks: np.ndarray, parallel: Parallel) -> np.ndarray:
        """Return a score per mask, higher being fitter."""
        keys = [np.packbits(mask).tobytes() for mask in masks]
        new = {key: mask for key, mask in zip(keys, masks, strict=True) if key not in self._known}
        scores = parallel(delayed(_score)(*self._task, mask) for mask in new.values())
        self._known.update(zip(new, scores, strict=True))
        return np.array([self._known[key] for key in keys])


def _score(
    predictor: BaseEstimator, scorer: Any, folds: Any, X: TableLike, y: Any, mask: np.ndarray
) -> float:
    selected = take_columns(X, mask)
    rows = getattr(selected, "iloc", selected)
    # `cross_val_score` does the same, but its set-up for each mask outweighs a quick predictor.
    scores = [
        scorer(clone(predictor).fit(rows[train], y[train]), rows[test], y[test])
        for train, test in folds
    ]
    return float(np.mean(scores))


def _checked_scorer(predictor: BaseEstimator, scoring: Any) -> Any:
    if isinstance(scoring, list | tuple | set | dict):
        raise ValueError("scoring must be one scorer or its name, as masks are ranked by it.")
    # scikit-learn recognises its own bare metrics, but not one that the user wrote.
    if inspect.isfunction(scoring):
        try:
            inspect.signature(scoring).bind("estimator", "X", "y")
        except TypeError:
            raise ValueError(
                f"scoring={scoring.__name__} looks like a metric, but a scorer takes "
                "(estimator, X, y). Wrap it in sklearn.metrics.make_scorer."
            ) from None
    return check_scoring(predictor, scoring)
