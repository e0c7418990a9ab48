"""A rule base as a Python function that needs the standard library alone."""

import builtins
import inspect
import keyword
import textwrap
from string import Template
from typing import TYPE_CHECKING

import numpy as np

from fuzzy_gbml.data.categories import category_text, match_keys
from fuzzy_gbml.terms.terms import NEGLIGIBLE

if TYPE_CHECKING:
    from fuzzy_gbml.rules.rule_base import RuleBase

# Users' text enters these templates through repr() only, and never in a comment or docstring.
_FUNCTION = Template('''\
def $name(row):
    """Return the label of a row: a mapping by column name, or values in the training order.

    None and NaN are missing values. A new category counts as one.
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
            rising = 1.0 if left == -inf else (float(value) - left) * (1 / (start - left))
            falling = 1.0 if right == inf else (right - float(value)) * (1 / (right - end))
            degree = min(rising, falling, 1.0)
        return degree if degree >= $negligible else 0.0

$match_keys
    def category(column):  # None if it is missing or new
        value = cell(column)
        if value is None or match_keys(value)[0][1:] in categories[column]:
            return None if value is None else match_keys(value)[0][1:]
        for level, key in enumerate(match_keys(value)):
            found = [name for name in categories[column] if match_keys(name)[level] == key]
            if len(found) == 1:
                return found[0]
        return None

    def crisp(column, matching, when_missing):
        found = category(column)
        return when_missing if found is None else float(found in matching)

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


def to_python(rules: "RuleBase", name: str = "predict") -> str:
    """Return the source of a function from one row to the label that `rules.predict` gives."""
    if not name.isidentifier() or keyword.iskeyword(name) or hasattr(builtins, name):
        raise ValueError(f"{name!r} cannot be the name of the function.")
    return _FUNCTION.substitute(
        name=name,
        positions=repr({rules.columns.names[column]: column for column in rules.used_columns}),
        categories=repr(_categories(rules)),
        match_keys=textwrap.indent(inspect.getsource(match_keys), "    "),
        negligible=NEGLIGIBLE,
        votes="".join(_vote(rules, rule) for rule in range(rules.n_rules)),
        decision=_decision(rules),
    )


def _categories(rules: "RuleBase") -> dict[str, list[str]]:
    names, categories = rules.columns.names, rules.columns.categories
    return {
        names[i]: [*map(category_text, own)] for i in rules.used_columns if (own := categories[i])
    }


def _decision(rules: "RuleBase") -> str:
    if rules.base_votes is None:
        return _SINGLE_WINNER.substitute(
            else_label=repr(_labels(rules)[rules.class_shares.argmax()])
        )
    votes = dict(zip(_labels(rules), rules.base_votes.tolist(), strict=True))
    return _SUMMED.substitute(base_votes=repr(votes))


def _vote(rules: "RuleBase", rule: int) -> str:
    label = _labels(rules)[rules.consequents[rule]]
    lines = [
        f"({label!r}, vote(  # rule {rule + 1}",
        f"    {rules.weights[rule]!s},",
        *(f"    {_membership(rules, term)}," for term in rules.antecedents[rule]),
        ")),",
    ]
    return "".join(f"        {line}\n" for line in lines)


def _membership(rules: "RuleBase", term: int) -> str:
    feature, name, breakpoints, when_missing = rules.condition(term)
    if breakpoints is not None:
        return f"fuzzy{(feature, name, *breakpoints, when_missing)!r}"
    categories = rules.columns.categories[rules.terms.columns[term]] or ()
    *known, when_missing = rules.terms.memberships(term, np.r_[: len(categories), np.nan]).tolist()
    matching = [category_text(c) for c, degree in zip(categories, known, strict=True) if degree]
    return f"crisp{(feature, matching, when_missing)!r}"


def _labels(rules: "RuleBase") -> list[object]:
    """Return the labels as built-in types: an array of objects may hold numpy's own strings."""
    return [str(label) if isinstance(label, str) else label for label in rules.classes.tolist()]
