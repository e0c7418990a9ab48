"""A fitted model on labelled rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fuzzy_gbml.data.validation import check_lengths, checked_weights, encode_labels
from fuzzy_gbml.escaping import for_terminal, table_text
from fuzzy_gbml.rules.front import rule_base_of
from fuzzy_gbml.rules.measuring import labelled_rows
from fuzzy_gbml.rules.metrics import Outcomes
from fuzzy_gbml.rules.printing import percent, probability_notes
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.rules.scores import Scores

_FIGURES = ["coverage", "confidence", "table_share"]
Cells = list[list[str]]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What `evaluate` finds. It prints as the command does.

    Attributes
    ----------
    scores : Scores
    confusion : DataFrame
        Rows by their true class (the index) and their predicted class.
    calibration : DataFrame
        For up to ten groups of `rows`: the mean `predicted` probability, and the share `observed`.
    calibrated_class : object
        Whose probability that is: the rarer of two classes, or None for each row's likeliest.
    rules : DataFrame
        Per rule and for the ELSE: `label`, and `coverage`, `confidence` and the class's
        `table_share` on these rows, and with "training_" before them on the training rows.
    notes : list of str
        On class weights and costs.
    """

    scores: Scores
    confusion: pd.DataFrame
    calibration: pd.DataFrame
    calibrated_class: Any
    rules: pd.DataFrame
    notes: list[str]

    @classmethod
    def of(cls, rules: RuleBase, outcomes: Outcomes, scores: Scores) -> Evaluation:
        """Return an evaluation with no figures per rule."""
        classes = [each.label for each in scores.classes]
        confusion = pd.DataFrame(outcomes.confusion(), pd.Index(classes, name="true"), classes)
        shares = rules.table_shares or rules.class_shares
        rarer = rules.classes.tolist()[int(shares[1] <= shares[0])] if len(shares) == 2 else None
        calibration = outcomes.calibration(None if rarer is None else classes.index(rarer))
        return cls(
            scores, confusion, calibration, rarer, pd.DataFrame(), probability_notes(rules.listing)
        )

    def confusion_cells(self) -> Cells:
        """Return the confusion matrix as rows of text, under headings."""
        rows = self.confusion.iterrows()
        cells = ([str(label), *(f"{count:,}" for count in counts)] for label, counts in rows)
        return [["true \\ predicted", *map(str, self.confusion)], *cells]

    def calibration_cells(self) -> Cells:
        """Return the calibration likewise."""
        groups = self.calibration.itertuples(index=False)
        cells = ([f"{rows:,}", percent(claim), percent(seen)] for rows, claim, seen in groups)
        return [["rows", "predicted", "observed"], *cells]

    @property
    def calibration_title(self) -> str:
        """What the calibration is of."""
        whose = self.calibrated_class
        return f"Probability of {'the likeliest class' if whose is None else whose}"

    def __repr__(self) -> str:
        parts = [
            "\n".join(map(str, filter(None, [self.scores, *map(for_terminal, self.notes)]))),
            table_text(self.confusion_cells(), 1),
            f"{for_terminal(self.calibration_title)}\n{table_text(self.calibration_cells())}",
            f"Rules here (and in training)\n{table_text(self._rule_cells(), 2)}",
        ]
        return "\n\n".join(parts)

    def _rule_cells(self) -> Cells:
        def text(share: float) -> str:
            return "n/a" if np.isnan(share) else percent(share)

        cells = [["rule", "class", "holds for", "class there", "in table", ""]]
        for number, rule in self.rules.iterrows():
            shares = [f"{text(rule[name])} ({text(rule[f'training_{name}'])})" for name in _FIGURES]
            is_false = number != "ELSE" and rule["confidence"] <= rule["table_share"]
            cells.append(
                [str(number), str(rule["label"]), *shares, "<- not true here" * bool(is_false)]
            )
        return cells


def evaluate(model: Any, X: Any, y: Any, sample_weight: Any = None) -> Evaluation:
    """Score a fitted model on labelled rows. A class that it never saw counts as missed.

    Parameters
    ----------
    model : FuzzyGBMLClassifier or RuleBase
    X : DataFrame or array-like of shape (n_rows, n_features)
    y : array-like of shape (n_rows,)
    sample_weight : array-like of shape (n_rows,), default=None
    """
    rules = rule_base_of(model)
    distinct, positions = encode_labels(y, are_known=True)
    classes = [*dict.fromkeys([*rules.classes.tolist(), *distinct.tolist()])]
    if len(classes) == len(rules.classes) + len(distinct):
        raise ValueError(
            f"No row has one of the model's classes, such as {classes[0]!r}; "
            f"one has {classes[-1]!r}."
        )
    values, labels = rules.encode(X), np.array([*map(classes.index, distinct.tolist())])[positions]
    check_lengths(values, labels)
    data = labelled_rows(
        rules.columns, values, classes, labels, checked_weights(sample_weight, len(labels))
    )
    weights = np.ones(len(data.labels)) if data.sample_weights is None else data.sample_weights
    outcomes = Outcomes.of(rules, data.values, classes, data.labels, weights)
    evaluation = Evaluation.of(rules, outcomes, outcomes.scores(classes, rules.costs))
    measured = rules.measured(data)
    shares = (measured.table_shares or ())[: len(rules.classes)]  # new classes come last
    here, there = _figures(replace(measured, table_shares=shares)), _figures(rules)
    return replace(evaluation, rules=here.join(there[_FIGURES].add_prefix("training_")))


def _figures(rules: RuleBase) -> pd.DataFrame:
    table = rules.to_frame()[["label", "coverage", "confidence"]].astype(
        dict.fromkeys(_FIGURES[:2], float)
    )
    shares = dict(zip(rules.classes.tolist(), rules.table_shares or (), strict=False))
    table["table_share"] = [shares.get(label, np.nan) for label in table["label"]]
    table.loc[table["coverage"] == 0, "confidence"] = np.nan
    return table
