"""A rule base as a Python function that needs the standard library alone."""

import builtins
import inspect
import keyword
import textwrap
from string import Template

from fuzzy_gbml.data.categories import category_text, match_keys
from fuzzy_gbml.rules.listing import Condition, Listing, Rule
from fuzzy_gbml.terms.degrees import NEGLIGIBLE
from fuzzy_gbml.terms.terms import sloped

# Users' text enters these templates through repr() only, and never in a comment or docstring.
_FUNCTION = Template('''\
def ${name}_proba(row):
    """Return each class's probability$reweighted, by label."""
    return _${name}_decision(row)[1]


def $name(row):
    """Return the label of a row: a mapping by column name, or values in the training order.

    None and NaN are missing values.
    """
    return _${name}_decision(row)[0]


def _${name}_decision(row):
    import re
    import struct
    import unicodedata
    from math import exp, inf, log

    positions = $positions
    categories = $categories
    named = {str(key): value for key, value in row.items()} if hasattr(row, "items") else None

    def single(number):  # the model rounds to float32, and that decides its ties
        return struct.unpack("f", struct.pack("f", number))[0]

    def cell(column):
        value = row[positions[column]] if named is None else named[column]
        value = value.item() if hasattr(value, "item") else value  # a numpy scalar
        is_missing = value is None or type(value).__name__ == "NAType" or value != value
        return None if is_missing else value

    def fuzzy(column, term, left, start, end, right, when_missing):
        value, degree = cell(column), when_missing
        if value is not None:
            x = float(value)
            rising = float(left < 0) if abs(left) == inf else (x - left) * (1 / (start - left))
            falling = 1.0 if right == inf else (right - x) * (1 / (right - end))
            degree = min(rising, falling, 1.0)
        return degree if degree >= $negligible else 0.0

$match_keys
    def crisp(column, matching, when_missing, when_unseen):
        if (value := cell(column)) is None:
            return when_missing
        if (text := match_keys(value)[0][1:]) in categories[column]:
            return float(text in matching)
        for level, key in enumerate(match_keys(value)):
            found = [name for name in categories[column] if match_keys(name)[level] == key]
            if len(found) == 1:
                return float(found[0] in matching)
        return when_unseen

    def vote(weight, *memberships):
        strength = single(weight)
        for membership in memberships:
            strength = single(strength * single(membership))
        return strength

    def first_greatest(gains):
        winner, best = None, -inf
        for label, gain in gains.items():
            winner, best = label if gain > best + $tie_margin else winner, max(best, gain)
        return winner

    votes = [
$votes    ]
    costs = $costs  # of missing each class
$decision''')
_SINGLE_WINNER = Template("""\
    scores = dict.fromkeys(costs, 0.0)
    for label, strength in votes:
        scores[label] = max(scores[label], strength)
    if [0.0, *scores.values()].count(max(scores.values())) > 1:
        return $else_label, $class_shares
    winner = first_greatest({label: scores[label] * costs[label] for label in scores})
    return winner, {label: score / sum(scores.values()) for label, score in scores.items()}
""")
_SUMMED = Template("""\
    scores = $base_votes
    for label, strength in votes:
        scores[label] += strength
    odds = {label: exp(score - max(scores.values())) for label, score in scores.items()}
    winner = first_greatest({label: scores[label] + log(costs[label]) for label in scores})
    return winner, {label: odds[label] / sum(odds.values()) for label in odds}
""")


def to_python(listing: Listing, name: str = "predict") -> str:
    """Return the source of functions from one row to its label, and to its probabilities."""
    if not name.isidentifier() or keyword.iskeyword(name) or hasattr(builtins, name):
        raise ValueError(f"{name!r} cannot be the name of the function.")
    columns = listing.columns
    used = {condition.feature for rule in listing.rules for condition in rule.conditions}
    positions = {name: i for i, name in enumerate(columns.names) if name in used}
    categories = {name: [*map(category_text, columns.categories_of(name))] for name in positions}
    return _FUNCTION.substitute(
        name=name,
        positions=repr(positions),
        categories=repr({name: texts for name, texts in categories.items() if texts}),
        match_keys=textwrap.indent(inspect.getsource(match_keys), "    "),
        negligible=NEGLIGIBLE,
        tie_margin=listing.tie_margin,
        costs=repr(listing.costs or dict.fromkeys(listing.class_shares, 1)),
        reweighted=", reweighted by class weights" * listing.is_reweighted,
        votes="".join(_vote(rule, number) for number, rule in enumerate(listing.rules, start=1)),
        decision=_decision(listing),
    )


def _decision(listing: Listing) -> str:
    if listing.base_votes is None:
        return _SINGLE_WINNER.substitute(
            else_label=repr(listing.default_label), class_shares=repr(listing.class_shares)
        )
    return _SUMMED.substitute(base_votes=repr(listing.base_votes))


def _vote(rule: Rule, number: int) -> str:
    memberships = (f"    {_membership(condition)}," for condition in rule.conditions)
    lines = [f"({rule.label!r}, vote(  # rule {number}", f"    {rule.weight},", *memberships, ")),"]
    return "".join(f"        {line}\n" for line in lines)


def _membership(condition: Condition) -> str:
    feature, name, breakpoints, when_missing, categories, when_unseen = condition
    if breakpoints is not None:
        return f"fuzzy{(feature, name, *sloped([breakpoints])[0].tolist(), when_missing)!r}"
    return f"crisp{(feature, [*map(category_text, categories)], when_missing, when_unseen)!r}"
