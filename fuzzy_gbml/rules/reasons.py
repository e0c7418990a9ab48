"""The rules that moved each row furthest from the average row, towards its class."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fuzzy_gbml.rules.listing import Listing
from fuzzy_gbml.rules.printing import term_text
from fuzzy_gbml.terms.degrees import HOLDS_FROM

# A smaller change of a rule's memberships from their mean is not worth a mention.
_LEAST_SHIFT = 0.05
_NONE = -1
# By whether the rule is for the row's class, and whether it holds.
_VERBS = ("does not hold", "holds less than usual", "partly holds", "holds")


class Reason(NamedTuple):
    """A rule by its printed number, what it adds to the class's lead, and a sentence on it."""

    rule: int
    effect: float
    text: str


class Reasons:
    """Ranks the rules for each row, and words them.

    A rule for the row's class counts where it holds more than on average, and one for the rival
    where it holds less.
    """

    def __init__(
        self,
        listing: Listing,
        means: np.ndarray,
        compatibilities: np.ndarray,
        sides: np.ndarray,
        given: Mapping[str, Any],
    ) -> None:
        """`sides` is 1 for the rules of a row's class and -1 for the rival's, by rule and row."""
        self._listing, self._degrees, self._sides = listing, compatibilities, sides
        self._given, self._means = given, means.astype(np.float32)[:, None]
        self._weights = np.array([rule.weight for rule in listing.rules], np.float32)[:, None]

    def of_row(self, row: int) -> tuple[Reason, ...]:
        """Return all of one row's reasons, the strongest first."""
        rows = np.array([row])
        effects = self._effects(slice(row, row + 1))[:, 0]
        return tuple(
            Reason(rule + 1, float(effects[rule]), self._texts(rule, rows)[0])
            for rule in np.argsort(-effects, stable=True).tolist()
            if effects[rule] > 0
        )

    def strongest(self, n: int) -> np.ndarray:
        """Return the texts of each row's `n` strongest reasons, of shape (rows, n), or ""."""
        effects, everyone = self._effects(slice(None)), np.arange(self._degrees.shape[1])
        chosen = np.full((len(everyone), n), _NONE)
        for place in range(min(n, len(effects))):
            best = effects.argmax(axis=0)
            chosen[:, place] = np.where(effects[best, everyone] > 0, best, _NONE)
            effects[best, everyone] = 0
        texts = np.full(chosen.shape, "", object)
        for rule in range(len(effects)):
            rows, places = np.nonzero(chosen == rule)
            texts[rows, places] = self._texts(rule, rows)
        return texts

    def _effects(self, rows: slice) -> np.ndarray:
        shifts = (self._degrees[:, rows] - self._means) * self._sides[:, rows]
        # A rare rule's absence moves no row far, and neither does a rule that nearly all meet.
        return self._weights * shifts * (shifts >= _LEAST_SHIFT)

    def _texts(self, position: int, rows: np.ndarray) -> np.ndarray:
        rule, columns = self._listing.rules[position], self._listing.columns
        wanted = " AND ".join(f"{c.feature} is {term_text(c, columns)}" for c in rule.conditions)
        starts = [f"rule {position + 1} for {rule.label} {verb}: {wanted}" for verb in _VERBS]
        verbs = 2 * (self._sides[position, rows] > 0) + (
            self._degrees[position, rows] >= HOLDS_FROM
        )
        texts = np.array(starts, object)[verbs]
        for i, feature in enumerate(names := dict.fromkeys(c.feature for c in rule.conditions)):
            before, after = ", " if i else " (here ", ")" * (i + 1 == len(names))
            codes, distinct = pd.factorize(self._given[feature][rows])
            values = [*map(value_text, distinct.tolist()), "missing"]
            texts = texts + np.array([f"{before}{value}{after}" for value in values], object)[codes]
        return texts


def value_text(value: Any) -> str:
    """Return a row's value as a reader would write it."""
    if not isinstance(value, float):
        return str(value)
    return format(value, ".7g" if -1e6 < value < 1e6 else ".15g")
