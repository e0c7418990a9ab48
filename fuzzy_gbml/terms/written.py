"""A condition that a user wrote, as a term."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fuzzy_gbml.data.categories import code_of, codes_by_key
from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.terms.naming import Spread, name_categories, names_by_numbers
from fuzzy_gbml.terms.terms import NEVER, Term, Terms
from fuzzy_gbml.terms.vocabulary import checked_breakpoints
from fuzzy_gbml.utils.wording import listed


def written_term(key: Any, written: Any, data: TrainingData, known: Sequence[Term]) -> Term:
    """Return the term for categories, breakpoints, the name of a `known` term, or None."""
    column = data.columns.position_of(key, "add")
    categories, values = data.columns.categories[column], data.values[:, column]
    others = [*dict.fromkeys(term for term in known if term.column == column)]
    if written is None:
        return Term(column, "missing", None if categories else NEVER, 1.0)
    if np.isnan(values).all():
        raise ValueError(f"Column {key!r} has no value in these rows.")
    if categories is not None:
        members = [written] if np.ndim(written) == 0 else [*written]
        codes = [code_of(member, codes_by_key(categories)) for member in members]
        if None in codes or not codes:
            raise ValueError(
                f"The categories of {key!r} are {listed(categories)}; got {written!r}."
            )
        own = tuple(sorted({code for code in codes if code is not None}))
        term = Term(column, name_categories(own, categories, None), None, 0.0, own)
    elif isinstance(written, str):
        if not (named := [term for term in others if term.name == written]):
            raise ValueError(
                f"The model has no term {written!r} of {key!r}: give four breakpoints."
            )
        return named[0]
    else:
        points = checked_breakpoints(written, key, "in a new rule")
        plain, exact = names_by_numbers(points, Spread(values))
        term = Term(column, exact if plain in (t.name for t in others) else plain, points, 0.0)
    mean = round(float(Terms((term,)).memberships(0, values[~np.isnan(values)]).mean()), 2)
    return term._replace(when_missing=mean, when_unseen=mean * (categories is not None))
