"""What the two scorers share: a pool of rules, and the way between it and pymoo's X."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.rules.consequents import check_term_numbers
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.search.arrays.draws import new_state
from fuzzy_gbml.search.arrays.encoding import NO_RULE, encode, read_numbers
from fuzzy_gbml.search.arrays.pool import (
    COLUMN_SHIFT,
    Pool,
    RuleSets,
    keep_only,
    new_pool,
    new_rule_sets,
)
from fuzzy_gbml.search.arrays.rows import RowOrder
from fuzzy_gbml.search.operators.antecedents import Drafting, hazards_of
from fuzzy_gbml.terms.terms import Term, Terms
from fuzzy_gbml.utils.limits import check_memory

if TYPE_CHECKING:
    from fuzzy_gbml.search.objectives import Objectives

# The columns of a batch's measures.
LOSS, RULES, CONDITIONS, ERROR = range(4)
# Room for rules that no set holds any more, but that mutation may bring back.
_REMEMBERED_RULES = 10_000
# Crossover, mutation, the Michigan step and measuring may each write every rule of a set anew.
_STAGES = 4
_LEAST_PROGRESS = 0.003  # as a share of the score


class Limits(NamedTuple):
    """The most rules in a set, conditions in a rule, and conditions in a set."""

    rules: int
    rule_length: int
    conditions: int


class Scoring(ABC):
    """A scorer at work on one table. Its rule ids mean nothing to another, even a copy.

    Attributes
    ----------
    data : TrainingData
        The rows that the search sees.
    terms : Terms
        Those that rules are drawn from.
    pool : Pool
    """

    # What is made anew for each pool, and left out of a pickle.
    _SCRATCH: tuple[str, ...] = ()
    n_inherited = 0
    can_grow_from_nothing = False
    number_type: type = np.int16

    def __init__(self, data: TrainingData, terms: Terms, limits: Limits, n_jobs: int) -> None:
        self.data, self.terms, self.limits, self.n_jobs = data, terms, limits, n_jobs
        n_rows, n_columns = data.values.shape
        check_memory(
            n_rows * (8 * n_columns + 48), f"A search on {n_rows:,} rows x {n_columns:,} features"
        )
        self.order = RowOrder.of(data.labels)
        self.values = self.order.columns(data.values)
        self.column_starts = terms.column_starts(n_columns)
        self.n_terms = self.most_numbers = np.diff(self.column_starts)
        self.pool: Pool = new_pool(1, limits.rule_length)
        self._draws = np.zeros(1, np.uint64)

    def with_own_pool(self) -> Self:
        """Return a copy that shares the rows, and none of the rules."""
        other = copy.copy(self)
        other.pool, other._draws = new_pool(1, self.limits.rule_length), np.zeros(1, np.uint64)
        other.forget(0)
        return other

    @cached_property
    def drafting(self) -> Drafting:
        """What the operators' kernels need."""
        return Drafting(
            state=self._draws,
            draft=np.empty(len(self.n_terms) + 1, np.int64),
            running_totals=np.empty(self.n_terms.max(), np.float64),
            values=self.values,
            term_shapes=self.terms.shapes,
            column_starts=self.column_starts,
            is_categorical=self.data.columns.is_categorical,
            mutation_hazards=hazards_of(
                1 / (len(self.n_terms) * np.arange(self.limits.rules + 1).clip(1))
            ),
        )

    def seed(self, generator: np.random.Generator | None) -> None:
        """Start the kernels' random draws from a generator."""
        self.drafting.state[:] = new_state(np.random.default_rng(generator))

    def new_sets(self, n_sets: int) -> RuleSets:
        """Return empty sets."""
        return new_rule_sets(n_sets, self.limits.rules, self.n_inherited)

    def make_room(self, n_sets: int, living: RuleSets | None = None) -> None:
        """Make sure that the pool can take a generation of so many sets; the kernels do not check.

        Only the `living` sets are sure to stay valid.
        """
        needed, pool = _STAGES * n_sets * self.limits.rules, self.pool
        if pool.size[0] + needed <= len(pool.lengths):
            return
        living = self.new_sets(0) if living is None else living
        capacity = needed + living.rules.size + _REMEMBERED_RULES
        if capacity > len(pool.lengths):
            check_memory(
                capacity * (8 * self.limits.rule_length + 12 + 4 * self.n_jobs)
                + n_sets * len(self.order.source) * (1 / 8 + self.limits.rules / 1000),
                f"A search with {n_sets:,} sets of up to {self.limits.rules:,} rules",
            )
            self.pool = new_pool(capacity, self.limits.rule_length)
        keep_only(living, pool, self.pool)
        self.forget(int(self.pool.size[0]))

    def forget(self, n_kept: int) -> None:  # noqa: B027
        """Drop what is known by rule id, now that the pool holds just so many renumbered rules."""

    def encode(self, sets: RuleSets) -> np.ndarray:
        """Return the sets as pymoo's X."""
        return encode(self.pool, sets, len(self.n_terms), self.number_type)

    def decode(self, X: Any) -> RuleSets:
        """Add the rules of pymoo's X to the pool, which must have room, and return the sets."""
        given, shape = np.asarray(X), (self.limits.rules, len(self.n_terms))
        if given.shape[1:] not in (shape, (shape[0] * shape[1],)):
            raise ValueError(
                f"An individual needs {shape[0]} x {shape[1]} term numbers (max_rules x features); "
                f"the batch has the shape {given.shape}."
            )
        numbers = given.reshape(-1, *shape)
        if numbers.dtype != self.number_type:
            check_term_numbers(numbers.reshape(-1, shape[1]), self.most_numbers, self.data.columns)
        numbers, sets = (
            np.require(numbers, self.number_type, ["C", "W"]),
            self.new_sets(len(numbers)),
        )
        if not read_numbers(numbers, self.most_numbers, self.drafting.draft, self.pool, sets):
            check_term_numbers(numbers.reshape(-1, shape[1]), self.most_numbers, self.data.columns)
        return sets

    def n_features(self, sets: RuleSets) -> np.ndarray:
        """Return the number of columns that each set reads."""
        members, places = np.nonzero(sets.in_use())
        rules = sets.rules[members, places]
        which, positions = np.nonzero(
            np.arange(self.pool.lengths[rules].max(initial=0)) < self.pool.lengths[rules, None]
        )
        is_read = np.zeros((len(sets.sizes), len(self.n_terms)), bool)
        is_read[members[which], self.pool.conditions[rules[which], positions] >> COLUMN_SHIFT] = (
            True
        )
        return is_read.sum(axis=1)

    def numbers_of(self, rules: RuleBase) -> np.ndarray:
        """Return the X of one individual with a rule base's conditions, in this table's terms."""
        if rules.n_rules > self.limits.rules:
            raise ValueError(
                f"A given rule base has {rules.n_rules} rules, "
                f"and max_rules is {self.limits.rules}."
            )
        numbers: np.ndarray = np.full(
            (self.limits.rules, len(self.n_terms)), NO_RULE, self.number_type
        )
        numbers[: rules.n_rules] = 0
        for place, antecedent in enumerate(rules.antecedents):
            for term in (rules.terms[position] for position in antecedent):
                column = self.data.columns.position_of(rules.columns.names[term.column], "sampling")
                given, own = (
                    rules.columns.categories[term.column],
                    self.data.columns.categories[column],
                )
                if (given is None) != (own is None):
                    raise ValueError(
                        f"Column {self.data.columns.names[column]!r} is of another kind "
                        f"in a given rule base."
                    )
                members = {(given or ())[code] for code in term.codes}
                codes = tuple(
                    code for code, category in enumerate(own or ()) if category in members
                )
                numbers[place, column] = self._number_of(term._replace(column=column, codes=codes))
        return numbers.ravel()

    def _number_of(self, term: Term) -> int:
        """Return the number of the term with the same categories, or else with the same name."""
        own = self.terms.items[
            self.column_starts[term.column] : self.column_starts[term.column + 1]
        ]
        for number, candidate in enumerate(own, start=1):
            if candidate.codes == term.codes and (term.codes or candidate.name == term.name):
                return number
        name = self.data.columns.names[term.column]
        raise ValueError(
            f"A given rule base has '{name} is {term.name}', which is no term of this search."
        )

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if name not in ("drafting", "_scratch", *self._SCRATCH)
        }

    def close(self) -> None:
        """End the helper threads. They start again when they are needed."""
        if workers := vars(self).pop("_workers", None):
            workers.close()

    def spread(self, points: np.ndarray, names: Sequence[str]) -> np.ndarray:
        """Return objective values on the scale on which survival should space them evenly."""
        return points

    def score(self, measures: np.ndarray) -> np.ndarray:
        """Return the figure by which sets should rank on new rows, the least being best."""
        return measures[:, LOSS]

    def progress(self, measures: np.ndarray) -> float:
        """Return the figure whose fall shows that a population is getting better."""
        return float(self.score(measures).min())

    def least_progress(self, progress: float) -> float:
        """Return the least fall to this `progress` that is worth more generations."""
        return _LEAST_PROGRESS * progress

    @abstractmethod
    def settle(self, sets: RuleSets, parents: RuleSets, parent_of: np.ndarray) -> None:
        """Make freshly varied sets valid. One that is left with no rule may become its parent."""

    @abstractmethod
    def michigan_step(
        self, sets: RuleSets, crossover_probability: float, hazards: np.ndarray
    ) -> None:
        """Give each settled set one Michigan step. `hazards` are as for `draft_from_row`."""

    @abstractmethod
    def measure(self, sets: RuleSets) -> np.ndarray:
        """Return each settled set's loss, rules, conditions and error."""

    @abstractmethod
    def decide(self, sets: RuleSets, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return measured sets' classes and rejections on encoded rows, always the same ones."""

    @abstractmethod
    def rule_bases(self, sets: RuleSets) -> list[RuleBase]:
        """Return measured sets as models."""

    @abstractmethod
    def front(
        self, sets: RuleSets, objectives: Objectives, has_time: Callable[[], bool]
    ) -> list[RuleBase]:
        """Return the non-dominated models that a last population leads to, simplest first."""
