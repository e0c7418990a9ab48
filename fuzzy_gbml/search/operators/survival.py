"""Controlled elitism for any pymoo problem."""

from typing import Any

import numpy as np
from pymoo.core.survival import Survival

from fuzzy_gbml.choices import Choices
from fuzzy_gbml.search.arrays.draws import new_state
from fuzzy_gbml.search.operators.nondominated import new_survivors, select_survivors


class ControlledElitism(Survival):
    """NSGA-II survival that keeps members of every front (Deb and Goel, 2001).

    Parameters
    ----------
    ratio : float, default=0.65
        Each front may keep this many times the members of the one before it. At least 0, which
        is plain NSGA-II, and under 1.

    Examples
    --------
    >>> from pymoo.algorithms.moo.nsga2 import NSGA2
    >>> algorithm = NSGA2(pop_size=100, survival=ControlledElitism(0.5))
    """

    def __init__(self, ratio: float = Choices.elitism_ratio) -> None:
        if not 0 <= ratio < 1:
            raise ValueError(f"ratio must be at least 0 and under 1; got {ratio}.")
        super().__init__(filter_infeasible=True)
        self.ratio = float(ratio)

    def _do(
        self, problem: Any, pop: Any, *_: Any, n_survive: int, random_state: Any, **__: Any
    ) -> Any:
        points = np.array(pop.get("F"), dtype=np.float64, order="C")
        if not np.isfinite(points).all():
            raise ValueError("Controlled elitism needs finite objective values.")
        chosen = new_survivors(n_survive, len(points))
        select_survivors(points, self.ratio, new_state(random_state), chosen)
        survivors = pop[chosen.positions]
        survivors.set("rank", chosen.ranks, "crowding", chosen.crowding)
        return survivors
