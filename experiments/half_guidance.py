"""Guidance and half-guidance on seven wide data sets, with new rules of equal expected length."""

import numpy as np
from scipy.optimize import brentq
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from study_tools import parse_arguments, study

from fuzzy_gbml import FuzzyGBMLClassifier

WIDE_SETS = "sonar", "ionosphere", "movement_libras", "optdigits", "spambase", "splice", "chess"


def unguided_length(n_features):
    return min(0.2 * n_features, 3)


def linear(mean_ranks):
    return len(mean_ranks) + 1 - mean_ranks


def steep(mean_ranks):
    n = len(mean_ranks)
    return (1 - mean_ranks / (n + 1)) ** (round(n / unguided_length(n)) - 1)


def scaled(shares, total):
    """Return probabilities in proportion to the shares, as far as 1 allows, with this sum."""
    log_factor = brentq(lambda x: np.minimum(np.exp(x) * shares, 1).sum() - total, -50, 200)
    return np.minimum(np.exp(log_factor) * shares, 1)


class EqualLength(ClassifierMixin, BaseEstimator):
    """A guided classifier whose rules are drawn as long, on average, as unguided ones."""

    def __init__(self, model, formula):
        self.model, self.formula = model, formula

    def fit(self, X, y):
        n, is_half = X.shape[1], self.model.guidance == "half_guided"
        length, n_unguided = unguided_length(n), n // 2 * is_half
        # The two halves keep the proportion that the method gives them, and shrink together.
        nominal = scaled(self.formula(np.arange(1, n + 1)), length)[: n - n_unguided].sum()
        keep = length / n * length / (nominal + n_unguided * length / n)

        def probabilities(mean_ranks):
            guided, chances = np.argsort(mean_ranks, stable=True)[: n - n_unguided], np.zeros(n)
            chances[guided] = scaled(self.formula(mean_ranks)[guided], length - n_unguided * keep)
            return chances

        settings = {"probability_function": probabilities, "dont_care_probability": 1 - keep}
        self.best_estimator_ = clone(self.model).set_params(**settings).fit(X, y)
        self.classes_ = self.best_estimator_.classes_
        return self

    def predict(self, X):
        return self.best_estimator_.predict(X)


METHODS = {"unguided": "proposal1"} | {
    f"{guidance}, {formula.__name__}": EqualLength(
        FuzzyGBMLClassifier("proposal2", guidance=guidance), formula
    )
    for formula in (linear, steep)
    for guidance in ("guided", "half_guided")
}

if __name__ == "__main__":
    settings = {"methods": METHODS, "control": "unguided", "generations": 1000}
    study(parse_arguments(__doc__), "half_guidance", WIDE_SETS, **settings)
