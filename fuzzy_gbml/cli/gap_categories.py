"""Categories, such as None, that `pandas.read_csv` takes for gaps.

A saved model must predict the same on what pandas reads, where such a category and an empty cell
are both NaN. So in the models of `fit` the two are one.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from fuzzy_gbml.cli.shared import note
from fuzzy_gbml.readers.numbers import MISSING
from fuzzy_gbml.readers.options import counted
from fuzzy_gbml.rule_base import RuleBase

_LIKE_GAPS = MISSING | {"None"}  # only ARFF and KEEL can declare the others as categories


def fill_gaps(X: pd.DataFrame) -> dict[int, str]:
    """Put each column's gap-like category in its gaps. Return those categories by position."""
    found = {}
    for position in np.flatnonzero(X.dtypes == "category").tolist():
        column = X.iloc[:, position]
        if spellings := [text for text in column.cat.categories if text in _LIKE_GAPS]:
            found[position] = category = spellings[0]
            column = column.cat.remove_categories(spellings[1:])
            if n_gaps := column.isna().sum():
                note(f"In {column.name!r}, counted {counted(n_gaps, 'gap')} as {category!r}.")
                X.isetitem(position, column.fillna(category))
    return found


def with_gaps_as(categories: dict[int, str], rules: RuleBase) -> RuleBase:
    """Return rules under which a gap in these columns meets the same terms as their category."""
    when_missing = rules.terms.when_missing.copy()
    for position, category in categories.items():
        code = (rules.columns.categories[position] or ()).index(category)
        for term in np.flatnonzero(rules.terms.columns == position).tolist():
            when_missing[term] = rules.terms.memberships(term, np.array([code]))[0]
    return replace(rules, terms=replace(rules.terms, when_missing=when_missing))
