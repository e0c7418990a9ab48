"""Running the summed scorer's kernel on batches of sets, on one thread or several."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fuzzy_gbml.data.thinning import sample_rows
from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.search.arrays.encoding import CLASS_SHIFT
from fuzzy_gbml.search.arrays.pool import RuleSets
from fuzzy_gbml.search.objectives import Objectives, decisions_of
from fuzzy_gbml.search.scoring import CONDITIONS, ERROR, LOSS, RULES, Limits, Scoring
from fuzzy_gbml.search.summed import michigan, pooled
from fuzzy_gbml.search.summed.axes import Axes
from fuzzy_gbml.search.summed.binning import bin_rows
from fuzzy_gbml.search.summed.models import ModelMaker
from fuzzy_gbml.search.summed.penalties import penalties_of, row_weights
from fuzzy_gbml.search.summed.workspace import LONGEST_RULE, new_workspace, workspace_bytes
from fuzzy_gbml.terms.terms import Term
from fuzzy_gbml.terms.vocabulary import NamedBreakpoints
from fuzzy_gbml.utils.limits import check_memory
from fuzzy_gbml.utils.workers import Workers

if TYPE_CHECKING:
    from fuzzy_gbml.search.scorers import SummedVotes

# A kernel call takes sets with about this many rows in all: few enough to let Ctrl-C in.
_ROWS_PER_CALL = 8_000
_NO_SEEDS = np.empty(0, np.uint64)
# Progress is measured at these multiples of the price, so that smaller models count too.
_PRICES = np.array([[1], [4], [16]])
_LEAST_PROGRESS = 0.001  # of the loss without rules
# A set with no error leaves nothing to explain, if chance could fit under this share of the rows.
_BY_CHANCE = 0.02
_STRAY_ROWS = 2.5  # which count as no error, as a knot may miss a threshold by a row
_TUNINGS = 2  # of every rule of the last front; each moves one of its conditions
# After a search on a sample: the rounds on all rows, the children of the best set in each, and the
# gain that earns another round.
_MOST_ROUNDS, _TRIES_OF_BEST, _LEAST_GAIN = 6, 16, 0.01


class SummedScoring(Scoring):
    """A rule's class and weight depend on the rest of its set, so no two sets share a rule id."""

    _SCRATCH = ("_workers",)
    number_type = np.int64
    can_grow_from_nothing = True

    def __init__(
        self,
        scorer: SummedVotes,
        data: TrainingData,
        given: Mapping[int, NamedBreakpoints],
        limits: Limits,
        n_jobs: int,
    ) -> None:
        self._scorer, self._table = scorer, data
        self.axes = Axes.learn(data, given, scorer.term_shapes, scorer.monotonic_cst)
        limits = limits._replace(rule_length=min(limits.rule_length, LONGEST_RULE))
        super().__init__(
            sample_rows(data, scorer.max_samples, scorer.seed), self.axes.terms, limits, n_jobs
        )
        self.n_inherited = len(data.classes) + 3
        self.most_numbers = np.full(len(self.n_terms), (len(data.classes) + 1 << CLASS_SHIFT) - 1)
        self._maker = ModelMaker(data, self.axes)
        self._use_rows(self.data)

    def _use_rows(self, data: TrainingData) -> None:
        weights = row_weights(data, self._table)
        self.rows = bin_rows(data, self.axes, *weights)
        self.penalties = penalties_of(self._scorer, data, weights, self.axes.n_knots, self.limits)

    @cached_property
    def _workers(self) -> Workers:
        n_bytes = self.n_jobs * workspace_bytes(self.rows, self.limits.rules)
        check_memory(
            n_bytes,
            f"Fitting up to {self.limits.rules:,} rules to {self.rows.values.shape[1]:,} rows",
        )
        return Workers([new_workspace(self.rows, self.limits.rules) for _ in range(self.n_jobs)])

    def settle(self, sets: RuleSets, parents: RuleSets, parent_of: np.ndarray) -> None:
        """Leave it to the fit, which drops what is invalid. A set may have no rule."""

    def michigan_step(
        self, sets: RuleSets, crossover_probability: float, hazards: np.ndarray
    ) -> None:
        self._fit(sets, self._seeds(len(sets.sizes)))

    def measure(self, sets: RuleSets) -> np.ndarray:
        self._fit(sets, _NO_SEEDS)
        measures = np.empty((len(sets.sizes), 4))
        measures[:, [LOSS, ERROR]] = (
            sets.inherited[:, [pooled.LOSS, pooled.ERROR]] / self.penalties.total_weight
        )
        measures[:, RULES] = sets.sizes
        measures[:, CONDITIONS] = (
            self.pool.lengths.take(sets.rules, mode="clip") * sets.in_use()
        ).sum(axis=1)
        return measures

    def spread(self, points: np.ndarray, names: Sequence[str]) -> np.ndarray:
        """One more condition means more to a small model, so sizes are spaced by their ratios."""
        is_size = [name in ("rules", "conditions") for name in names]
        return (
            np.where(is_size, np.log1p(abs(points)), points)
            if len(names) == points.shape[1]
            else points
        )

    def score(self, measures: np.ndarray) -> np.ndarray:
        return (
            measures[:, LOSS]
            + self.penalties.price * measures[:, CONDITIONS] / self.penalties.total_weight
        )

    def progress(self, measures: np.ndarray) -> float:
        costs = self.score(measures) - measures[:, LOSS]
        return float((measures[:, LOSS] + _PRICES * costs).min(axis=1).mean())

    def least_progress(self, progress: float) -> float:
        costs = self.penalties
        return max(costs.chance_gain / 3, _LEAST_PROGRESS * costs.whole_loss) / costs.total_weight

    def decide(self, sets: RuleSets, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return decisions_of(
            [self._maker.draft(self.pool, sets, i) for i in range(len(sets.sizes))], values
        )

    def rule_bases(self, sets: RuleSets) -> list[RuleBase]:
        return [model for model, _ in self._models(sets)]

    def _models(self, sets: RuleSets) -> Iterator[tuple[RuleBase, bool]]:
        measures = self.measure(sets)
        price = self._price(measures) / self.penalties.total_weight
        for member, loss in enumerate(measures[:, LOSS].tolist()):
            model, is_true = self._maker.model(self.pool, sets, member)
            yield replace(model, training_loss=loss, size_cost=price * model.n_conditions), is_true

    def _price(self, measures: np.ndarray) -> float:
        """Return what a condition must gain when one of these sets is chosen."""
        costs, sizes = self.penalties, measures[:, CONDITIONS]
        losses, by_chance = measures[:, LOSS] * costs.total_weight, costs.chance_gain * sizes
        if sizes[np.argmin(losses + by_chance)] == 0:  # the labels may be noise
            return max(costs.price, costs.chance_gain / 2)
        n_others = costs.total_weight * (1 - self.rows.priors.max())
        is_exact = measures[:, ERROR] * costs.total_weight <= min(_STRAY_ROWS, n_others / 200)
        is_solved = is_exact & (by_chance < _BY_CHANCE * costs.total_weight)
        if not is_solved.any():
            return costs.price
        first = np.flatnonzero(is_solved)[sizes[is_solved].argmin()]
        larger = sizes > sizes[first]
        gains = (losses[first] - losses[larger]) / (sizes[larger] - sizes[first])
        return float(1.01 * gains.max(initial=costs.price / 1.01))

    def front(
        self, sets: RuleSets, objectives: Objectives, has_time: Callable[[], bool]
    ) -> list[RuleBase]:
        """Fit the best sets on all rows, improve them there, and keep the non-dominated."""
        # One more set, with no rules: where the labels are noise, it is the best.
        sets = RuleSets(*map(np.concatenate, zip(self.new_sets(1), sets, strict=True)))
        scoring = copy.copy(self)
        scoring._draws = np.zeros(1, np.uint64)  # the front depends on the sets alone
        self.close()
        try:
            sets = scoring._best(sets, objectives)
            if self.data is not self._table:
                scoring.close()
                scoring._use_rows(self._table)
            scoring.penalties = scoring.penalties._replace(
                tolerance=scoring.penalties.tolerance / 10
            )
            sets.inherited[:, pooled.CHECKSUM] = np.nan
            sets = scoring._best(sets, objectives)
            for _ in range(_TUNINGS):
                sets = scoring._improved(sets, objectives, only_tunes=True) if has_time() else sets
            for _ in range(_MOST_ROUNDS * (self.data is not self._table)):
                before = scoring.score(scoring._measured(sets)).min()
                for only_tunes in False, True:
                    sets = scoring._improved(sets, objectives, only_tunes) if has_time() else sets
                if scoring.score(scoring._measured(sets)).min() > before * (1 - _LEAST_GAIN):
                    break
            members = [model for model, is_true in scoring._models(sets) if is_true]
            return objectives.front_of(members)
        finally:
            scoring.close()

    def _improved(self, sets: RuleSets, objectives: Objectives, only_tunes: bool) -> RuleSets:
        """Return the best among the sets and their children by one Michigan step."""
        best = self.score(self._measured(sets)).argmin()
        members = np.append(
            np.arange(len(sets.sizes)), np.full(_TRIES_OF_BEST * (not only_tunes), best)
        )
        self.make_room(len(members), sets)
        children = sets.take(members)
        self._fit(children, self._seeds(len(members)), only_tunes)
        return self._best(
            RuleSets(*map(np.concatenate, zip(sets, children, strict=True))), objectives
        )

    def _measured(self, sets: RuleSets) -> np.ndarray:
        self.make_room(len(sets.sizes), sets)
        return self.measure(sets)

    def _best(self, sets: RuleSets, objectives: Objectives) -> RuleSets:
        measures = self._measured(sets)
        points = objectives.of_sets(self, sets, measures)
        best = objectives.front_positions(points, measures[:, RULES], measures[:, CONDITIONS])
        return sets.take(np.union1d(best, [0]))

    def _seeds(self, n_sets: int) -> np.ndarray:
        """Give each set its own draws, so that threads do not change them."""
        generator = np.random.default_rng(self.drafting.state)
        self.seed(generator)
        return generator.integers(2**64, size=n_sets, dtype=np.uint64)

    def _fit(self, sets: RuleSets, seeds: np.ndarray, only_tunes: bool = False) -> None:
        n_sets, first_id = len(sets.sizes), int(self.pool.size[0])
        self.pool.size[0] += n_sets * self.limits.rules
        step = max(1, _ROWS_PER_CALL // self.rows.values.shape[1])
        mates = sets.take(np.arange(n_sets)) if len(seeds) else sets
        arguments = self.rows, self.penalties, self.pool, sets, mates, first_id, seeds, only_tunes
        self._workers.run(
            lambda workspace, first: michigan.fit_sets(
                workspace, first, min(first + step, n_sets), *arguments
            ),
            zip(range(0, n_sets, step)),
        )

    def _number_of(self, term: Term) -> int:
        return self._maker.number_of(term) or super()._number_of(term)
