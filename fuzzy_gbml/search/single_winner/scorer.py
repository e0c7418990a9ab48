"""Running the single winner's kernels over all rows, on one thread or several."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.rules.consequents import write_consequents
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.search.arrays.pool import COLUMN_SHIFT, NUMBER_BITS, RuleSets
from fuzzy_gbml.search.arrays.rows import RowOrder
from fuzzy_gbml.search.objectives import Objectives
from fuzzy_gbml.search.scoring import CONDITIONS, RULES, Limits, Scoring
from fuzzy_gbml.search.single_winner import kernels
from fuzzy_gbml.search.single_winner.michigan import replace_least_fit
from fuzzy_gbml.search.single_winner.sets import drop_invalid, order_by_size, write_errors
from fuzzy_gbml.search.single_winner.tiles import Rows, TileRunner, lay_out
from fuzzy_gbml.terms.vocabulary import NamedBreakpoints, scale_terms, vocabulary

if TYPE_CHECKING:
    from fuzzy_gbml.search.scorers import SingleWinner

_MOST_COVERAGE_CELLS = 2**16
_NO_MASKS = np.empty((0, 0), np.uint32)


class SingleWinnerScoring(Scoring):
    """A rule's class and weight depend on the rows alone, so sets share the pool's rules."""

    _SCRATCH = ("_workers", "_predictor")

    def __init__(
        self,
        scorer: SingleWinner,
        data: TrainingData,
        given: Mapping[int, NamedBreakpoints],
        limits: Limits,
        n_jobs: int,
    ) -> None:
        placed = {} if scorer.term_shapes == "triangles" else scale_terms(data)
        super().__init__(data, vocabulary(data, placed | dict(given)), limits, n_jobs)
        self._rule_weight, self._n_learned = scorer.rule_weight, 0
        self.rows = lay_out(self.values, self.order, self.terms, data)
        self.total_weight = self.rows.total_weight()

    @cached_property
    def _workers(self) -> TileRunner:
        return TileRunner(self.rows, self.pool, self.limits.rules, self.n_jobs)

    @cached_property
    def _scratch(self) -> np.ndarray:
        return np.empty(self.limits.rules + 1, np.int32)

    def forget(self, n_kept: int) -> None:
        self._n_learned = n_kept
        for name in self._SCRATCH:
            if name in vars(self):
                vars(self)[name].use(self.pool)

    def settle(self, sets: RuleSets, parents: RuleSets, parent_of: np.ndarray) -> None:
        pool, n_classes = self.pool, len(self.data.classes)
        while (first := self._n_learned) < (size := int(pool.size[0])):
            stop = min(size, first + _MOST_COVERAGE_CELLS // n_classes)
            zeros = np.zeros((stop - first, n_classes))
            coverage = self._workers.add_up(kernels.add_coverage, (self.rows, pool, first), zeros)
            learned = pool.classes[first:], pool.weights[first:]
            write_consequents(coverage, self.data.class_weights, *learned, self._rule_weight)
            self._n_learned = stop
        drop_invalid(pool, sets, parents, parent_of, self.limits.conditions)

    def michigan_step(
        self, sets: RuleSets, crossover_probability: float, hazards: np.ndarray
    ) -> None:
        members, _ = self._by_size(sets)
        missed, tally = self.details(sets, members, self.rows)
        settings = crossover_probability, hazards
        replace_least_fit(
            self.drafting, self.pool, sets, members, missed, tally, *settings, self._scratch
        )

    def measure(self, sets: RuleSets) -> np.ndarray:
        members, measures = self._by_size(sets)
        arguments = self.rows, self.pool, sets, members, _NO_MASKS
        missed = self._workers.add_up(
            kernels.classify, arguments, np.zeros((len(members), 1), np.int64)
        )
        write_errors(missed, self.total_weight, measures)
        return measures

    def details(
        self, sets: RuleSets, members: np.ndarray, rows: Rows
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the `missed` masks and the `tally` per rule of `classify`."""
        missed = np.empty((len(sets.sizes), len(rows.block_classes)), np.uint32)
        arguments = rows, self.pool, sets, members, missed
        return missed, self._workers.add_up(
            kernels.classify, arguments, np.zeros(sets.rules.shape, np.int64)
        )

    def decide(self, sets: RuleSets, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if "_predictor" not in vars(self):
            order = RowOrder.of(np.zeros(len(values), int))
            known = np.where(self.data.columns.is_categorical & (values < 0), np.nan, values)
            rows = lay_out(order.columns(known), order, self.terms, None)
            self._predictor = TileRunner(rows, self.pool, self.limits.rules, 1)
        runner, totals = self._predictor, self.data.class_totals * self.data.class_weights
        shape = len(sets.sizes), len(runner.rows.block_classes)
        classes, rejected = (
            np.empty((shape[0], runner.rows.values.shape[1]), np.int32),
            np.empty(shape, "<u4"),
        )
        arguments = runner.rows, self.pool, sets, int(totals.argmax()), classes, rejected
        runner.add_up(kernels.predict, arguments, np.zeros(0))
        is_rejected = np.unpackbits(rejected.view(np.uint8), 1, len(values), "little").view(bool)
        return classes[:, : len(values)], is_rejected

    def wins_a_row(self, sets: RuleSets) -> np.ndarray:
        """Return the mask of the places in the sets whose rule decides a row, rightly or not."""
        wins = np.zeros(sets.rules.shape, dtype=bool)
        classes = np.where(sets.in_use(), self.pool.classes[sets.rules], -1)
        unweighted = self.rows._replace(
            block_weights=np.ones_like(self.rows.block_weights),
            row_weights=np.empty((1, 0), np.int64),
        )
        for label in np.unique(classes[classes >= 0]):
            # Were all rows of this class, its rules would be right wherever they win.
            rows = unweighted._replace(block_classes=np.full_like(self.rows.block_classes, label))
            self._workers.use(self.pool)
            wins |= self.details(sets, np.flatnonzero((classes == label).any(axis=1)), rows)[1] > 0
        self._workers.use(self.pool)
        return wins

    def rule_bases(self, sets: RuleSets) -> list[RuleBase]:
        pool, members = self.pool, []
        for rules in (rules[:size] for rules, size in zip(sets.rules, sets.sizes, strict=True)):
            conditions = (pool.conditions[rule, : pool.lengths[rule]] for rule in rules)
            terms = [
                self.column_starts[c >> COLUMN_SHIFT] + (c & NUMBER_BITS) - 1 for c in conditions
            ]
            model = RuleBase.assemble(
                self.data, self.terms, terms, pool.classes[rules], pool.weights[rules]
            )
            members.append(model.measured(self.data))
        return members

    def front(
        self, sets: RuleSets, objectives: Objectives, has_time: Callable[[], bool]
    ) -> list[RuleBase]:
        """Remove the rules that win no row, and keep the non-dominated sets."""
        rules = np.where(sets.in_use(), sets.rules, -1)
        sets = sets.take(np.sort(np.unique(rules, axis=0, return_index=True)[1]))
        wins = self.wins_a_row(sets)
        winners = np.take_along_axis(sets.rules, np.argsort(~wins, axis=1, kind="stable"), axis=1)
        sets = sets._replace(rules=winners, sizes=wins.sum(axis=1, dtype=np.int32))
        sets = sets.take(np.flatnonzero(sets.sizes) if sets.sizes.any() else slice(1))
        measures = self.measure(sets)  # a removed rule may have tied with another
        points = objectives.of_sets(self, sets, measures)
        members = objectives.front_positions(points, measures[:, RULES], measures[:, CONDITIONS])
        return objectives.labelled(self.rule_bases(sets.take(members)))

    def _by_size(self, sets: RuleSets) -> tuple[np.ndarray, np.ndarray]:
        """Return the sets' positions, smallest first, and measures with the sizes filled in."""
        members, measures = np.empty((2, len(sets.sizes)), np.intp), np.empty((len(sets.sizes), 4))
        order_by_size(self.pool, sets, self._scratch, members, measures)
        return members[0], measures
