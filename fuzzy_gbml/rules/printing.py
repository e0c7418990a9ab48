"""A rule base as text and as a table."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fuzzy_gbml.data.columns import Columns
from fuzzy_gbml.escaping import for_terminal, padded, text_width
from fuzzy_gbml.rules.listing import Condition, Listing, Rule
from fuzzy_gbml.terms.terms import ALWAYS, FADING, NEVER
from fuzzy_gbml.utils.wording import counted, shortened

_WIDTH, _NARROWEST_CONDITIONS, _WIDEST_OUTCOME = 110, 50, 24
_MOST_ROUND_DIGITS = 13
_NOWHERE = "not at all"
_SLOPES = "Brackets say where a membership is 1 and where it is 0. In between, it changes evenly."
REWEIGHTED = (
    "The probabilities are reweighted by class weights, so they are not the rates in the data."
)


def condition_text(condition: Condition, columns: Columns) -> str:
    """Return a condition in words, with its breakpoints in the user's units."""
    return f"{condition.feature} is {term_text(condition, columns, _extent(condition, columns))}"


def term_text(condition: Condition, columns: Columns, extent: str = "") -> str:
    """Return what follows "is" in a condition."""
    has_gaps = columns.had_gaps(condition.feature) and not _is_about_gaps(condition, columns)
    return condition.term + extent + ", or missing" * (has_gaps and condition.when_missing == 1)


def condition_lines(rule: Rule, columns: Columns) -> list[str]:
    """Return a rule's conditions in words."""
    return [condition_text(condition, columns) for condition in rule.conditions] or ["anything"]


def figures(listing: Listing) -> list[list[str]]:
    """Return the headings of the figures, and the figures of each rule and of the ELSE."""
    lines = [*listing.rules, listing.otherwise]
    weights = [*(number_text(rule.weight) for rule in listing.rules), ""]
    if (shares := listing.table_shares) is None:  # release 0.1 kept only these counts
        headings = ["decides" if listing.base_votes is None else "leads", "right"]
        cells = [[f"{rule.n_decided:,}", f"{rule.n_right:,}"] for rule in lines]
    else:
        headings = ["holds for", "class there", "in table"]
        cells = [_share_texts(rule, shares[rule.label]) for rule in lines]
    return [["weight", *headings], *([w, *row] for w, row in zip(weights, cells, strict=True))]


def introduction(listing: Listing) -> str:
    """Return a sentence on the training rows."""
    rows = counted(sum(rule.n_decided for rule in (*listing.rules, listing.otherwise)), "row")
    if listing.table_shares is None:
        return f"{rows}."
    rarest_last = sorted(listing.table_shares.items(), key=lambda item: -item[1])
    return f"{rows}: {shortened([f'{percent(share)} {label}' for label, share in rarest_last])}."


def notes(listing: Listing) -> list[str]:
    """Return the sentences that a reader needs, beside the rules, to classify a row by hand."""
    holds = " A rule holds where they multiply to at least 0.5." * (
        listing.table_shares is not None
    )
    before = "Before costs, the" if listing.costs else "The"
    if listing.base_votes is None:
        lines = [
            f"{before} rule with the largest weight x memberships decides; "
            f"ELSE if none does.{holds}"
        ]
    elif not listing.rules:
        lines = [f"There are no rules. {base_votes_text(listing)} {before} highest wins."]
    else:
        lines = [
            f"Each rule adds weight x memberships to its class's score.{holds}",
            f"{base_votes_text(listing)} {before} highest wins; "
            f"the probabilities are their softmax.",
        ]
    return [*lines, *_slope_notes(listing), *_gap_notes(listing), *probability_notes(listing)]


def probability_notes(listing: Listing) -> list[str]:
    """Return what there is to say on class weights and on costs."""
    lines = [REWEIGHTED] * listing.is_reweighted
    if costs := listing.costs:
        prices = ", ".join(f"{cost:.12g} for {label}" for label, cost in costs.items())
        dearest = max(costs, key=costs.__getitem__)
        threshold = percent(min(costs.values()) / sum(costs.values()))
        decision = (
            f"{dearest} is predicted where its probability is above {threshold}"
            if len(costs) == 2
            else "the class with the largest cost x probability is predicted"
        )
        lines.append(f"A missed row costs {prices}, so {decision}.")
    return lines


def else_text(listing: Listing) -> str:
    """Return what follows ELSE."""
    label, default = listing.otherwise.label, listing.default_label
    return f"{label}" if label == default else f"{label} (with the costs, {default})"


def base_votes_text(listing: Listing) -> str:
    """Return a sentence that lists the base votes, or nothing under the single winner."""
    if listing.base_votes is None:
        return ""
    votes = (f"{label} = {number_text(vote)}" for label, vote in listing.base_votes.items())
    return f"Scores start at {', '.join(votes)}."


def number_text(number: float) -> str:
    """Return a weight, vote or membership to two decimals, or to one digit if it is smaller."""
    return f"{number + 0.0:.2f}" if abs(number) >= 0.01 or number == 0 else f"{number:.1g}"


def percent(share: float, apart_from: float | None = None) -> str:
    """Return a share with the fewest decimals that tell it from none, from all and from another."""
    others = [
        other for other in (0, 1, apart_from) if other is not None and abs(other - share) > 1e-9
    ]
    decimals = next((n for n in range(4) if all(abs(o - share) >= 0.01 / 10**n for o in others)), 4)
    return f"{share:.{decimals}%}"


def rule_text(listing: Listing) -> str:
    """Return the rules as lines of IF, AND, THEN and ELSE, with their figures in columns."""
    headings, *rows = figures(listing)
    thens = ["", *(f"THEN {for_terminal(rule.label)}" for rule in listing.rules), ""]
    outcomes = [then * (text_width(then) <= _WIDEST_OUTCOME) for then in thens]
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    outcome_width = max(map(text_width, outcomes))
    tails = [
        "  ".join([padded(outcome, outcome_width), *map(str.rjust, cells, widths, strict=True)])
        for outcome, cells in zip(outcomes, [headings, *rows], strict=True)
    ]
    indent = len(f"{len(listing.rules)}. ")
    room = max(_WIDTH - text_width(tails[0]) - 2, _NARROWEST_CONDITIONS)
    blocks = [
        [""],
        *(
            _if_lines(rule, listing.columns, f"{i}.".ljust(indent))
            for i, rule in enumerate(listing.rules, 1)
        ),
    ]
    blocks.append([f"ELSE {for_terminal(else_text(listing))}"])
    for block, then, outcome in zip(blocks, thens, outcomes, strict=True):
        block += [" " * indent + then] * (then != outcome)
    width = max(w for block in blocks if (w := text_width(block[-1])) <= room)
    lines = [_wrapped(introduction(listing))]
    for block, tail in zip(blocks, tails, strict=True):
        *above, last = block if text_width(block[-1]) <= room else [*block, ""]
        lines += [*above, f"{padded(last, width)}  {tail}".rstrip()]
    return "\n".join([*lines, "", *map(_wrapped, notes(listing))])


def rule_frame(listing: Listing) -> pd.DataFrame:
    """Return a table with a row per rule, and a last one for the ELSE."""
    lines = [*listing.rules, listing.otherwise]
    conditions = [" AND ".join(condition_lines(rule, listing.columns)) for rule in listing.rules]
    columns: dict[str, Any] = {
        "conditions": [*conditions, "ELSE"],
        "label": [rule.label for rule in lines],
        "weight": [*(rule.weight for rule in listing.rules), np.nan],
        "n_conditions": [len(rule.conditions) for rule in lines],
    }
    for name in "coverage", "confidence", "n_decided", "n_right":
        columns[name] = [getattr(rule, name) for rule in lines]
    columns["when_missing"] = [tuple(c.when_missing for c in rule.conditions) for rule in lines]
    if listing.base_votes is not None:
        columns["base_votes"] = [*[None] * len(listing.rules), listing.base_votes]
    if listing.costs:
        columns["cost"] = [listing.costs[rule.label] for rule in lines]
    return pd.DataFrame(columns, pd.Index([*range(1, len(lines)), "ELSE"], name="rule"))


def _if_lines(rule: Rule, columns: Columns, number: str) -> list[str]:
    lines = []
    for i, text in enumerate(condition_lines(rule, columns)):
        start = f"{' ' * len(number)}AND " if i else f"{number}IF  "
        lines += _wrapped(text, start, " " * (len(start) + 2)).split("\n")
    return lines


def _share_texts(rule: Rule, in_table: float) -> list[str]:
    if not rule.coverage or rule.confidence is None:
        return ["no row", "", percent(in_table)]
    return [
        percent(rule.coverage),
        percent(rule.confidence, in_table),
        percent(in_table, rule.confidence),
    ]


def _is_about_gaps(condition: Condition, columns: Columns) -> bool:
    """Tell "is missing" and "is not missing" from conditions on a value."""
    if condition.breakpoints is not None:
        return condition.breakpoints in (NEVER, ALWAYS)
    return len(condition.categories) in (0, len(columns.categories_of(condition.feature)))


def _slope_notes(listing: Listing) -> list[str]:
    conditions = (c for rule in listing.rules for c in rule.conditions)
    has_slopes = any(_NOWHERE in _extent(c, listing.columns) for c in conditions)
    return [_SLOPES] * has_slopes


def _gap_notes(listing: Listing) -> list[str]:
    columns, by_rule, has_unmet = listing.columns, [], False
    for number, rule in enumerate(listing.rules, start=1):
        gapped = [
            c
            for c in rule.conditions
            if columns.had_gaps(c.feature) and not _is_about_gaps(c, columns)
        ]
        has_unmet |= any(c.when_missing == 0 for c in gapped)
        partial = (c for c in gapped if 0 < c.when_missing < 1)
        if text := ", ".join(f"{c.feature} {number_text(c.when_missing)}" for c in partial):
            by_rule.append(f"{number}: {text}")
    if by_rule:
        rest = " Elsewhere it is 0, unless the rule says otherwise." * has_unmet
        return [f"A missing value's membership, in rule {'; '.join(by_rule)}.{rest}"]
    return ["A missing value meets no condition, unless the rule says so."] * has_unmet


def _extent(condition: Condition, columns: Columns) -> str:
    """Return, in brackets, what the name of a term leaves unsaid of its breakpoints."""
    points = condition.breakpoints
    if points is None or points in (NEVER, ALWAYS):
        return ""
    left, start, end, right = _readable(points)
    if math.isinf(points[0]):
        name, full, none = f"at most {end}", f"up to {end}", f"from {right}"
    elif math.isinf(points[3]):
        name, full, none = f"at least {start}", f"from {start}", f"up to {left}"
    else:
        name, none = f"from {start} to {end}", f"outside {left} to {right}"
        full = f"at {start}" if start == end else f"{start} to {end}"
    if condition.term.startswith(name + FADING):
        return ""
    is_said = condition.term in (name, start, end)
    gaps = [b - a for a, b in (points[:2], points[2:]) if math.isfinite(a)]
    is_crisp = all(gap == 0 for gap in gaps)
    if is_said and columns.is_whole(condition.feature) and all(gap <= 1 for gap in gaps):
        return ""
    if is_crisp:
        return "" if is_said else f" ({full})"
    return f" ({_NOWHERE} {none})" if is_said else f" ({full}; {_NOWHERE} {none})"


def _readable(breakpoints: Sequence[float]) -> list[str]:
    """Write round breakpoints exactly, and others to a hundredth of the narrowest gap or finer."""
    finite = np.unique([point for point in breakpoints if math.isfinite(point)])
    if len(finite) < 2 or all(float(f"{p:.{_MOST_ROUND_DIGITS}g}") == p for p in breakpoints):
        return [f"{point + 0.0:.15g}" for point in breakpoints]
    decimals = max(0, 2 - math.floor(math.log10(np.diff(finite).min())))
    return [f"{round(point, decimals) + 0.0:.15g}" for point in breakpoints]


def _wrapped(text: str, start: str = "", indent: str = "") -> str:
    return textwrap.fill(
        for_terminal(text),
        _WIDTH,
        initial_indent=start,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
