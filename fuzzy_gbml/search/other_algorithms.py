"""pymoo's own algorithms, with our operators."""

import copy
import math
from typing import Any

import numpy as np
from pymoo.algorithms.base.genetic import GeneticAlgorithm
from pymoo.algorithms.moo.moead import MOEAD, ParallelMOEAD
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.core.duplicate import NoDuplicateElimination
from pymoo.core.mating import Mating
from pymoo.core.repair import NoRepair
from pymoo.decomposition.tchebicheff import Tchebicheff
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.pm import PM
from pymoo.operators.sampling.rnd import FloatRandomSampling
from pymoo.util.ref_dirs import get_reference_directions

from fuzzy_gbml.search.algorithm import HybridGBML
from fuzzy_gbml.search.parts import runs_on_arrays

# pymoo's defaults, which make fractions where term numbers belong.
_FOR_REAL_NUMBERS = FloatRandomSampling | SBX | PM


def named_algorithm(name: str, size: int, n_objectives: int) -> GeneticAlgorithm:
    """Return "moead", "nsga3" or "sms_emoa" with pymoo's default operators."""
    if n_objectives < 2:
        raise ValueError(f"The algorithm {name!r} needs two or more objectives.")
    if name == "sms_emoa":
        return SMSEMOA(size)
    fitting = (p for p in range(size, 0, -1) if math.comb(p + n_objectives - 1, p) <= size)
    directions = get_reference_directions("das-dennis", n_objectives, n_partitions=next(fitting, 1))
    if name == "nsga3":
        return NSGA3(directions, pop_size=max(size, len(directions)))
    # pymoo's plain MOEA/D makes one child at a time, which takes ten times as long.
    return ScaledMOEAD(
        directions, n_neighbors=min(20, len(directions)), decomposition=_ScaledTchebicheff()
    )


class ScaledMOEAD(ParallelMOEAD):
    """MOEA/D, a generation at a time, with each objective scaled by the population's range."""

    def _advance(self, infills: Any = None, **options: Any) -> None:
        ranges = np.ptp(np.vstack([self.pop.get("F"), infills.get("F")]), axis=0)
        self.decomposition.ranges = np.where(ranges > 0, ranges, 1)
        super()._advance(infills, **options)


class _ScaledTchebicheff(Tchebicheff):
    ranges: Any = 1.0

    def _do(self, F: np.ndarray, weights: np.ndarray, **options: Any) -> np.ndarray:
        # With a weight of 0, a subproblem would keep a set that another beats.
        return super()._do(F, np.maximum(weights, 1e-6) / self.ranges, **options)


def with_parts(algorithm: Any, parts: dict[str, Any], given: set[str]) -> Any:
    """Return a copy of a pymoo algorithm, with our parts where it has none that suit rule sets.

    The parts that are named in `given` must find a place.
    """
    if not isinstance(algorithm, HybridGBML) and not isinstance(
        getattr(algorithm, "mating", None), Mating
    ):
        raise TypeError(
            f"algorithm must be a pymoo algorithm with crossover and mutation; got {algorithm!r}."
        )
    if algorithm.problem is not None:
        raise ValueError("algorithm has been set up for another problem: give a new one.")
    holders = _holders(algorithm)
    # Its parts and its callback stay the user's own objects, so that they can be read afterwards.
    shared = [
        algorithm.callback,
        *(getattr(h, name) for name, h in holders.items() if name != "survival"),
    ]
    algorithm = copy.deepcopy(algorithm, {id(part): part for part in shared})
    holders = _holders(algorithm)
    is_bare = all(
        isinstance(getattr(holders[name], name), _FOR_REAL_NUMBERS)
        for name in ("crossover", "mutation")
    )
    for name, holder in holders.items():
        present = getattr(holder, name)
        is_default = isinstance(present, _FOR_REAL_NUMBERS) and present.repair is None
        if name in given and name == "survival" and isinstance(algorithm, MOEAD | NSGA3):
            raise ValueError(
                f"{type(algorithm).__name__} has a survival of its own, and would ignore survival."
            )
        if name in given and not (is_default or name == "survival" or runs_on_arrays(present)):
            raise ValueError(f"Both algorithm and {name} set the {name}, so one would be ignored.")
        if name in given or is_default:
            setattr(holder, name, parts[name])
    if is_bare and isinstance(algorithm.mating.repair, NoRepair):
        algorithm.mating.repair = parts["repair"]
        # Distances between term numbers mean nothing, and take longer than all the rest.
        for holder in algorithm, algorithm.mating, algorithm.initialization:
            holder.eliminate_duplicates = NoDuplicateElimination()
    return algorithm


def _holders(algorithm: Any) -> dict[str, Any]:
    """Return, for each part's name, the object that has it as an attribute."""
    mating = getattr(algorithm, "mating", algorithm)
    sampler = getattr(algorithm, "initialization", algorithm)
    return {"sampling": sampler, "crossover": mating, "mutation": mating, "survival": algorithm}
