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
def $name(row):
    """Return the label of a row: a mapping by column name, or values in the training order.

    None and NaN are missing values.
    """
    import re
    import struct
    import unicodedata
    from math import inf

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

    votes = [
$votes    ]
$decision''')
_SINGLE_WINNER = Template("""\
    best = max((strength for _, strength in votes), default=0.0)
    winners = {label for label, strength in votes if strength == best}
    return winners.pop() if best > 0 and len(winners) == 1 else $else_label
""")
_SUMMED = Template("""\
    scores = $base_votes
    for label, strength in votes:
        scores[label] += strength
    return max(scores, key=scores.get)
""")


def to_python(listing: Listing, name: str = "predict") -> str:
    """Return the source of a function from one row to the label that the rules give it."""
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
        votes="".join(_vote(rule, number) for number, rule in enumerate(listing.rules, start=1)),
        decision=_decision(listing),
    )


def _decision(listing: Listing) -> str:
    if listing.base_votes is None:
        return _SINGLE_WINNER.substitute(else_label=repr(listing.otherwise.label))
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
