"""What a rule base and each of its rules do on labelled rows."""

from typing import Any, NamedTuple

import numpy as np

from fuzzy_gbml.data.columns import Columns
from fuzzy_gbml.data.validation import TrainingData, encode_labels
from fuzzy_gbml.rules.arrays import ELSE, Decisions, Inference
from fuzzy_gbml.rules.inference import decide


class Tally(NamedTuple):
    """Sums over rows. Arrays by rule end with the ELSE."""

    n_decided: np.ndarray  # rows
    n_right: np.ndarray
    holding: np.ndarray  # (rules + 1, classes) the sample weight of the rows for which it holds
    firing: np.ndarray  # (rules,) sample weight x compatibility
    errors: np.ndarray  # (classes,) sample weight
    log_loss: np.ndarray  # (classes,) likewise; 0 under the single winner


def tally(inference: Inference, data: TrainingData) -> Tally:
    """Classify the rows, a slice at a time, and add up the outcome."""
    from fuzzy_gbml.rules.kernels import add_up  # printing a model needs no numba

    n_rules, n_classes = len(inference.weights), len(data.classes)
    n_decided, n_right = np.zeros((2, n_rules + 1), np.int64)
    holding, (errors, log_loss) = np.zeros((n_rules + 1, n_classes)), np.zeros((2, n_classes))
    (unit, slices), firing = data.sorted_slices, np.zeros(n_rules)
    for values, labels, weights in slices:
        decisions = decide(inference, values, scores=inference.is_summed, compatibilities=True)
        is_left = np.ones(len(labels), bool)
        add_up(decisions, labels, weights, inference.is_summed, is_left, holding, firing, log_loss)
        deciders = np.where(decisions.deciders == ELSE, n_rules, decisions.deciders)
        n_decided += np.bincount(deciders, minlength=n_rules + 1)
        n_right += np.bincount(deciders[decisions.predicted == labels], minlength=n_rules + 1)
        is_missed = is_error(decisions, labels, inference.is_summed)
        errors += np.bincount(labels[is_missed], weights[is_missed], n_classes)
    return Tally(n_decided, n_right, holding * unit, firing * unit, errors * unit, log_loss * unit)


def figures_of(inference: Inference, data: TrainingData, sums: Tally | None) -> dict[str, Any]:
    """Return the fields of a `RuleBase` that describe it on its training rows."""
    sums, totals = sums or tally(inference, data), data.class_totals
    holding, labels = sums.holding.sum(axis=1), [*inference.consequents, inference.else_class]
    own, weighted = sums.holding[np.arange(len(labels)), labels], totals @ data.class_weights
    error, log_loss = (float(each @ data.class_weights / weighted) for each in sums[-2:])
    shares = {
        "table_shares": totals / totals.sum(),
        "coverages": holding / totals.sum(),
        "confidences": np.divide(own, holding, out=own * 0, where=holding > 0),
        "mean_compatibilities": sums.firing / totals.sum(),
    }
    return {name: tuple(each.clip(max=1).tolist()) for name, each in shares.items()} | {
        "n_decided": tuple(sums.n_decided.tolist()),
        "n_right": tuple(sums.n_right.tolist()),
        "training_error": min(float(sums.errors.sum() / totals.sum()), 1.0),
        "weighted_error": error,
        "training_loss": error,
        "log_loss": log_loss if inference.is_summed else None,
    }


def labelled_rows(
    columns: Columns,
    values: np.ndarray,
    classes: Any,
    labels: np.ndarray,
    weights: np.ndarray | None,
) -> TrainingData:
    """Return encoded rows in a fitted model's terms, without those of weight 0."""
    data = TrainingData(columns, values, classes, labels, np.ones(len(classes)), weights)
    return data if weights is None else data.take(np.flatnonzero(weights))


def label_positions(classes: np.ndarray, y: Any) -> np.ndarray:
    """Return each label's position among a model's classes, or -1."""
    distinct, labels = encode_labels(y, are_known=True)
    known = {label: position for position, label in enumerate(classes.tolist())}
    return np.array([known.get(label, -1) for label in distinct.tolist()])[labels]


def is_error(decisions: Decisions, labels: np.ndarray, is_summed: bool) -> np.ndarray:
    """Return the mask of the errors. Under the single winner, a rejected row is one."""
    is_wrong = decisions.predicted != labels
    return is_wrong if is_summed else is_wrong | (decisions.deciders == ELSE)
