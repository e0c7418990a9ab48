"""Fuzzy terms: named trapezoids in the user's units, and sets of categories."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

# The breakpoints of "is missing" and of "is not missing".
NEVER, ALWAYS = (np.inf,) * 4, (-np.inf, -np.inf, np.inf, np.inf)
FADING = ", fading to "  # in a name that states the term's feet


class Term(NamedTuple):
    """One term of one column."""

    column: int
    name: str
    # Membership is 0 up to the first, 1 from the second to the third, and 0 from the fourth. An
    # open side is infinite. None in a categorical column.
    breakpoints: tuple[float, ...] | None
    when_missing: float
    codes: tuple[int, ...] = ()  # of the categories that belong to it
    when_unseen: float = 0.0


@dataclass(frozen=True, eq=False)
class Terms:
    """A list of terms, ordered by column."""

    items: tuple[Term, ...]

    @classmethod
    def of_rules(cls, rules: Sequence[Sequence[Term]]) -> tuple[Terms, tuple[tuple[int, ...], ...]]:
        """Return the terms of some rules, and each rule's positions among them."""
        distinct = dict.fromkeys(term for rule in rules for term in rule)
        positions = {
            term: i for i, term in enumerate(sorted(distinct, key=lambda term: term.column))
        }
        return cls(tuple(positions)), tuple(
            tuple(positions[term] for term in rule) for rule in rules
        )

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, position: int) -> Term:
        return self.items[position]

    @cached_property
    def columns(self) -> np.ndarray:
        """The position of each term's column."""
        return np.array([term.column for term in self.items], np.int32)

    @cached_property
    def shapes(self) -> np.ndarray:
        """The terms as `membership` takes them. One category is a triangle on its code."""
        breakpoints = [term.breakpoints or _around(term.codes) for term in self.items]
        return shapes_of(breakpoints, [term.when_missing for term in self.items])

    def column_starts(self, n_columns: int) -> np.ndarray:
        """Return `starts`, where column i's terms are ``starts[i]`` to ``starts[i + 1]``."""
        return np.searchsorted(self.columns, np.arange(n_columns + 1))

    def memberships(self, position: int, column: np.ndarray) -> np.ndarray:
        """Return one term's membership for each of a column's encoded values."""
        term = self.items[position]
        if term.breakpoints is not None:
            return memberships_of(column, self.shapes[position])
        degrees = np.where(column < 0, term.when_unseen, np.isin(column, term.codes))
        return np.where(np.isnan(column), term.when_missing, degrees).astype(np.float32)


def memberships_of(column: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """Return the memberships of a numeric column's values, for one row of `shapes_of`."""
    from fuzzy_gbml.terms.membership import fill_memberships  # printing a model needs no numba

    result = np.empty(len(column), np.float32)
    fill_memberships(np.array(column, dtype=np.float64), np.array([shape]), 0, result)
    return result


def sloped(breakpoints: Iterable[Iterable[float]]) -> np.ndarray:
    """Return rows of breakpoints, with the foot of each upright side moved out by a hair."""
    points = np.array(breakpoints, dtype=np.float64).reshape(-1, 4)
    feet, tops = points[:, ::3], points[:, 1:3]
    is_upright = (feet == tops) & np.isfinite(feet)
    hairs = np.maximum(abs(np.where(is_upright, feet, 0)) * 2.0**-50, 1e-290)
    feet += is_upright * hairs * [-1, 1]
    return points


def shapes_of(
    breakpoints: Iterable[Iterable[float]], when_missing: Sequence[float] | float = 0.0
) -> np.ndarray:
    """Return, per term: left foot, its slope, right foot, its slope, missing value's membership."""
    points = sloped(breakpoints)
    shapes = np.ones((len(points), 5))
    feet, tops = points[:, ::3], points[:, 1:3]
    shapes[:, 0:4:2], shapes[:, 4] = feet, when_missing
    widths = np.subtract(tops, feet, where=np.isfinite(feet), out=np.ones(feet.shape))
    shapes[:, 1:4:2] = 1 / abs(widths)
    return shapes


def _around(codes: tuple[int, ...]) -> tuple[float, ...]:
    return (codes[0] - 1, codes[0], codes[0], codes[0] + 1) if len(codes) == 1 else NEVER
