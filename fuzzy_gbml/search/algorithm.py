"""The hybrid Pittsburgh/Michigan algorithm, as an NSGA-II whose population lives in arrays."""

from typing import Any

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.population import Population

from fuzzy_gbml.methods import Choices
from fuzzy_gbml.search.arrays.draws import new_state
from fuzzy_gbml.search.arrays.pool import RuleSets, drop_invalid, new_rule_sets, order_by_size
from fuzzy_gbml.search.operators import crossover as pittsburgh
from fuzzy_gbml.search.operators.antecedents import Drafting, hazards_of
from fuzzy_gbml.search.operators.guidance import KeepProbabilities
from fuzzy_gbml.search.operators.nondominated import new_selection, select_survivors
from fuzzy_gbml.search.pareto import objective_values
from fuzzy_gbml.search.problem import RuleSetProblem
from fuzzy_gbml.search.single_winner import michigan

_INITIAL_DRAWS = 20


class HybridGBML(NSGA2):
    """NSGA-II over the rule sets of a `RuleSetProblem`.

    pymoo's objects per individual would cost several times the real work, so `pop` and `opt` are
    built only when someone reads them.

    Attributes
    ----------
    parents : RuleSets
        The population, in the order of `Selection.survivors`.
    measures : ndarray of shape (population_size, 3)
        Each parent's loss, rules and conditions.
    front_size : int
        The first this many parents are the distinct non-dominated ones.
    """

    problem: RuleSetProblem
    is_initialized: bool

    def __init__(self, choices: Choices, keep: KeepProbabilities) -> None:
        super().__init__(pop_size=choices.population_size, eliminate_duplicates=False, output=None)
        self.choices = choices
        is_controlled = (
            choices.survival == "controlled_elitism" and choices.objectives != "weighted"
        )
        self._elitism_ratio = choices.elitism_ratio if is_controlled else 0.0
        self._initial_hazards = np.cumsum(hazards_of(keep.initial))
        self._michigan_hazards = np.cumsum(hazards_of(keep.michigan))
        sizes = np.arange(choices.max_rules + 1).clip(1)
        self._mutation_hazards = hazards_of(1 / (len(keep.initial) * sizes))

        n = choices.population_size
        self._sets, self._measures = new_rule_sets(2 * n, choices.max_rules), np.zeros((2 * n, 3))
        self.parents, self.measures = self._sets.take(slice(n)), self._measures[:n]
        self._children, self._child_measures = self._sets.take(slice(n, None)), self._measures[n:]
        self._everyone, self._parent_of = np.arange(n), np.arange(n)
        self._ordered, self._selection = np.arange(n), new_selection(n, 2 * n)
        self._scratch = np.empty(2 * choices.max_rules, np.int32)

    def _setup(self, problem: RuleSetProblem, **_: Any) -> None:
        columns = problem.training.columns
        starts = problem.terms.column_starts(len(columns.names))
        self._drafting = Drafting(
            state=new_state(self.random_state),
            draft=np.empty(len(columns.names), np.int32),
            column_starts=starts,
            running_totals=np.empty(np.diff(starts).max(), np.float64),
            is_categorical=columns.is_categorical,
        )

    def next(self) -> None:
        """Run one generation. pymoo's own version would read `opt` each time."""
        if self.is_initialized:
            self._breed()
            self._michigan_step()
            self._evaluate(self._children, self._child_measures)
            self._survive(len(self._measures))
        else:
            self._initialize()
            self._draw_first_population()
            self._evaluate(self.parents, self.measures)
            self._survive(len(self.measures))
            self.is_initialized = True
        self._post_advance()

    def _draw_first_population(self) -> None:
        problem, parents = self.problem, self.parents
        row_places = np.flatnonzero(problem.rows.present).astype(np.int32)
        n_rules = min(self.choices.initial_rules, self.choices.max_rules, len(row_places))
        no_parents = new_rule_sets(self.pop_size, 1)
        for _ in range(_INITIAL_DRAWS):
            problem.make_room(parents)
            pittsburgh.fill_empty_sets(
                self._drafting,
                problem.rows,
                problem.pool,
                parents,
                row_places,
                n_rules,
                self._initial_hazards,
            )
            self._learn(parents, self._everyone, no_parents, self.measures)
            if parents.sizes.all():
                return
        if parents.sizes.any():
            self._keep(np.resize(np.flatnonzero(parents.sizes), self.pop_size))
        else:  # the data allows no valid rule, and empty sets cannot breed
            self.termination.terminate()

    def _breed(self) -> None:
        self.problem.make_room(self.parents)
        pittsburgh.breed(
            self._drafting,
            self.problem.pool,
            self.parents,
            self._selection.ranks,
            self._selection.crowding,
            self.choices.crossover_probability,
            self._mutation_hazards,
            self._scratch,
            self._children,
            self._parent_of,
        )
        self._learn(self._children, self._everyone, self.parents, self._child_measures)

    def _michigan_step(self) -> None:
        problem = self.problem
        # Children are independent draws, so the first so many are as good as a coin toss for each.
        n_chosen = self.random_state.binomial(self.pop_size, self.choices.michigan_probability)
        members = self._by_size(self._children, n_chosen)
        michigan.replace_least_fit(
            self._drafting,
            problem.rows,
            problem.pool,
            self._children,
            members,
            *problem.evaluator.details(self._children, members),
            self.choices.crossover_probability,
            self._mutation_hazards[1],
            self._michigan_hazards,
            self._scratch,
        )
        self._learn(self._children, members, self.parents, self._child_measures)

    def _by_size(self, sets: RuleSets, n: int) -> np.ndarray:
        order_by_size(sets, self._everyone[:n], self._scratch, self._ordered)
        return self._ordered[:n]

    def _learn(
        self, sets: RuleSets, members: np.ndarray, parents: RuleSets, measures: np.ndarray
    ) -> None:
        self.problem.evaluator.learn_new_rules()
        drop_invalid(self.problem.pool, sets, members, parents, self._parent_of, measures)

    def _evaluate(self, sets: RuleSets, measures: np.ndarray) -> None:
        members = self._by_size(sets, self.pop_size)
        measures[members, 0] = self.problem.evaluator.losses(sets, members)
        self.evaluator.n_eval += self.pop_size

    def _survive(self, n_candidates: int) -> None:
        self._points = objective_values(self._measures[:n_candidates], self.choices.objectives)
        self.front_size = select_survivors(
            self._points, self._elitism_ratio, self._drafting.state, self._selection
        )
        self._keep(self._selection.survivors)

    def front_points(self) -> np.ndarray:
        """Return the objective values of the first `front_size` parents."""
        return self._points.take(self._selection.survivors[: self.front_size], axis=0)

    def front_errors(self) -> np.ndarray:
        """Return the error, rules and conditions of the front's members, the least error first."""
        return self.measures[: self.front_size]

    def best_score(self) -> float:
        """Return the figure whose fall counts as progress: the least loss in the population."""
        return float(self.measures[0, 0])

    def _keep(self, members: np.ndarray) -> None:
        """Make these of the parents and children the parents."""
        for array in (*self._sets, self._measures):
            array[: self.pop_size] = array.take(members, axis=0)

    def _set_optimum(self, **_: Any) -> None:
        pass

    @property
    def pop(self) -> Population | None:
        """The parents as pymoo individuals: X holds rule ids, padded with -1."""
        return self._individuals(self.pop_size) if self.is_initialized else None

    @pop.setter
    def pop(self, _: Any) -> None:
        pass

    @property
    def opt(self) -> Population | None:
        """The distinct non-dominated parents as pymoo individuals."""
        return self._individuals(self.front_size) if self.is_initialized else None

    @opt.setter
    def opt(self, _: Any) -> None:
        pass

    def _individuals(self, n: int) -> Population:
        return Population.new(
            X=np.where(self.parents.in_use(), self.parents.rules, -1)[:n],
            F=objective_values(self.measures[:n], self.choices.objectives),
            rank=self._selection.ranks[:n],
            crowding=self._selection.crowding[:n],
        )
