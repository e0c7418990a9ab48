"""A rule base as text and as a table."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fuzzy_gbml.escaping import for_terminal

if TYPE_CHECKING:
    from fuzzy_gbml.rule_base import Condition, RuleBase


def condition_text(condition: "Condition") -> str:
    """Return a condition in words, with its breakpoints in the user's units."""
    words = f"{condition.feature} is {condition.term}"
    if condition.breakpoints is None:
        return words
    left, start, end, right = _readable(condition.breakpoints)
    if math.isinf(condition.breakpoints[0]):
        return f"{words} (full up to {end}, none from {right})"
    if math.isinf(condition.breakpoints[3]):
        return f"{words} (none up to {left}, full from {start})"
    top = f"at {start}" if start == end else f"from {start} to {end}"
    return f"{words} (full {top}, none outside {left} to {right})"


def voting_text(rules: "RuleBase") -> str:
    """Return a line that says how the rules combine."""
    if rules.base_votes is None:
        return "The rule with the largest weight x memberships decides; ELSE if none does."
    return "Each rule adds weight x memberships to its class's base vote; the largest sum wins."


def rule_text(rules: "RuleBase") -> str:
    """Return the rules as lines of IF, AND, THEN and ELSE."""
    indent = len(f"{rules.n_rules}. ")
    labels = [for_terminal(str(rule.label)) for rule in rules.rules]
    else_label = for_terminal(str(rules.else_label))
    width = max(map(len, [*labels, else_label])) + 3
    lines = []
    for number, (rule, label) in enumerate(zip(rules.rules, labels, strict=True), start=1):
        first, *others = [for_terminal(condition_text(c)) for c in rule.conditions] or ["anything"]
        lines.append(f"{f'{number}.':<{indent}}IF  {first}")
        lines += [f"{'':{indent}}AND {other}" for other in others]
        lines.append(
            f"{'':{indent}}THEN {label:<{width}}weight {_weight_text(rule.weight)}, "
            + _tally_text(rule.n_decided, rule.n_right)
        )
    tally = _tally_text(rules.n_decided[-1], rules.n_right[-1])
    return "\n".join([*lines, f"ELSE {else_label:<{width + indent}}{tally}", voting_text(rules)])


def rule_frame(rules: "RuleBase") -> pd.DataFrame:
    """Return a table with a row per rule, and a last one for the ELSE."""
    conditions = [" AND ".join(map(condition_text, rule.conditions)) for rule in rules.rules]
    return pd.DataFrame(
        {
            "conditions": [*(text or "anything" for text in conditions), "ELSE"],
            "label": [*(rule.label for rule in rules.rules), rules.else_label],
            "weight": [*rules.weights.tolist(), np.nan],
            "n_conditions": [*map(len, rules.antecedents), 0],
            "n_decided": rules.n_decided,
            "n_right": rules.n_right,
        },
        index=pd.Index([*range(1, rules.n_rules + 1), "ELSE"], name="rule"),
    )


def _readable(breakpoints: Sequence[float]) -> list[str]:
    """Round breakpoints to a hundredth of the narrowest gap between them, or finer."""
    finite = np.unique([point for point in breakpoints if math.isfinite(point)])
    decimals = max(0, 2 - math.floor(math.log10(np.diff(finite).min())))
    rounded = (round(point, decimals) + 0.0 for point in breakpoints)
    return [f"{point:.15g}" for point in rounded]


def _weight_text(weight: float) -> str:
    return f"{weight:.2f}" if weight >= 0.01 else f"{weight:.1g}"


def _tally_text(n_decided: int, n_right: int) -> str:
    return f"decides {n_decided:,} row{'s' * (n_decided != 1)}, {n_right:,} right"
