"""A rule base as text and as a table."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fuzzy_gbml.escaping import for_terminal

if TYPE_CHECKING:
    from fuzzy_gbml.rules.rule_base import Condition, Rule, RuleBase

_NOTE_WIDTH = 100
_MOST_ROUND_DIGITS = 13


def condition_text(condition: "Condition") -> str:
    """Return a condition in words, with its breakpoints in the user's units."""
    return f"{condition.feature} is {term_text(condition)}"


def term_text(condition: "Condition") -> str:
    """Return a condition's term, with its breakpoints in the user's units."""
    if condition.breakpoints is None:
        return condition.term
    left, start, end, right = _readable(condition.breakpoints)
    if math.isinf(condition.breakpoints[0]):
        return f"{condition.term} (full up to {end}, none from {right})"
    if math.isinf(condition.breakpoints[3]):
        return f"{condition.term} (none up to {left}, full from {start})"
    top = f"at {start}" if start == end else f"from {start} to {end}"
    return f"{condition.term} (full {top}, none outside {left} to {right})"


def condition_lines(rule: "Rule") -> list[str]:
    """Return a rule's conditions in words."""
    return [*map(condition_text, rule.conditions)] or ["anything"]


def notes(rules: "RuleBase") -> list[str]:
    """Return the sentences that a reader needs, beside the rules, to classify a row by hand."""
    if rules.base_votes is None:
        lines = ["The rule with the largest weight x memberships decides; ELSE if none does."]
    elif not rules.n_rules:
        lines = ["There are no rules, so the largest base vote wins.", base_votes_text(rules)]
    else:
        lines = [
            "Each rule adds weight x memberships to its class's base vote; the largest sum wins.",
            base_votes_text(rules),
            "The probabilities are the softmax of the sums. "
            "The winning class's strongest rule leads a row.",
        ]
    when_missing = [
        f"({number}) {' '.join(number_text(c.when_missing) for c in rule.conditions)}"
        for number, rule in enumerate(rules.rules, start=1)
        if rule.conditions
    ]
    if when_missing:
        lines.append(f"Memberships of a missing value, by rule: {', '.join(when_missing)}.")
    return lines


def base_votes_text(rules: "RuleBase") -> str:
    """Return a sentence that lists the base votes, or nothing under the single winner."""
    if rules.base_votes is None:
        return ""
    votes = zip(rules.classes.tolist(), rules.base_votes, strict=True)
    return f"Base votes: {', '.join(f'{label} = {number_text(vote)}' for label, vote in votes)}."


def role(rules: "RuleBase") -> str:
    """Return what a rule does to the rows in its tally: with summed votes, none decides alone."""
    return "decides" if rules.base_votes is None else "leads"


def number_text(number: float) -> str:
    """Return a weight, vote or membership to two decimals, or to one digit if it is smaller."""
    return f"{number + 0.0:.2f}" if abs(number) >= 0.01 or number == 0 else f"{number:.1g}"


def rule_text(rules: "RuleBase") -> str:
    """Return the rules as lines of IF, AND, THEN and ELSE."""
    indent = len(f"{rules.n_rules}. ")
    labels = [for_terminal(rule.label) for rule in rules.rules]
    else_label = for_terminal(rules.else_label)
    width = max(map(len, [*labels, else_label])) + 3
    lines = []
    for number, (rule, label) in enumerate(zip(rules.rules, labels, strict=True), start=1):
        first, *others = map(for_terminal, condition_lines(rule))
        lines.append(f"{f'{number}.':<{indent}}IF  {first}")
        lines += [f"{'':{indent}}AND {other}" for other in others]
        lines.append(
            f"{'':{indent}}THEN {label:<{width}}weight {number_text(rule.weight)}, "
            + _tally_text(role(rules), rule.n_decided, rule.n_right)
        )
    tally = _tally_text("decides", rules.n_decided[-1], rules.n_right[-1])
    lines += [f"ELSE {else_label:<{width + indent}}{tally}", ""]
    return "\n".join([*lines, *map(_wrapped, notes(rules))])


def rule_frame(rules: "RuleBase") -> pd.DataFrame:
    """Return a table with a row per rule, and a last one for the ELSE."""
    conditions = [" AND ".join(condition_lines(rule)) for rule in rules.rules]
    when_missing = [tuple(c.when_missing for c in rule.conditions) for rule in rules.rules]
    columns = {
        "conditions": [*conditions, "ELSE"],
        "label": [*(rule.label for rule in rules.rules), rules.else_label],
        "weight": [*(rule.weight for rule in rules.rules), np.nan],
        "n_conditions": [*map(len, rules.antecedents), 0],
        "n_decided": rules.n_decided,
        "n_right": rules.n_right,
        "when_missing": [*when_missing, ()],
    }
    if rules.base_votes is not None:
        votes = dict(zip(rules.classes.tolist(), rules.base_votes.tolist(), strict=True))
        columns["base_votes"] = [*[None] * rules.n_rules, votes]
    return pd.DataFrame(columns, pd.Index([*range(1, rules.n_rules + 1), "ELSE"], name="rule"))


def _readable(breakpoints: Sequence[float]) -> list[str]:
    """Write round breakpoints exactly, and others to a hundredth of the narrowest gap or finer."""
    if all(float(f"{point:.{_MOST_ROUND_DIGITS}g}") == point for point in breakpoints):
        return [f"{point + 0.0:.15g}" for point in breakpoints]
    finite = np.unique([point for point in breakpoints if math.isfinite(point)])
    decimals = max(0, 2 - math.floor(math.log10(np.diff(finite).min())))
    rounded = (round(point, decimals) + 0.0 for point in breakpoints)
    return [f"{point:.15g}" for point in rounded]


def _tally_text(verb: str, n_decided: int, n_right: int) -> str:
    if not n_decided:
        return f"{verb} no row"
    return f"{verb} {n_decided:,} row{'s' * (n_decided != 1)}, {n_right:,} right"


def _wrapped(note: str) -> str:
    """Break a long note after its commas, so that each rule's numbers stay together."""
    lines = [""]
    for part in for_terminal(note).split(", "):
        if lines[-1] and len(lines[-1]) + len(part) >= _NOTE_WIDTH:
            lines.append("  ")
        lines[-1] += f"{part}, "
    return "\n".join(map(str.rstrip, lines)).removesuffix(",")
