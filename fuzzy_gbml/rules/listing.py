"""A rule base as plain data, in the user's names and units."""

from typing import Any, NamedTuple

from fuzzy_gbml.data.columns import Columns
from fuzzy_gbml.terms.terms import Term


class Condition(NamedTuple):
    """One "feature is term" of a rule.

    Attributes
    ----------
    feature, term : str
    breakpoints : tuple of float or None
        Membership is 0 up to the first, 1 from the second to the third, and 0 from the fourth. An
        open side is infinite, and "missing" has four times +inf. None in a categorical column.
    when_missing : float
        The membership of a missing value.
    categories : tuple
        In a categorical column, those that meet the condition.
    when_unseen : float
        The membership of a category that did not occur in training.
    """

    feature: str
    term: str
    breakpoints: tuple[float, ...] | None
    when_missing: float
    categories: tuple[Any, ...] = ()
    when_unseen: float = 0.0


class Rule(NamedTuple):
    """One rule, and what it does on the training rows.

    Attributes
    ----------
    conditions : tuple of Condition
    label : object
    weight : float
    n_decided, n_right : int
        The rows on which it is the winning class's strongest rule, and those that are right.
    coverage : float or None
        The share of the rows for which it holds: its memberships multiply to at least 0.5.
    confidence : float or None
        Its class's share of those rows.
    """

    conditions: tuple[Condition, ...]
    label: Any
    weight: float
    n_decided: int
    n_right: int
    coverage: float | None
    confidence: float | None


class Listing(NamedTuple):
    """All that a printer or an exporter needs. The dicts are by label, as in `RuleBase`."""

    columns: Columns
    rules: list[Rule]
    otherwise: Rule
    class_shares: dict[Any, float]
    table_shares: dict[Any, float] | None
    base_votes: dict[Any, float] | None
    costs: dict[Any, float] | None
    default_label: Any  # where no rule fires: that of `otherwise`, unless the costs move it
    tie_margin: float
    is_reweighted: bool


def condition_of(term: Term, columns: Columns) -> Condition:
    """Describe a term."""
    known = columns.categories[term.column] or ()
    members = tuple(known[code] for code in term.codes)
    name = columns.names[term.column]
    return Condition(
        name, term.name, term.breakpoints, term.when_missing, members, term.when_unseen
    )
