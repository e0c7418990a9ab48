"""Why each row got its class."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from fuzzy_gbml.escaping import for_terminal
from fuzzy_gbml.rules.arrays import ELSE
from fuzzy_gbml.rules.printing import number_text
from fuzzy_gbml.rules.reasons import Reason, Reasons, value_text
from fuzzy_gbml.utils.limits import check_memory

if TYPE_CHECKING:
    from fuzzy_gbml.rules.rule_base import RuleBase

_NO_RIVAL = -1
_ROWS_SHOWN, _REASONS_SHOWN = 10, 3


class MetCondition(NamedTuple):
    """A row's value in a condition's feature (None if missing), and its membership of the term."""

    feature: str
    term: str
    value: Any
    membership: float


class FiredRule(NamedTuple):
    """A rule, by its printed number. Its strength is its weight times the memberships."""

    number: int
    label: Any
    weight: float
    strength: float
    conditions: tuple[MetCondition, ...]


@dataclass(frozen=True)
class RowExplanation:
    """One row's prediction, and the reasons for it.

    Attributes
    ----------
    row : object
        The row's index label, or its position in an array.
    prediction : object
    probability : float
        Of the predicted class.
    rule : int or None
        The printed number of that class's strongest rule. None if the ELSE decided.
    score : float
        The class's greatest strength or, where votes are summed, its base vote plus its strengths.
    rival, rival_score
        The other class with the highest score, and that score. Under the single winner a class
        with no rule that fired is no rival, and both may be None.
    fired : tuple of FiredRule
        The rules with a strength above 0, strongest first.
    base_votes : dict or None
        Where votes are summed, those of the predicted class and its rival.
    reasons : tuple of Reason
        The rules that moved it from the average row towards its class, the furthest first.
    is_reweighted : bool
        Whether class weights tilt the probability.
    """

    row: Any
    prediction: Any
    probability: float
    rule: int | None
    score: float
    rival: Any
    rival_score: float | None
    fired: tuple[FiredRule, ...]
    base_votes: dict[Any, float] | None
    reasons: tuple[Reason, ...]
    is_reweighted: bool

    @property
    def by_else(self) -> bool:
        """Whether the ELSE decided."""
        return self.rule is None

    def __str__(self) -> str:
        lines = [f"Row {self.row}: {self.prediction}, {self._reason()}", f"  {self._scores()}"]
        lines += [f"  Because {reason.text}" for reason in self.reasons[:_REASONS_SHOWN]]
        for rule in self.fired:
            lines.append(
                f"  Rule {rule.number} votes {rule.label} with strength "
                f"{number_text(rule.strength)} (weight {number_text(rule.weight)})"
            )
            lines += [
                f"    {c.feature} is {c.term}: {number_text(c.membership)} ({_value_text(c.value)})"
                for c in rule.conditions
            ]
        return "\n".join(map(for_terminal, lines))

    def _reason(self) -> str:
        if self.rival_score is not None and self.rival_score > self.score:
            return "as missing it would cost more"
        if self.rule is not None:
            return f"{'by' if self.base_votes is None else 'led by'} rule {self.rule}"
        if not self.fired:
            return "by the ELSE, as no rule fires"
        if self.base_votes is None:
            return "by the ELSE, as rules of different classes tie"
        return "by the ELSE, as no rule outweighs its base vote"

    def _scores(self) -> str:
        probability = (
            f"{'Reweighted p' if self.is_reweighted else 'P'}robability {self.probability:.2f}"
        )
        text = f"{probability}; score {self._score(self.prediction, self.score)}"
        if self.rival_score is None:
            return f"{text}; no rival"
        return f"{text}; best rival {self.rival} with {self._score(self.rival, self.rival_score)}"

    def _score(self, label: Any, score: float) -> str:
        if self.base_votes is None:
            return number_text(score)
        return f"{number_text(score)} (base vote {number_text(self.base_votes[label])})"


class Explanation(Sequence[RowExplanation]):
    """A `RowExplanation` for each row of a table, made when it is asked for.

    Attributes
    ----------
    contributions : ndarray of shape (n_rows, n_rules)
        What each rule adds to its class's score, beyond what it adds for the average training row.
    average_scores : ndarray of shape (n_classes,)
        Under summed votes, a class's score is this plus its rules' contributions.
    """

    def __init__(self, rules: RuleBase, X: Any) -> None:
        table = rules.columns.aligned(X)
        values = rules.encode(table)
        n_bytes = len(values) * (24 * rules.n_rules + 32 * len(rules.classes))
        check_memory(n_bytes, f"Explaining {len(values):,} rows")
        self._rule_base, self._rules, self._labels = rules, rules.rules, rules.classes.tolist()
        # This is the call that `predict` makes, so the two cannot disagree.
        self.decisions = decisions = rules.decide(
            values, scores=True, strengths=True, compatibilities=True
        )
        frame = pd.DataFrame(table, copy=False)
        self._index = frame.index
        used = rules.used_columns
        self._encoded = {column: values[:, column].copy() for column in used}
        self._given = {column: frame.iloc[:, column].array.copy() for column in used}

        winners = decisions.predicted, np.arange(len(values))
        self._probabilities = rules.probabilities(decisions).T[winners]
        self._scores = decisions.scores[winners]
        least = 0.0 if rules.base_votes is None else -np.inf
        others = decisions.scores.copy()
        others[winners] = least
        has_rival = others.max(axis=0) > least
        self._rivals = np.where(has_rival, others.argmax(axis=0), _NO_RIVAL)
        self._rival_scores = np.where(has_rival, others.max(axis=0), np.nan)

    @cached_property
    def _means(self) -> np.ndarray:
        # A model of release 0.1 has only each term's mean, so its conditions count as independent.
        guessed = [np.prod([c.when_missing for c in rule.conditions]) for rule in self._rules]
        return np.array(self._rule_base.mean_compatibilities or guessed)

    @property
    def contributions(self) -> np.ndarray:
        return (self.decisions.compatibilities.T - self._means) * self._rule_base.weights

    @property
    def average_scores(self) -> np.ndarray:
        rules = self._rule_base
        votes = np.bincount(rules.consequents, rules.weights * self._means, len(self._labels))
        return rules.inference.base_votes + votes

    @cached_property
    def _reasons(self) -> Reasons:
        rules, labels = self._rule_base, self._rule_base.consequents[:, None]
        sides = (labels == self.decisions.predicted).astype(np.int8) - (labels == self._rivals)
        if rules.base_votes is None:  # only the winner counts, and an absent rival is no reason
            sides = (np.arange(rules.n_rules)[:, None] == self.decisions.deciders).astype(np.int8)
        given = {rules.columns.names[i]: column for i, column in self._given.items()}
        return Reasons(rules.listing, self._means, self.decisions.compatibilities, sides, given)

    def reasons(self, n: int = 3) -> pd.DataFrame:
        """Return each row's strongest reasons in words; "" where it has no more.

        Parameters
        ----------
        n : int, default=3
        """
        if n < 1:
            raise ValueError(f"The number of reasons must be at least 1; got {n}.")
        check_memory(200 * n * len(self), f"{n:,} reasons for each of {len(self):,} rows")
        names = [f"reason_{place}" for place in range(1, n + 1)]
        return pd.DataFrame(self._reasons.strongest(n), self._index, names, dtype=object)

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, position: Any) -> Any:
        rows = range(len(self))[position]
        return [*map(self._row, rows)] if isinstance(rows, range) else self._row(rows)

    def to_frame(self) -> pd.DataFrame:
        """Return a table with a row per explained row, under the same index."""
        predicted, deciders, _, strengths, _ = self.decisions
        by_else = deciders == ELSE
        strength = np.full(len(self), np.nan)
        strength[~by_else] = strengths[deciders[~by_else], np.flatnonzero(~by_else)]
        columns = {
            "prediction": self._rule_base.classes[predicted],
            "probability": self._probabilities,
            "rule": pd.arrays.IntegerArray(deciders.astype(np.int64) + 1, by_else.copy()),
            "strength": strength,
            "by_else": by_else,
            "n_fired": np.count_nonzero(strengths, axis=0),
            "score": self._scores,
            "rival": pd.Categorical.from_codes(self._rivals, self._labels),
            "rival_score": self._rival_scores,
        }
        return pd.DataFrame(columns, index=self._index)

    def __repr__(self) -> str:
        shown = [*map(str, self[:_ROWS_SHOWN])]
        if len(self) > _ROWS_SHOWN:
            shown.append(f"... and {len(self) - _ROWS_SHOWN:,} more: index them, or use to_frame()")
        return "\n\n".join(shown)

    def _row(self, row: int) -> RowExplanation:
        predicted, decider = self.decisions.predicted[row], int(self.decisions.deciders[row])
        rival, strengths = self._rivals[row], self.decisions.strengths[:, row]
        strongest_first = np.argsort(-strengths, stable=True).tolist()
        votes = self._rule_base.base_votes
        contenders = [label for label in (predicted, rival) if label != _NO_RIVAL]
        return RowExplanation(
            row=_plain(self._index[row]),
            prediction=self._labels[predicted],
            probability=float(self._probabilities[row]),
            rule=None if decider == ELSE else decider + 1,
            score=float(self._scores[row]),
            rival=None if rival == _NO_RIVAL else self._labels[rival],
            rival_score=None if rival == _NO_RIVAL else float(self._rival_scores[row]),
            fired=tuple(self._fired(rule, row) for rule in strongest_first if strengths[rule]),
            base_votes=None
            if votes is None
            else {self._labels[c]: float(votes[c]) for c in contenders},
            reasons=self._reasons.of_row(row),
            is_reweighted=self._rule_base.is_reweighted,
        )

    def _fired(self, position: int, row: int) -> FiredRule:
        rule, terms = self._rules[position], self._rule_base.terms
        conditions = []
        for condition, term in zip(
            rule.conditions, self._rule_base.antecedents[position], strict=True
        ):
            column = terms[term].column
            encoded = self._encoded[column][row : row + 1]
            given = self._given[column][row]
            value = None if pd.isna(given) else _plain(given)
            membership = float(terms.memberships(term, encoded)[0])
            conditions.append(MetCondition(condition.feature, condition.term, value, membership))
        strength = float(self.decisions.strengths[position, row])
        return FiredRule(position + 1, rule.label, rule.weight, strength, tuple(conditions))


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _value_text(value: Any) -> str:
    return "missing" if value is None else f"value {value_text(value)}"
