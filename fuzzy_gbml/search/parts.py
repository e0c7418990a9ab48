"""Telling our own parts, which run on arrays, from any other pymoo operator."""

from typing import Any

import numpy as np
from pymoo.core.crossover import Crossover
from pymoo.core.mutation import Mutation
from pymoo.core.population import Population
from pymoo.core.repair import Repair
from pymoo.core.sampling import Sampling
from pymoo.core.survival import Survival

from fuzzy_gbml.search.operators.crossover import PittsburghCrossover
from fuzzy_gbml.search.operators.michigan import MichiganStep
from fuzzy_gbml.search.operators.mutation import RuleMutation
from fuzzy_gbml.search.operators.sampling import RulesFromRows
from fuzzy_gbml.search.operators.survival import ControlledElitism

_OWN = (RulesFromRows, PittsburghCrossover, RuleMutation, MichiganStep, ControlledElitism)
_KINDS = {
    "sampling": Sampling,
    "crossover": Crossover,
    "mutation": Mutation,
    "repair": Repair,
    "survival": Survival,
}


def runs_on_arrays(part: Any) -> bool:
    """Tell whether a part is exactly one of ours. A subclass may have changed what pymoo calls."""
    is_patched = type(part) in _OWN and (
        {"do", "_do"} & vars(part).keys() or getattr(part, "repair", None)
    )
    return type(part) in _OWN and not is_patched


def check_kind(name: str, part: Any) -> None:
    """Raise TypeError unless a part is the kind of pymoo operator that its name says."""
    if not (
        isinstance(part, _KINDS[name]) or (name == "sampling" and isinstance(part, np.ndarray))
    ):
        raise TypeError(
            f"{name} must be an instance of pymoo's {_KINDS[name].__name__}; got {part!r}."
        )


def check_kinds(algorithm: Any) -> None:
    """Check all of an algorithm's parts."""
    for name in _KINDS:
        check_kind(name, getattr(algorithm, name))


def first_individuals(sampling: Any, algorithm: Any) -> Population:
    """Return the first population from a pymoo sampling, a population or an array of X."""
    if isinstance(sampling, np.ndarray):
        X = sampling.get("X") if isinstance(sampling, Population) else np.atleast_2d(sampling)
        return Population.new(X=X[: algorithm.pop_size])
    options = {"algorithm": algorithm, "random_state": algorithm.random_state}
    return sampling(algorithm.problem, algorithm.pop_size, **options)
