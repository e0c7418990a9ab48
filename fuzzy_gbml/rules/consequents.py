"""A rule's class and weight under the single winner, from the rows that it covers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fuzzy_gbml.data.columns import Columns
from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.rules.arrays import Inference
from fuzzy_gbml.rules.inference import decide
from fuzzy_gbml.terms.degrees import NEGLIGIBLE
from fuzzy_gbml.terms.terms import Terms
from fuzzy_gbml.utils.jit import batch_kernel

INVALID = -1
# From confidences of shape (n_rules, n_classes) to each rule's weight.
RuleWeight = Callable[[np.ndarray], Any]


def write_consequents(
    coverage: np.ndarray,
    class_weights: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    formula: RuleWeight | None = None,
) -> None:
    """Write each rule's class (or `INVALID`) and weight.

    `coverage` has a row per rule: its compatibility summed over each class's training rows.
    """
    if formula is None:
        _by_certainty(coverage, class_weights, classes, weights)
        return
    covered = coverage * class_weights
    fires = np.flatnonzero(covered.any(axis=1))
    classes[: len(coverage)] = INVALID
    if len(fires):
        confidences = covered[fires] / covered[fires].sum(axis=1, keepdims=True)
        strongest = confidences.argmax(axis=1)
        result = np.asarray(formula(confidences), dtype=np.float32)
        if result.shape != fires.shape or not (result <= 1e30).all():
            raise ValueError("rule_weight must return one finite number per row of confidences.")
        classes[fires], weights[fires] = np.where(result >= NEGLIGIBLE, strongest, INVALID), result


def learn_consequents(
    rules: Inference, data: TrainingData, formula: RuleWeight | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the positions, classes and weights of the valid ones among some rules."""
    n_rules, n_classes = len(rules.weights), len(data.classes)
    coverage = np.zeros((n_rules, n_classes))
    for values, labels, row_weights in data.sorted_slices[1]:
        degrees = decide(rules, values, compatibilities=True).compatibilities
        for rule in range(n_rules):
            coverage[rule] += np.bincount(labels, degrees[rule] * row_weights, n_classes)
    classes, weights = np.empty(n_rules, np.int32), np.empty(n_rules, np.float32)
    write_consequents(coverage, data.class_weights, classes, weights, formula)
    valid = np.flatnonzero(classes != INVALID)
    return valid, classes[valid], weights[valid]


def term_positions(antecedents: Any, terms: Terms, columns: Columns) -> list[list[int]]:
    """Turn rules of term numbers into lists of positions in `terms`."""
    n_columns, starts = len(columns.names), terms.column_starts(len(columns.names))
    given = list(antecedents)
    is_flat = all(np.ndim(each) == 0 for each in given) and len(given) % n_columns == 0
    if not is_flat and any(np.shape(each) != (n_columns,) for each in given):
        raise ValueError(f"An antecedent needs {n_columns} term numbers, one per column.")
    numbers = np.reshape(given, (-1, n_columns))
    numbers = numbers[(numbers != -1).any(axis=1)]
    check_term_numbers(numbers, np.diff(starts), columns)
    is_condition = (numbers > 0) & (np.diff(starts) > 0)
    positions = starts[:-1] + numbers.astype(int) - 1
    return [row[mask].tolist() for row, mask in zip(positions, is_condition, strict=True)]


def check_term_numbers(numbers: np.ndarray, n_terms: np.ndarray, columns: Columns) -> None:
    """Raise ValueError for a number, in rows of one per column, that stands for no term."""
    is_wrong = ~((numbers >= -1) & ((numbers <= n_terms) | (n_terms == 0)) & (numbers % 1 == 0))
    if is_wrong.any():
        row, column = np.argwhere(is_wrong)[0]
        name = columns.names[column]
        raise ValueError(
            f"Column {name!r} has terms 0 to {n_terms[column]}; got {numbers[row, column]}."
        )


@batch_kernel
def _by_certainty(
    coverage: np.ndarray, class_weights: np.ndarray, classes: np.ndarray, weights: np.ndarray
) -> None:
    for rule in range(len(coverage)):
        total, most, best = 0.0, 0.0, INVALID
        for label in range(len(class_weights)):
            covered = coverage[rule, label] * class_weights[label]
            total += covered
            if covered > most:
                most, best = covered, label
        weight = 2 * most / total - 1 if total > 0 else 0.0
        classes[rule] = best if weight >= NEGLIGIBLE else INVALID
        weights[rule] = weight
