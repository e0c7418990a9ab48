"""One run of the search for the classifier: its settings pick the parts."""

import copy
import math
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pymoo.core.termination import Termination
from pymoo.termination import get_termination
from pymoo.termination.default import DefaultTermination
from tqdm import tqdm

from fuzzy_gbml.choices import Choices, resolved
from fuzzy_gbml.data.validation import encode_labels
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.search.algorithm import HybridGBML
from fuzzy_gbml.search.arrays.encoding import encode
from fuzzy_gbml.search.arrays.pool import RuleSets, keep_only, new_pool
from fuzzy_gbml.search.operators.crossover import PittsburghCrossover
from fuzzy_gbml.search.operators.guidance import keep_probabilities
from fuzzy_gbml.search.operators.michigan import MichiganStep
from fuzzy_gbml.search.operators.mutation import RuleMutation
from fuzzy_gbml.search.operators.sampling import GivenRules, RulesFromRows
from fuzzy_gbml.search.operators.survival import ControlledElitism
from fuzzy_gbml.search.parts import check_kind
from fuzzy_gbml.search.problem import RuleSetProblem
from fuzzy_gbml.search.progress import Budget, History
from fuzzy_gbml.search.scorers import SingleWinner, SummedVotes
from fuzzy_gbml.search.scoring import Scoring
from fuzzy_gbml.utils.jit import stopwatch

# The shares of `max_time` for the ranking, and by the end of the last generation.
_RANKING_TIME, _SEARCH_TIME = 1 / 3, 0.9


class Outcome(NamedTuple):
    """What a run leaves."""

    front: list[RuleBase]
    history: pd.DataFrame
    choices: Choices  # with what depends on the data filled in
    population: PackedPopulation


class PackedPopulation:
    """The X of a population, in little memory: on a wide table nearly all of it is don't care."""

    def __init__(self, scoring: Scoring, sets: RuleSets) -> None:
        self._sets, length = sets.take(np.arange(len(sets.sizes))), scoring.limits.rule_length
        self._pool = new_pool(max(int(sets.sizes.sum()), 1), length)
        keep_only(self._sets, scoring.pool, self._pool)
        longest = self._pool.lengths.max()
        conditions = self._pool.conditions[:, :longest] * (
            np.arange(longest) < self._pool.lengths[:, None]
        )
        self._pool = self._pool._replace(conditions=conditions, buckets=np.empty(0, np.int32))
        self._format = len(scoring.n_terms), scoring.number_type

    def unpacked(self) -> np.ndarray:
        """Return the X."""
        return encode(self._pool, self._sets, *self._format)


def evolve(
    X: Any,
    y: Any,
    choices: Choices,
    *,
    seed: int,
    max_time: float | None,
    verbose: bool,
    callback: Callable[[Any], object] | None,
    **table: Any,
) -> Outcome:
    """Search a table. `table` holds further keywords of `RuleSetProblem`."""
    with stopwatch() as clock, ExitStack() as stack:
        seconds = max_time or math.inf
        problem, choices = _problem(X, y, choices, seed, table)
        stack.enter_context(closing(problem.scoring))
        algorithm = _algorithm(problem, choices, seconds * _RANKING_TIME)
        callbacks = [each for each in (algorithm.callback, callback) if each is not None]
        if verbose:
            # A run that may stop early has no total to show. disable=None draws on a terminal only.
            total = None if choices.patience or choices.termination else choices.generations
            bar = stack.enter_context(
                tqdm(total=total, desc="Evolving", unit="gen", leave=False, disable=None)
            )
            callbacks.append(lambda algorithm: bar.update(algorithm.n_gen > 1))
        history = History(problem, clock, callbacks)
        budget = _budget(
            choices, algorithm, lambda: not max_time or clock() < seconds * _SEARCH_TIME
        )
        algorithm.setup(problem, termination=budget, callback=history, seed=seed)
        scoring = stack.enter_context(closing(getattr(algorithm, "scoring", problem.scoring)))
        while algorithm.has_next():  # `run` would also build a result, which is not needed
            algorithm.next()
        is_own = isinstance(algorithm, HybridGBML)
        sets = algorithm.parents if is_own else problem.sets_of(algorithm.pop.get("X"))
        population = PackedPopulation(scoring, sets)
        front = scoring.front(sets, problem.objectives, lambda: clock() < seconds)
        return Outcome(
            front,
            history.to_frame(),
            replace(choices, population_size=algorithm.pop_size),
            population,
        )


def _problem(
    X: Any, y: Any, choices: Choices, seed: int, table: dict[str, Any]
) -> tuple[RuleSetProblem, Choices]:
    choices = resolved(choices, len(encode_labels(y)[0]), np.shape(X)[1])
    kind: Any = SummedVotes if choices.voting == "summed" else SingleWinner
    settings = vars(choices) | {"seed": seed}
    scorer = kind(**{field.name: settings[field.name] for field in fields(kind)})
    limits = {
        name: settings[name] for name in ("max_rules", "max_rule_length", "max_conditions", "terms")
    }
    return RuleSetProblem(X, y, choices.objectives, scorer=scorer, **limits, **table), choices


def _algorithm(problem: RuleSetProblem, choices: Choices, ranking_seconds: float) -> Any:
    keep = keep_probabilities(choices, problem.data, ranking_seconds)
    is_controlled = choices.survival == "controlled_elitism" and problem.n_obj > 1
    parts = {
        "sampling": RulesFromRows(keep.initial, choices.initial_rules),
        "crossover": PittsburghCrossover(choices.crossover_probability),
        "mutation": RuleMutation(choices.mutation_probability),
        "repair": MichiganStep(
            choices.michigan_probability, keep.michigan, choices.crossover_probability
        ),
        "survival": ControlledElitism(choices.elitism_ratio if is_controlled else 0),
    }
    given = {
        name: part for name in parts if not isinstance(part := getattr(choices, name, ""), str)
    }
    if isinstance(start := given.get("sampling"), RuleBase | list | tuple):
        given["sampling"] = GivenRules(
            [start] if isinstance(start, RuleBase) else start, parts["sampling"]
        )
    for name, part in given.items():
        check_kind(name, part)
    if choices.algorithm == "nsga2":
        n_offsprings = math.ceil(choices.population_size * choices.offspring_share)
        return HybridGBML(
            choices.population_size, n_offsprings=n_offsprings, focus=choices.focus, **parts | given
        )
    from fuzzy_gbml.search.other_algorithms import named_algorithm, with_parts

    algorithm = choices.algorithm
    if isinstance(algorithm, str):
        algorithm = named_algorithm(algorithm, choices.population_size, problem.n_obj)
    return with_parts(algorithm, parts | given, set(given))


def _budget(choices: Choices, algorithm: Any, has_time: Callable[[], bool]) -> Budget:
    owns = [choices.termination, algorithm.termination]
    given = [
        each
        for each in owns
        if each is not None and not (each is owns[1] and isinstance(each, DefaultTermination))
    ]
    if len(given) > 1:
        raise ValueError(
            "Both algorithm and termination say when to stop, so one would be ignored."
        )
    if not given:
        return Budget(choices.generations or 0, choices.patience, has_time)
    own = given[0]
    if not isinstance(own, Termination | tuple | list | str):
        raise TypeError(
            f"termination must be a pymoo Termination, or such as ('n_gen', 100); got {own!r}."
        )
    own = (
        copy.deepcopy(own)
        if isinstance(own, Termination)
        else get_termination(*([own] if isinstance(own, str) else own))
    )
    return Budget(math.inf, 0, has_time, own)
