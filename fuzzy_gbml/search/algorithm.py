"""The hybrid Pittsburgh/Michigan loop: an NSGA-II whose own parts hand each other arrays."""

import inspect
import math
from functools import cached_property
from typing import Any

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.evaluator import Evaluator
from pymoo.core.population import Population
from pymoo.util.display.multi import MultiObjectiveOutput

from fuzzy_gbml.choices import Choices, checked
from fuzzy_gbml.search.arrays.pool import RuleSets
from fuzzy_gbml.search.operators.crossover import PittsburghCrossover
from fuzzy_gbml.search.operators.michigan import MichiganStep
from fuzzy_gbml.search.operators.mutation import RuleMutation
from fuzzy_gbml.search.operators.nondominated import new_survivors, select_survivors
from fuzzy_gbml.search.operators.sampling import RulesFromRows
from fuzzy_gbml.search.operators.selection import choose_parents, focused_shares
from fuzzy_gbml.search.operators.survival import ControlledElitism
from fuzzy_gbml.search.parts import check_kinds, first_individuals, runs_on_arrays
from fuzzy_gbml.search.problem import RuleSetProblem
from fuzzy_gbml.search.scoring import CONDITIONS

# The first population is made in slices of about so many rows x sets, so that time can end it.
_SLICE_WORK = 4_000_000
_VIEWS = ("parents", "measures", "points", "_children")


class HybridGBML(Algorithm):
    """NSGA-II for a `RuleSetProblem`, with a Michigan step for some of the children.

    pymoo's objects per individual would cost many times the real work, so they are built only for a
    part that comes from outside, and when someone reads `pop` or `opt`.

    Parameters
    ----------
    pop_size : int, default=200
    sampling, crossover, mutation, repair, survival : pymoo operators, default=None
        None is `RulesFromRows()`, `PittsburghCrossover()`, `RuleMutation()`, `MichiganStep()` and
        NSGA-II's survival, `ControlledElitism(0)`.
    n_offsprings : int, default=None
        Children per generation. None is `pop_size`.
    focus : float, default=0.0
        Above 0, first parents are drawn evenly over the sizes up to that of the set that the scorer
        would choose, and this share at most are that set. 0 is NSGA-II's tournament.
    **options
        Those of every pymoo algorithm, such as `termination`, `callback` and `seed`.
    """

    problem: RuleSetProblem
    is_initialized: bool
    _pop: Any

    def __init__(
        self,
        pop_size: int = Choices.population_size,
        *,
        sampling: Any = None,
        crossover: Any = None,
        mutation: Any = None,
        repair: Any = None,
        survival: Any = None,
        n_offsprings: int | None = None,
        focus: float = 0.0,
        **options: Any,
    ) -> None:
        if unknown := options.keys() - inspect.signature(Algorithm).parameters.keys():
            raise TypeError(f"HybridGBML has no parameter {min(unknown)!r}.")
        self.is_initialized = False
        super().__init__(**{"output": MultiObjectiveOutput()} | options)
        self.pop_size, self.focus = checked("population_size", pop_size), checked("focus", focus)
        self.n_offsprings = checked("n_offsprings", n_offsprings) or self.pop_size
        self.sampling = RulesFromRows() if sampling is None else sampling
        self.crossover, self.mutation = (
            crossover or PittsburghCrossover(),
            mutation or RuleMutation(),
        )
        self.repair, self.survival = repair or MichiganStep(), survival or ControlledElitism(0)
        check_kinds(self)

    def _setup(self, problem: Any, **_: Any) -> None:
        if not isinstance(problem, RuleSetProblem) or problem.has_constraints():
            raise TypeError(
                "HybridGBML needs a RuleSetProblem with no constraints; pymoo's NSGA2 takes others."
            )
        self.scoring = problem.scoring.with_own_pool()
        self.scoring.seed(self.random_state)
        self._is_own = {name: runs_on_arrays(part) for name, part in vars(self).items()}
        # A changed problem, an evaluator or an archive has to see every individual.
        is_plain = type(problem)._evaluate is RuleSetProblem._evaluate and problem.callback is None
        has_evaluator = type(self.evaluator) is not Evaluator or self.evaluator.callback
        self._needs_individuals = not is_plain or bool(has_evaluator) or self.archive is not None
        for name in _VIEWS:
            self.__dict__.pop(name, None)
        # The parents, and after them the children.
        n = self.pop_size + self.n_offsprings
        self._sets = self.scoring.new_sets(n)
        self._measures, self._points = np.zeros((n, 4)), np.zeros((n, problem.n_obj))
        self._survivors = new_survivors(self.pop_size, n)
        self._couples = np.zeros((2, self.n_offsprings), np.intp)

    @cached_property
    def parents(self) -> RuleSets:
        """The population. Its first `front_size` members are the distinct non-dominated ones."""
        return self._sets.take(slice(self.pop_size))

    @cached_property
    def _children(self) -> RuleSets:
        return self._sets.take(slice(self.pop_size, None))

    def __getstate__(self) -> dict[str, Any]:
        # A copy would part these views from their base.
        return {name: v for name, v in vars(self).items() if name not in _VIEWS}

    @cached_property
    def measures(self) -> np.ndarray:
        """Each parent's loss, rules, conditions and error."""
        return self._measures[: self.pop_size]

    @cached_property
    def points(self) -> np.ndarray:
        """Each parent's objective values."""
        return self._points[: self.pop_size]

    def next(self) -> None:
        """Run one generation."""
        if self._needs_individuals:
            super().next()
            return
        if self.is_initialized:
            self._measure(self._breed(), self.pop_size, is_in_place=True)
            self._survive(len(self._points))
        else:
            self._initialize()
            self._start(self._first_population())
        self._post_advance()
        if self.termination.has_terminated():
            self.finalize()

    def _first_population(self) -> int:
        """Draw and measure sets until there are enough or time is up, and return their number."""
        if not self._is_own["sampling"]:
            return self._measure(self._decoded(self._initialize_infill(), self.pop_size), 0)
        step, n = max(_SLICE_WORK // len(self.scoring.order.source), 2), 0
        while n < self.pop_size and (
            not n or getattr(self.termination, "has_time", lambda: True)()
        ):
            self.scoring.make_room(self.pop_size, self.parents)
            self.sampling.fill(self.scoring, self.parents, part := slice(n, n + step))
            n += self._measure(self.parents.take(part), n)
        return n

    def _start(self, n_sets: int) -> None:
        self._keep(np.resize(np.arange(n_sets), self.pop_size))
        self._survive(self.pop_size)
        self.is_initialized = True
        if not (self.parents.sizes.any() or self.scoring.can_grow_from_nothing):
            self.termination.terminate()  # the data allows no valid rule

    def _breed(self) -> RuleSets:
        scoring, parents, couples = self.scoring, self.parents, self._couples
        scoring.make_room(self.n_offsprings, parents)
        children = self._children
        if self._is_own["crossover"]:
            self.crossover.cross(scoring, parents, self._choose(couples), children)
        else:
            children.put(slice(None), self._cross_individuals())
        if self._is_own["mutation"]:
            self.mutation.mutate(scoring, children)
        else:
            self._vary_individuals(self.mutation, children)
        scoring.settle(children, parents, couples[0])
        if self._is_own["repair"]:
            # Children are independent draws, so the first so many are as good as a toss for each.
            n_chosen = self.random_state.binomial(self.n_offsprings, self.repair.probability)
            self.repair.improve(scoring, children.take(slice(n_chosen)))
        else:
            self._vary_individuals(self.repair, children)
        scoring.settle(children, parents, couples[0])
        return children

    def _measure(
        self,
        sets: RuleSets,
        first: int,
        points: np.ndarray | None = None,
        is_in_place: bool = False,
    ) -> int:
        """Put the sets, with their measures, in the places from `first` on; return their number."""
        places = slice(first, first + len(sets.sizes))
        self._measures[places] = measures = self.scoring.measure(sets)
        if points is None:
            points = self.problem.objectives.of_sets(self.scoring, sets, measures)
            self.evaluator.n_eval += len(points)
        self._points[places] = points
        if not is_in_place:
            self._sets.put(places, sets)
        return len(points)

    def _survive(self, n_candidates: int) -> None:
        ratio = self.survival.ratio if self._is_own["survival"] else 0.0
        if not self._is_own["survival"] and n_candidates > self.pop_size:
            options = {"algorithm": self, "random_state": self.random_state, "return_indices": True}
            chosen = self.survival.do(
                self.problem, self._individuals(n_candidates), n_survive=self.pop_size, **options
            )
            self._keep(np.resize(chosen, n_candidates := self.pop_size))
        points = self.scoring.spread(self._points[:n_candidates], self.problem.objectives.names)
        self.front_size = select_survivors(
            points, ratio, self.scoring.drafting.state, self._survivors
        )
        self._keep(self._survivors.positions)

    def _choose(self, couples: np.ndarray) -> np.ndarray:
        _, ranks, crowding, *_ = self._survivors
        choose_parents(self.scoring.drafting.state, ranks, crowding, couples)
        if self.focus:
            favourite = int(self.scoring.score(self.measures).argmin())
            shares = focused_shares(self.measures[:, CONDITIONS], ranks, favourite, self.focus)
            couples[0] = self.random_state.choice(len(shares), couples.shape[1], p=shares)
        return couples

    def _keep(self, members: np.ndarray) -> None:
        """Make these of the parents and children the parents."""
        for array in (*self._sets, self._measures, self._points):
            if array.size:
                array[: self.pop_size] = array.take(members, axis=0, mode="clip")
        self._pop = None

    # What follows serves parts from outside, ask and tell, and readers of `pop` and `opt`.

    def _cross_individuals(self) -> RuleSets:
        n_matings = math.ceil(self.n_offsprings / self.crossover.n_offsprings)
        couples = self._choose(np.zeros((self.crossover.n_parents, n_matings), np.intp))
        self._couples[0] = np.resize(couples[0], self.n_offsprings)
        options = {"algorithm": self, "random_state": self.random_state}
        return self._decoded(
            self.crossover(self.problem, self.pop[couples.T], **options), self.n_offsprings
        )

    def _vary_individuals(self, operator: Any, sets: RuleSets) -> None:
        X = self.scoring.encode(sets)
        options = {"algorithm": self, "random_state": self.random_state}
        varied = operator(self.problem, Population.new(X=X.copy()), **options).get("X")
        changed = np.flatnonzero((varied.reshape(len(X), -1) != X).any(axis=1))
        if len(changed):  # the others keep their fitted weights
            sets.put(changed, self.scoring.decode(varied[changed]))

    def _decoded(self, individuals: Population, n_sets: int) -> RuleSets:
        if not self.is_initialized:
            self.scoring.make_room(n_sets)
        sets = self.scoring.decode(
            individuals.get("X")[np.resize(np.arange(len(individuals)), n_sets)]
        )
        self.scoring.settle(sets, self.scoring.new_sets(1), np.zeros(n_sets, np.intp))
        return sets

    def _initialize_infill(self) -> Population:
        return first_individuals(self.sampling, self)

    def _initialize_advance(self, infills: Population, **_: Any) -> None:
        self._start(self._told(infills, 0, self.pop_size))

    def _infill(self) -> Population:
        return Population.new(X=self.scoring.encode(self._breed()))

    def _advance(self, infills: Population, **_: Any) -> None:
        self.scoring.make_room(self.n_offsprings, self.parents)
        self._survive(self.pop_size + self._told(infills, self.pop_size, self.n_offsprings))

    def _told(self, infills: Population, first: int, most: int) -> int:
        if not 0 < len(infills) <= most or np.shape(infills.get("F"))[1:] != (self.problem.n_obj,):
            raise ValueError(f"tell takes up to {most} individuals, which have been evaluated.")
        return self._measure(self._decoded(infills, len(infills)), first, infills.get("F"))

    def _individuals(self, n: int) -> Population:
        X = self.scoring.encode(self._sets.take(slice(n)))
        individuals = Population.new(
            X=X, F=self._points[:n].copy(), measures=self._measures[:n].copy()
        )
        individuals.apply(lambda each: each.evaluated.update("FGH"))
        return individuals

    @property
    def pop(self) -> Any:
        """The parents as pymoo individuals. Assign evaluated individuals to replace them."""
        if self.is_initialized and self._pop is None:
            self._pop = self._individuals(self.pop_size)
            self._pop.set(
                "rank", self._survivors.ranks.copy(), "crowding", self._survivors.crowding.copy()
            )
        return self._pop if self.is_initialized else None

    @pop.setter
    def pop(self, individuals: Population | None) -> None:
        if self.is_initialized and individuals is not None:
            self.scoring.make_room(self.pop_size, self.parents)
            self._start(self._told(individuals, 0, self.pop_size))

    @property
    def opt(self) -> Population | None:
        """The distinct non-dominated parents as pymoo individuals."""
        return None if self.pop is None else self.pop[: self.front_size]

    @opt.setter
    def opt(self, _: Any) -> None:
        """It follows from `pop`."""

    def _set_optimum(self) -> None:
        """It is found when it is read."""

    def _finalize(self) -> None:
        self.scoring.close()
