"""A rule base as one SELECT in standard SQL."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from fuzzy_gbml.data.categories import Category, category_text
from fuzzy_gbml.rules.listing import Condition, Listing, Rule
from fuzzy_gbml.terms.degrees import NEGLIGIBLE
from fuzzy_gbml.terms.terms import ALWAYS, NEVER

# The model compares strengths in float32, which cannot tell smaller differences.
_SAME = "0.99999994e0"
_LARGEST_EXPONENT = 700
_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


def to_sql(listing: Listing, table: str | Sequence[str], copy: str | Sequence[str] = ()) -> str:
    """Return a query with `prediction` and a `probability_LABEL` per class, for each row."""
    copied = [copy] if isinstance(copy, str) else [*copy]
    passed = [f"copied_{i}" for i in range(len(copied))]
    source = ".".join(map(_name, [table] if isinstance(table, str) else table))
    votes = [f"{_vote(rule, listing)} AS rule_{n}" for n, rule in enumerate(listing.rules, 1)]
    # With the table's alias, SQLite cannot take the name of an absent column for a string.
    kept = [f"t.{_name(name)} AS {alias}" for name, alias in zip(copied, passed, strict=True)]
    query = _select([*kept, *votes] or ["1 AS one"], f"{source} AS t")
    is_summed = listing.base_votes is not None
    scores = _summed_scores(listing) if is_summed else _strongest_votes(listing)
    query = _select(
        [*passed, *(f"{s} AS score_{i}" for i, s in enumerate(scores))], _inner(query, "votes")
    )
    prediction, probabilities = _summed(listing) if is_summed else _single_winner(listing)
    names = [f"probability_{label}" for label in listing.class_shares]
    outputs = [
        *(f"{alias} AS {_name(name)}" for name, alias in zip(copied, passed, strict=True)),
        f"{prediction} AS prediction",
        *(f"{p} AS {_name(name)}" for p, name in zip(probabilities, names, strict=True)),
    ]
    # No user's text goes into a comment.
    remark = "-- The probabilities are reweighted by class weights.\n" * listing.is_reweighted
    return f"{remark}{_select(outputs, _inner(query, 'scores'))}\n"


def _select(columns: list[str], source: str) -> str:
    return "SELECT\n  " + ",\n  ".join(columns) + f"\nFROM {source}"


def _inner(query: str, alias: str) -> str:
    return f"(\n{query}\n) AS {alias}"


def _rules_of(listing: Listing, label: Any) -> list[str]:
    return [f"rule_{n}" for n, rule in enumerate(listing.rules, 1) if rule.label == label]


def _summed_scores(listing: Listing) -> list[str]:
    votes = (listing.base_votes or {}).items()
    return [" + ".join([_number(vote), *_rules_of(listing, label)]) for label, vote in votes]


def _summed(listing: Listing) -> tuple[str, list[str]]:
    votes, costs = listing.base_votes or {}, listing.costs
    names = [f"score_{i}" for i in range(len(votes))]
    gains = [
        f"{n} + {_number(math.log(costs[c]))}" if costs else n
        for n, c in zip(names, votes, strict=True)
    ]
    slack = f" - {_number(listing.tie_margin)}" * bool(listing.tie_margin)
    labels = [*map(_literal, votes)]
    highest = max(
        v + sum(r.weight for r in listing.rules if r.label == c) for c, v in votes.items()
    )
    shift = f" - {_number(round(highest) - _LARGEST_EXPONENT)}" * (highest > _LARGEST_EXPONENT)
    odds = [f"EXP({name}{shift})" for name in names]
    return _case(_first_greatest(gains, labels, slack), labels[-1]), [
        f"{o} / ({' + '.join(odds)})" for o in odds
    ]


def _strongest_votes(listing: Listing) -> list[str]:
    """Return each class's greatest vote. Not every database has GREATEST."""
    by_class = (_rules_of(listing, label) or ["0e0"] for label in listing.class_shares)
    return [_case(_first_greatest(votes, votes), votes[-1]) for votes in by_class]


def _first_greatest(
    values: list[str], results: list[str], slack: str = ""
) -> list[tuple[str, str]]:
    """Return the branches of a CASE for the first greatest value, all but the last one's."""
    return [
        (" AND ".join(f"{value} >= {other}{slack}" for other in values[i + 1 :]), results[i])
        for i, value in enumerate(values[:-1])
    ]


def _single_winner(listing: Listing) -> tuple[str, list[str]]:
    names, costs = [f"score_{i}" for i in range(len(listing.class_shares))], listing.costs
    wins = [
        " AND ".join(f"{name} * {_SAME} > {other}" for other in names if other != name)
        or f"{name} > 0"
        for name in names
    ]
    is_decided = " OR ".join(f"({test})" for test in wins)
    labels, otherwise = [*map(_literal, listing.class_shares)], _literal(listing.default_label)
    prediction = _case(zip(wins, labels, strict=True), otherwise)
    if costs:
        gains = [f"{n} * {_number(cost)}" for n, cost in zip(names, costs.values(), strict=True)]
        branches = [
            (f"NOT ({is_decided})", otherwise),
            *_first_greatest(gains, labels, f" * {_SAME}"),
        ]
        prediction = _case(branches, labels[-1])
    return prediction, [
        _case([(is_decided, f"{name} / ({' + '.join(names)})")], _number(share))
        for name, share in zip(names, listing.class_shares.values(), strict=True)
    ]


def _vote(rule: Rule, listing: Listing) -> str:
    memberships = (
        _among(c, listing.columns.categories_of(c.feature))
        if c.breakpoints is None
        else _trapezoid(c, is_exact=listing.base_votes is None)
        for c in rule.conditions
    )
    return "\n    * ".join([_number(rule.weight), *memberships])


def _trapezoid(condition: Condition, is_exact: bool) -> str:
    """`is_exact` drops the residue at a foot, which would keep a row from the ELSE."""
    points, column = condition.breakpoints or NEVER, f"t.{_name(condition.feature)}"
    branches = [(f"{column} IS NULL", _number(condition.when_missing))]
    if points in (NEVER, ALWAYS):
        return _case(branches, _number(points == ALWAYS))
    (left, start, end, right), x = points, f"CAST({column} AS DOUBLE PRECISION)"
    sides = (
        (left, start, "<", f"({x} - {_number(left)}) / {_number(start - left)}"),
        (right, end, ">", f"({_number(right)} - {x}) / {_number(right - end)}"),
    )
    for foot, top, beyond, slope in (side for side in sides if math.isfinite(side[0])):
        is_out = (
            f"{slope} < {_number(NEGLIGIBLE)}"
            if is_exact and foot != top
            else f"{x} {beyond} {_number(foot)}"
        )
        branches.append((is_out, "0e0"))
        branches += [(f"{x} {beyond} {_number(top)}", slope)] * (foot != top)
    return _case(branches, "1e0")


def _among(condition: Condition, categories: Sequence[Category]) -> str:
    column = f"t.{_name(condition.feature)}"
    value, forms = _matching(column, categories)
    branches = [(f"{column} IS NULL", _number(condition.when_missing))]
    for is_member in True, False:
        own = (
            f
            for c, each in zip(categories, forms, strict=True)
            if (c in condition.categories) == is_member
            for f in each
        )
        if listed := ", ".join(own):
            branches.append((f"{value} IN ({listed})", _number(is_member)))
    return _case(branches, _number(condition.when_unseen))


def _matching(column: str, categories: Sequence[Category]) -> tuple[str, list[list[str]]]:
    """Return an expression for a cell, and the literals that it may equal for each category."""
    if not any(isinstance(category, str | bool) for category in categories):
        return f"CAST({column} AS DOUBLE PRECISION)", [[_number(c)] for c in categories]
    text, texts = f"CAST({column} AS VARCHAR)", [*map(category_text, categories)]
    forms = [_spellings(each) for each in texts]
    if len({form for own in forms for form in own}) < sum(map(len, forms)):  # as in AA, Aa and aa
        return text, [[_literal(each)] for each in texts]
    return f"LOWER(TRIM({text}))", [[*map(_literal, own)] for own in forms]


def _spellings(text: str) -> list[str]:
    """Return what LOWER and TRIM may make of a category; SQLite lowers only A to Z."""
    text = text.strip(" ")
    digits = {"true": "1", "false": "0"}.get(text.lower(), text)
    numbers = [digits, f"{digits}.0"] * digits.isdecimal()
    return [*dict.fromkeys([text.lower(), text.translate(_ASCII_LOWER), *numbers])]


def _case(branches: Iterable[tuple[str, str]], otherwise: str) -> str:
    whens = "".join(f" WHEN {test} THEN {result}" for test, result in branches)
    return f"CASE{whens} ELSE {otherwise} END" if whens else otherwise


def _number(value: Any) -> str:
    """Return a literal with an exponent, which makes it a double, and no decimal or integer."""
    text = repr(float(value)).removesuffix(".0")
    text = text if "e" in text else f"{text}e0"
    return f"({text})" if text.startswith("-") else text


def _literal(value: Category) -> str:
    if isinstance(value, str):
        return _quoted(value, "'")
    return str(value).upper() if isinstance(value, int) else _number(value)


def _name(name: str) -> str:
    return _quoted(str(name), '"')


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the NUL character in {text!r}.")
    return quote + text.replace(quote, 2 * quote) + quote
