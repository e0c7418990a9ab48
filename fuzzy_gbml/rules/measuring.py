"""What a rule base and each of its rules do on labelled rows."""

from typing import NamedTuple

import numpy as np

from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.rules.arrays import ELSE, Decisions, Inference
from fuzzy_gbml.rules.inference import decide


class Tally(NamedTuple):
    """Sums over rows. Arrays by rule end with the ELSE."""

    n_decided: np.ndarray  # rows
    n_right: np.ndarray
    holding: np.ndarray  # (rules + 1, classes) the sample weight of the rows for which it holds
    errors: np.ndarray  # (classes,) sample weight
    log_loss: np.ndarray  # (classes,) likewise; 0 under the single winner


def tally(inference: Inference, data: TrainingData) -> Tally:
    """Classify the rows, a slice at a time, and add up the outcome."""
    from fuzzy_gbml.rules.kernels import add_up  # printing a model needs no numba

    n_rules, n_classes = len(inference.weights), len(inference.base_votes)
    n_decided, n_right = np.zeros((2, n_rules + 1), np.int64)
    holding, (errors, log_loss) = np.zeros((n_rules + 1, n_classes)), np.zeros((2, n_classes))
    unit, slices = data.sorted_slices
    for values, labels, weights in slices:
        decisions = decide(inference, values, scores=inference.is_summed, compatibilities=True)
        is_left = np.ones(len(labels), bool)
        add_up(decisions, labels, weights, inference.is_summed, is_left, holding, log_loss)
        deciders = np.where(decisions.deciders == ELSE, n_rules, decisions.deciders)
        n_decided += np.bincount(deciders, minlength=n_rules + 1)
        n_right += np.bincount(deciders[decisions.predicted == labels], minlength=n_rules + 1)
        is_missed = is_error(decisions, labels, inference.is_summed)
        errors += np.bincount(labels[is_missed], weights[is_missed], n_classes)
    return Tally(n_decided, n_right, holding * unit, errors * unit, log_loss * unit)


def is_error(decisions: Decisions, labels: np.ndarray, is_summed: bool) -> np.ndarray:
    """Return the mask of the errors. Under the single winner, a rejected row is one."""
    is_wrong = decisions.predicted != labels
    return is_wrong if is_summed else is_wrong | (decisions.deciders == ELSE)
