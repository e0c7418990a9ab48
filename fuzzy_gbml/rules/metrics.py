"""Measures of predictions on labelled rows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import metrics

from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.rules.scores import ClassScores, Scores, wilson_interval

LEAST_PROBABILITY = 1e-4  # the single winner often gives 0
_MOST_BINS, _LEAST_BIN_ROWS = 10, 25


class Outcomes(NamedTuple):
    """What one or several models made of some rows. Classes are positions in one list."""

    labels: np.ndarray
    predicted: np.ndarray
    probabilities: np.ndarray  # (rows, classes)
    priors: np.ndarray  # (rows, classes) the class shares of the rows that the model was fitted on
    weights: np.ndarray

    @classmethod
    def of(
        cls,
        rules: RuleBase,
        values: np.ndarray,
        classes: list[Any],
        labels: np.ndarray,
        weights: np.ndarray,
    ) -> Outcomes:
        """Classify encoded rows. `classes` may hold some that the model never saw."""
        decisions, places = rules.decide(values, scores=True), [*map(classes.index, rules.classes)]
        probabilities, priors = np.zeros((len(values), len(classes))), np.zeros(len(classes))
        probabilities[:, places] = rules.probabilities(decisions)
        priors[places] = rules.table_shares or rules.class_shares
        everywhere = np.broadcast_to(priors, probabilities.shape)
        return cls(labels, np.take(places, decisions.predicted), probabilities, everywhere, weights)

    @classmethod
    def joined(cls, parts: Sequence[Outcomes]) -> Outcomes:
        """Return the outcomes of all folds as one."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def brief_scores(self, costs: Sequence[float] | None = None) -> Scores:
        """Return the accuracy, the log loss, and what the misses cost."""
        scores = Scores(
            len(self.labels), self._accuracy(self.predicted), self._log_loss(self.probabilities)
        )
        if costs is None:
            return scores
        prices = np.append(
            costs, np.ones(self.priors.shape[1] - len(costs))
        )  # new classes are last
        cost, constant = (
            float(np.average(prices[self.labels] * (answers != self.labels), weights=self.weights))
            for answers in (self.predicted, (self.priors * prices).argmax(axis=1))
        )
        return replace(scores, cost=cost, constant_cost=constant)

    def scores(
        self,
        classes: list[Any],
        costs: Sequence[float] | None = None,
        n_units: int | None = None,
        split: str | None = None,
    ) -> Scores:
        """Return all measures. `n_units` counts the rows that are independent evidence."""
        counts, weighted = self.confusion(), self.confusion(self.weights)
        with np.errstate(invalid="ignore"):
            recalls, precisions = (weighted.diagonal() / weighted.sum(axis) for axis in (1, 0))
        by_class = zip(
            classes, counts.sum(axis=1), counts.diagonal(), recalls, precisions, strict=True
        )
        brief = self.brief_scores(costs)
        low, high = wilson_interval(brief.accuracy, n_units or brief.n_rows)
        return replace(
            brief,
            interval=(float(low), float(high)),
            balanced_accuracy=float(np.nanmean(recalls)),
            auc=self.auc(),
            majority_accuracy=self._accuracy(self.priors.argmax(axis=1)),
            majority_log_loss=self._log_loss(self.priors),
            classes=tuple(
                ClassScores(label, int(n_rows), int(n_right), _known(recall), _known(precision))
                for label, n_rows, n_right, recall, precision in by_class
            ),
            split=split,
        )

    def confusion(self, weights: np.ndarray | None = None) -> np.ndarray:
        """Return the rows of each true class (a row) that got each class (a column)."""
        n_classes = self.probabilities.shape[1]
        if n_classes == 1:  # scikit-learn would warn
            return np.full((1, 1), len(self.labels))
        return metrics.confusion_matrix(
            self.labels, self.predicted, labels=range(n_classes), sample_weight=weights
        )

    def calibration(self, label: int | None) -> pd.DataFrame:
        """Group the rows by the probability of a class, or of the likeliest if that is None."""
        claimed = self.probabilities.argmax(axis=1) if label is None else label
        claims = self.probabilities[np.arange(len(self.labels)), claimed]
        n_bins = min(max(len(claims) // _LEAST_BIN_ROWS, 1), _MOST_BINS)
        # Equal probabilities stay in one group, so some groups are larger.
        bins = np.quantile(claims, np.arange(1, n_bins) / n_bins).searchsorted(claims)
        parts = {"predicted": claims, "observed": self.labels == claimed}
        totals = np.bincount(bins, self.weights).clip(1e-300)
        means = {name: np.bincount(bins, x * self.weights) / totals for name, x in parts.items()}
        return (
            pd.DataFrame({"rows": np.bincount(bins), **means})
            .query("rows > 0")
            .reset_index(drop=True)
        )

    def _accuracy(self, predicted: np.ndarray) -> float:
        return float(metrics.accuracy_score(self.labels, predicted, sample_weight=self.weights))

    def _log_loss(self, probabilities: np.ndarray) -> float:
        own = probabilities[np.arange(len(self.labels)), self.labels].clip(LEAST_PROBABILITY, 1)
        return float(
            metrics.log_loss(np.ones(len(own), int), own, sample_weight=self.weights, labels=[0, 1])
        )

    def auc(self) -> float | None:
        """Return the area under the ROC curve, or the mean of each class against the rest."""
        present = np.flatnonzero(np.bincount(self.labels))
        if len(present) < 2:
            return None
        areas = [
            metrics.roc_auc_score(
                self.labels == c, self.probabilities[:, c], sample_weight=self.weights
            )
            for c in (present[1:] if self.probabilities.shape[1] == 2 else present)
        ]
        return float(np.mean(areas))


def _known(share: float) -> float | None:
    return None if math.isnan(share) else float(share)
