"""When a run ends, and what it records on the way."""

from array import array
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pymoo.core.callback import Callback
from pymoo.core.termination import Termination

from fuzzy_gbml.search.algorithm import HybridGBML
from fuzzy_gbml.search.pareto import hypervolume

_LEAST_PROGRESS = 0.003  # as a share of the score
_HISTORY_COLUMNS = {
    "generation": int,
    "best_error": float,
    "front_size": int,
    "hypervolume": float,
    "mean_rules": float,
    "evaluations": int,
    "seconds": float,
}


class Budget(Termination):
    """Ends after so many generations of children, or so many seconds."""

    def __init__(
        self, generations: int, max_time: float | None, clock: Callable[[], float]
    ) -> None:
        super().__init__()
        self.generations, self.max_time, self.clock = generations, max_time, clock

    def _update(self, algorithm: Any) -> float:
        # pymoo counts the first population as a generation.
        done = algorithm.n_gen / (self.generations + 1)
        return done if self.max_time is None else max(done, self.clock() / self.max_time)


class PatientBudget(Budget):
    """Also ends once `best_score` has all but stood still for `patience` generations."""

    def __init__(self, patience: int, *budget: Any) -> None:
        super().__init__(*budget)
        self.patience = patience
        self._score, self._reached_at = np.inf, 0

    def _update(self, algorithm: Any) -> float:
        if (score := algorithm.best_score()) < self._score * (1 - _LEAST_PROGRESS):
            self._score, self._reached_at = score, algorithm.n_gen
        return max(super()._update(algorithm), (algorithm.n_gen - self._reached_at) / self.patience)


class History(Callback):
    """Records a row per generation, the first population being generation 0."""

    def __init__(self, clock: Callable[[], float], bar: Any = None) -> None:
        super().__init__()
        self.clock, self.bar = clock, bar
        self._cells = array("d")
        self._last_front = b""

    def notify(self, algorithm: HybridGBML) -> None:
        if (points := algorithm.front_points().tobytes()) != self._last_front:
            self._last_front = points
            front = algorithm.front_errors()
            volume = hypervolume(
                front[:, 0], front[:, 1], front[:, 2], algorithm.choices.objectives
            )
            self._front_cells = (front[0, 0], len(front), volume)
        mean_rules = float(np.add.reduce(algorithm.measures[:, 1])) / algorithm.pop_size
        generation, evaluations = algorithm.n_gen - 1, algorithm.evaluator.n_eval
        self._cells.extend((generation, *self._front_cells, mean_rules, evaluations, self.clock()))
        if self.bar is not None and generation:
            self.bar.update()

    def to_frame(self) -> pd.DataFrame:
        """Return the rows so far."""
        cells = np.array(self._cells).reshape(-1, len(_HISTORY_COLUMNS))
        return pd.DataFrame(
            {
                name: cells[:, i].astype(kind)
                for i, (name, kind) in enumerate(_HISTORY_COLUMNS.items())
            }
        )
