"""From a fitted set to a model whose printed words and numbers are exact."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.rules.measuring import tally
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.search.arrays.pool import COLUMN_SHIFT, NUMBER_BITS, Pool, RuleSets
from fuzzy_gbml.search.summed.axes import Axes
from fuzzy_gbml.search.summed.codes import (
    FITTED,
    GAP_SHIFT,
    LISTED,
    MEAN,
    NUMERIC,
    RANKED,
    SET,
    packed,
    unpacked,
)
from fuzzy_gbml.search.summed.truth import hardly_any
from fuzzy_gbml.terms.naming import Spread, name_categories, name_numeric
from fuzzy_gbml.terms.terms import ALWAYS, NEVER, Term, Terms, memberships_of, shapes_of

DECIMALS = 2
_LEAST = 10.0**-DECIMALS


class ModelMaker:
    """Turns conditions' numbers into terms in the user's units, and back."""

    def __init__(self, data: TrainingData, axes: Axes) -> None:
        self._data, self._axes = data, axes
        self._starts = axes.terms.column_starts(data.values.shape[1])
        self._spreads: dict[int, Spread] = {}
        self._terms: dict[int, Term] = {}
        self._names: dict[tuple[Term, ...], list[Term]] = {}

    def draft(self, pool: Pool, sets: RuleSets, member: int) -> RuleBase:
        """Return a set with its numbers rounded, and its rules by class, the heaviest first."""
        ids = sets.rules[member, : sets.sizes[member]]
        ids = ids[
            np.lexsort(
                [-pool.weights[ids], pool.classes[ids], self._data.class_totals[pool.classes[ids]]]
            )
        ]
        rules = [[*map(self._term, pool.conditions[i, : pool.lengths[i]].tolist())] for i in ids]
        # A condition that every row meets in full says nothing.
        rules = [[t for t in rule if not self._is_idle(t)] or rule for rule in rules]
        votes = sets.inherited[member, : len(self._data.classes)]
        return RuleBase.assemble(
            self._data,
            *Terms.of_rules(rules),
            pool.classes[ids],
            pool.weights[ids].astype(float).round(DECIMALS).clip(_LEAST),
            (votes - votes.min()).round(DECIMALS),
        )

    def model(self, pool: Pool, sets: RuleSets, member: int) -> tuple[RuleBase, bool]:
        """Return a set as a named and measured model, and whether rounding has left it true."""
        rules, data = self.draft(pool, sets, member), self._data
        by_column = groupby(rules.terms.items, lambda term: term.column)
        rules = replace(
            rules, terms=Terms(tuple(t for i, own in by_column for t in self._named(i, tuple(own))))
        )
        sums, votes = tally(rules.inference, data), np.array(rules.base_votes)
        may_be_else = self._commonest_classes(sums.holding[-1])
        best = np.flatnonzero(may_be_else)[votes[may_be_else].argmax()]
        else_class = rules.inference.else_class
        # The fit lets other base votes reach the ELSE's, which then has to lead by the least step.
        if not may_be_else[else_class] and votes.max() - votes[best] < 1.5 * _LEAST:
            else_class, votes[best] = best, votes.max() + _LEAST
            rules = replace(rules, base_votes=(votes - votes.min()).round(DECIMALS)).measured(data)
        else:
            rules = rules.measured(data, sums)
        shares = np.array(rules.table_shares)[rules.consequents]
        are_true = (np.array(rules.confidences)[:-1] > shares).all()
        return rules, bool(are_true and may_be_else[else_class])

    def _commonest_classes(self, left: np.ndarray) -> np.ndarray:
        """Return the mask of the classes that the ELSE may name, given its rows by class."""
        data = self._data
        left, totals = left * data.class_weights, data.class_totals * data.class_weights
        is_rare = hardly_any.py_func(left.sum() / totals.sum() * len(data.labels), len(data.labels))
        counts = totals if is_rare else left
        return counts >= counts.max() * (1 - 1e-6)

    def number_of(self, term: Term) -> int:
        """Return the number of the nearest term that can be fitted, or 0 in a `LISTED` column."""
        kind, knots, n = (
            self._axes.kinds[term.column],
            self._axes.knots[term.column],
            self._axes.n_knots,
        )
        if kind == LISTED:
            return 0
        if kind == SET:
            payload = sum(1 << code for code in term.codes)
        elif term.breakpoints == NEVER or not (term.breakpoints or term.codes):
            payload = packed.py_func(n - 1, n - 1, 1, 1, n)
        elif kind == RANKED:
            ranks = self._axes.ranks[term.column][[*term.codes]]
            low, high = (
                int(knots.searchsorted(ranks.min())) - 1,
                int(knots.searchsorted(ranks.max())),
            )
            high = n if ranks.max() + 1 == len(self._axes.ranks[term.column]) else high
            payload = packed.py_func(low, low, high, high, n)
        else:
            inner = (1 + int(abs(knots[1:-1] - point).argmin()) for point in term.breakpoints or ())
            corners = [
                0 if p == -np.inf else n if p == np.inf else i
                for p, i in zip(term.breakpoints or (), inner, strict=True)
            ]
            payload = packed.py_func(*corners, n)
        gap_code = int(term.when_missing) if term.when_missing in (0, 1) else MEAN
        return FITTED | gap_code << GAP_SHIFT | payload

    def _term(self, condition: int) -> Term:
        if condition not in self._terms:
            self._terms[condition] = self._decoded(
                condition >> COLUMN_SHIFT, condition & NUMBER_BITS
            )
        return self._terms[condition]

    def _decoded(self, column: int, number: int) -> Term:
        kind, data = self._axes.kinds[column], self._data
        if kind == LISTED:
            term = self._axes.terms[self._starts[column] + number - 1]
            return term._replace(when_missing=round(term.when_missing, DECIMALS))
        points, codes = None, ()
        spread = self._spread(column)
        if kind == SET:
            codes = tuple(
                i for i in range(len(data.columns.categories[column] or ())) if number >> i & 1
            )
        else:
            corners = unpacked.py_func(number, self._axes.n_knots)
            knots = self._axes.knots[column, [*corners]].tolist()
            if kind == NUMERIC:
                points = NEVER if corners[0] > corners[3] else spread.with_slopes(knots)
            else:
                ranks = self._axes.ranks[column]
                codes = tuple(np.flatnonzero((ranks > knots[0]) & (ranks <= knots[3])).tolist())
        degrees = (
            np.isin(spread.distinct, codes)
            if points is None
            else memberships_of(spread.distinct, shapes_of([points])[0])
        )
        mean = round(float((degrees * spread.shares).sum()), DECIMALS)
        gap_code = number >> GAP_SHIFT & 3
        return Term(
            column,
            "",
            points,
            mean if gap_code == MEAN else float(gap_code),
            codes,
            mean * (points is None),
        )

    def _is_idle(self, term: Term) -> bool:
        n_categories = len(self._data.columns.categories[term.column] or ())
        is_always = term.breakpoints == ALWAYS or 0 < n_categories == len(term.codes)
        return is_always and term.when_missing == 1

    def _named(self, column: int, terms: tuple[Term, ...]) -> list[Term]:
        columns = self._data.columns
        if self._axes.kinds[column] == LISTED:
            return [*terms]
        if (categories := columns.categories[column]) is not None:
            order = columns.orders.get(column)
            return [
                term._replace(name=name_categories(term.codes, categories, order)) for term in terms
            ]
        if terms not in self._names:
            self._names[terms] = name_numeric(terms, self._spread(column))
        return self._names[terms]

    def _spread(self, column: int) -> Spread:
        if column not in self._spreads:
            self._spreads[column] = Spread(self._data.values[:, column], self._data.sample_weights)
        return self._spreads[column]
