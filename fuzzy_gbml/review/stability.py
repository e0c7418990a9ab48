"""Whether a model's rules come back when it is fitted on other rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fuzzy_gbml.rules.rule_base import RuleBase

# Two conditions on a column point the same way from this correlation of their memberships on.
_LEAST_CORRELATION = 0.2


class Recurrence(NamedTuple):
    """The folds in whose models all of a rule's columns came back, each pointing the same way."""

    in_any_rules: int
    in_one_rule: int


class _Condition(NamedTuple):
    column: int
    label: Any
    degrees: np.ndarray  # centred, and of length 1


def recurrences(rules: RuleBase, others: Sequence[RuleBase], X: Any) -> list[Recurrence]:
    """Compare each rule with other models, by their memberships on X."""
    is_binary, models = len(rules.classes) == 2, [_conditions(other, X) for other in others]

    def agrees(condition: _Condition, rule: list[_Condition]) -> bool:
        # Between two classes, "low is bad" points the same way as "high is good".
        return any(
            (1 if other.label == condition.label else -is_binary)
            * (condition.degrees @ other.degrees)
            >= _LEAST_CORRELATION
            for other in rule
            if other.column == condition.column
        )

    return [
        Recurrence(
            sum(all(any(agrees(c, other) for other in model) for c in rule) for model in models),
            sum(any(all(agrees(c, other) for c in rule) for other in model) for model in models),
        )
        for rule in _conditions(rules, X)
    ]


def _conditions(rules: RuleBase, X: Any) -> list[list[_Condition]]:
    values = rules.columns.encode(X)

    def condition(term: int, label: Any) -> _Condition:
        degrees = rules.terms.memberships(term, values[:, (column := rules.terms[term].column)])
        centred = degrees - degrees.mean()
        return _Condition(column, label, centred / (np.linalg.norm(centred) or 1))

    pairs = zip(rules.antecedents, rules.rules, strict=True)
    return [[condition(term, rule.label) for term in terms] for terms, rule in pairs]
