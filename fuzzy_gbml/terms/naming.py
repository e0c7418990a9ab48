"""Words for fitted terms, which a reader can put in order and which agree with the data."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fuzzy_gbml.terms.knots import middling
from fuzzy_gbml.terms.terms import ALWAYS, FADING, NEVER, Term

_VERY = 0.15  # of the rows, at most
# With fewer rows on its slopes, a term is all but a threshold, and its number says more.
_STEEP = 0.1
# For a span that is open below, open above, and closed.
_EXACTLY = "at most {1}", "at least {0}", "from {0} to {1}"
_ROUGHLY = "roughly {1} or less", "roughly {0} or more", "roughly {0} to {1}"


class Spread:
    """A numeric column's training values, for asking how many lie where."""

    def __init__(self, column: np.ndarray, weights: np.ndarray | None = None) -> None:
        is_present = ~np.isnan(column)
        counts: np.ndarray
        if weights is None:
            self.distinct, counts = np.unique(column[is_present], return_counts=True)
        else:
            self.distinct, places = np.unique(column[is_present], return_inverse=True)
            counts = np.bincount(places, weights[is_present])
        self.shares, self._running = counts / counts.sum(), np.append(0, counts.cumsum())
        self.is_whole = bool((self.distinct % 1 == 0).all())

    def share(self, low: float, high: float, *, is_open: bool = False) -> float:
        """Return the share of the values from `low` to `high`, or strictly between them."""
        sides: Any = ("right", "left") if is_open else ("left", "right")
        first, stop = (
            self.distinct.searchsorted(low, sides[0]),
            self.distinct.searchsorted(high, sides[1]),
        )
        return max(float((self._running[stop] - self._running[first]) / self._running[-1]), 0.0)

    def with_slopes(self, knots: Sequence[float]) -> tuple[float, ...]:
        """Return four knots as breakpoints. Two equal ones are a step just above them."""
        if knots[0] > knots[3] or knots[0] >= self.distinct[-1]:
            return NEVER
        (left, start), (end, right) = knots[:2], knots[2:]
        if left == start > -math.inf:
            left = start = self._threshold(left, is_rising=True)
        if end >= self.distinct[-1]:
            end = right = math.inf
        elif end == right:
            end = right = self._threshold(end, is_rising=False)
        if start <= self.distinct[0]:
            left = start = -math.inf
        # A step may lie past the start of the other side, if no value lies between them.
        return (left, start, max(start, end), right) if start <= right else NEVER

    def _threshold(self, knot: float, is_rising: bool) -> float:
        """Return a round number that parts the values up to a knot from those above it."""
        above = self.distinct.searchsorted(knot, "right")
        if not above or self.distinct[above - 1] < knot:
            return knot
        following = float(self.distinct[above])
        nearest = following if is_rising else knot
        # A value on the threshold must not change sides when it comes back in single precision.
        if self.is_whole or (nearest * 8 % 1 == 0 and abs(nearest) < 2**20):
            return nearest
        return middling(knot, following)

    def only_value(self, low: float, high: float) -> float | None:
        """Return the one value from `low` to `high`, if the column can have no other there."""
        inside = self.distinct[
            self.distinct.searchsorted(low) : self.distinct.searchsorted(high, "right")
        ]
        is_none = high == 0 == self.distinct[0]  # of a count or an amount
        is_only = len(self.distinct) == 2 or (self.is_whole and low == high) or is_none
        return float(inside[0]) if len(inside) == 1 and is_only else None


def name_numeric(terms: Sequence[Term], spread: Spread) -> list[Term]:
    """Name one column's terms in one model. A word or its negation stands for one term only."""
    meanings: dict[str, tuple[Any, ...]] = {}
    names: dict[Term, str] = {}
    # A step goes first: it has no feet by which to tell it from a slope of the same name.
    for term in sorted(terms, key=lambda term: bool(_feet(term.breakpoints or NEVER))):
        for name, stem, meaning in _candidates(term, spread):
            if meanings.get(stem, meaning) == meaning and _is_in_order(meanings | {stem: meaning}):
                meanings[stem] = meaning
                names[term] = name
                break
    return [term._replace(name=names[term]) for term in terms]


def name_categories(
    codes: Sequence[int], categories: Sequence[Any], order: Sequence[int] | None
) -> str:
    """Name a set of categories by its members, by the others, or by its place in their order."""
    others = [code for code in range(len(categories)) if code not in {*codes}]
    if not (codes and others):
        return "not missing" if codes else "missing"
    if order is not None and len(codes) > 1:
        inside = [code for code in order if code in {*codes}]
        first, last = categories[inside[0]], categories[inside[-1]]
        if inside[0] == order[0]:
            return f"at most {last}"
        return f"at least {first}" if inside[-1] == order[-1] else f"from {first} to {last}"
    if len(others) < len(codes):
        return f"{'not' if len(others) == 1 else 'none of'} {_listed(others, categories, 'and')}"
    return _listed(codes, categories, "or")


def _listed(codes: Sequence[int], categories: Sequence[Any], last_word: str) -> str:
    *firsts, last = (str(categories[code]) for code in codes)
    return f"{', '.join(firsts)} {last_word} {last}" if firsts else last


def names_by_numbers(points: tuple[float, ...], spread: Spread) -> tuple[str, str]:
    """Return a short name for some breakpoints, and a longer one for where that is taken."""
    left, start, end, right = points
    if not _is_steep(points, spread):
        plain = _span(_ROUGHLY, middling(left, start), middling(end, right))
    elif _share_on_slopes(points, spread) or (value := spread.only_value(start, end)) is None:
        plain = _span(_EXACTLY, start, end)
    else:
        plain = _number(value)
    feet = " and ".join(map(_number, _feet(points)))
    return plain, f"{plain}{FADING}{feet}" if feet else plain


def _feet(points: tuple[float, ...]) -> list[float]:
    """Return where the sloping sides reach 0."""
    return [foot for foot, top in (points[:2], points[:1:-1]) if foot != top]


def _share_on_slopes(points: tuple[float, ...], spread: Spread) -> float:
    return sum(spread.share(low, high, is_open=True) for low, high in (points[:2], points[2:]))


def _is_steep(points: tuple[float, ...], spread: Spread) -> bool:
    """Tell whether few rows lie on the slopes, also beside those that meet the term in full."""
    return _share_on_slopes(points, spread) <= min(_STEEP, spread.share(*points[1:3]) / 2)


def _halfway(points: tuple[float, ...]) -> tuple[float, float]:
    return points[0] / 2 + points[1] / 2, points[2] / 2 + points[3] / 2


def _candidates(term: Term, spread: Spread) -> list[tuple[str, str, tuple[Any, ...]]]:
    """Return names, best first, each with the word that it takes up and what that then means."""
    points = term.breakpoints or NEVER
    own = (*points, term.when_missing)
    if points in (NEVER, ALWAYS):
        name = "missing" if points == NEVER else "not missing"
        return [(name, name, own)]
    plain, exact = names_by_numbers(points, spread)
    # What a term makes of a gap is printed beside its name. If both names are taken, the brackets
    # with its breakpoints tell it apart.
    numbers = [(plain, plain, points), (exact, exact, points), (plain, f"{own}", own)]
    if _is_steep(points, spread):
        return numbers
    low, high = _halfway(points)
    below = spread.share(-math.inf, low, is_open=True)
    return [*_words(term, spread.share(low, high), below), *numbers]


def _words(term: Term, share: float, below: float) -> list[tuple[str, str, tuple[Any, ...]]]:
    left, start, end, right = points = term.breakpoints or NEVER
    own = (*points, term.when_missing)
    if math.isfinite(start) and math.isfinite(end):
        is_central = _VERY <= below < 0.5 < below + share <= 1 - _VERY
        return [("medium", "medium", own)] * is_central
    side, other = ("low", "high") if math.isinf(start) else ("high", "low")
    if share < 0.5:
        word = f"very {side}" if share <= _VERY else side
        return [(word, word, own)]
    opposite = (
        (end, right, math.inf, math.inf) if side == "low" else (-math.inf, -math.inf, left, start)
    )
    word = f"very {other}" if 1 - share <= _VERY else other
    return [(f"not {word}", word, (*opposite, round(1 - term.when_missing, 6)))] * (share > 0.5)


def _is_in_order(meanings: dict[str, tuple[Any, ...]]) -> bool:
    """Tell whether each word's breakpoints lie at or past those of the words before it."""
    rows = [
        meanings[w][:4] for w in ("very low", "low", "medium", "high", "very high") if w in meanings
    ]
    return bool((np.array(rows[1:]) >= np.array(rows[:-1])).all())


def _span(wordings: tuple[str, str, str], low: float, high: float) -> str:
    wording = wordings[0 if math.isinf(low) else 1 if math.isinf(high) else 2]
    return ("about {0}" if low == high else wording).format(_number(low), _number(high))


def _number(value: float) -> str:
    return f"{value + 0.0:.12g}"
