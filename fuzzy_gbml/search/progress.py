"""When a run ends, and what it records on the way."""

from array import array
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pymoo.core.callback import Callback
from pymoo.core.termination import Termination

from fuzzy_gbml.search.algorithm import HybridGBML
from fuzzy_gbml.search.pareto import hypervolume, non_dominated, reference_point
from fuzzy_gbml.search.scoring import CONDITIONS, ERROR, RULES

_COUNTS = ("generation", "front_size", "evaluations")


def population_of(algorithm: Any) -> tuple[np.ndarray, np.ndarray, Any]:
    """Return any algorithm's measures and objective values, and an index of the distinct best."""
    if isinstance(algorithm, HybridGBML):
        return algorithm.measures, algorithm.points, slice(algorithm.front_size)
    measures, points = algorithm.pop.get("measures", "F")
    return measures, points, non_dominated(points)


class Budget(Termination):
    """Ends after so many generations of children, so many seconds, or so many without progress."""

    def __init__(
        self,
        generations: float,
        patience: int,
        has_time: Callable[[], bool],
        own: Termination | None = None,
    ) -> None:
        super().__init__()
        self.generations, self.patience, self.has_time, self.own = (
            generations,
            patience,
            has_time,
            own,
        )
        self._score, self._reached_at = np.inf, 0

    def _update(self, algorithm: Any) -> float:
        done = algorithm.n_gen / (self.generations + 1)  # pymoo counts the first population too
        if self.patience:
            scoring = algorithm.problem.scoring
            score = scoring.progress(population_of(algorithm)[0])
            if self._score - score > scoring.least_progress(score):
                self._score, self._reached_at = score, algorithm.n_gen
            done = max(done, (algorithm.n_gen - self._reached_at) / self.patience)
        if self.own is not None:
            done = max(done, self.own.update(algorithm))
        return done if self.has_time() else 1.0


class History(Callback):
    """Records a row per generation, the first population being generation 0, and calls others."""

    def __init__(
        self, problem: Any, clock: Callable[[], float], others: list[Callable[[Any], object]]
    ) -> None:
        super().__init__()
        self.clock, self.others = clock, others
        names = problem.objectives.names
        self._reference = reference_point(names, problem.n_features)
        # The error stands for the loss, so that all methods are measured alike.
        self._sources = [
            {"loss": ERROR, "rules": RULES, "conditions": CONDITIONS}.get(n) for n in names
        ]
        self._own = [
            i for i, name in enumerate(names) if self._sources[i] is None and name != "error"
        ]
        self._names = ["generation", "best_error", "front_size", "hypervolume"]
        self._names += [
            *(f"best_{names[i]}" for i in self._own),
            "mean_rules",
            "evaluations",
            "seconds",
        ]
        self._cells, self._last_front = array("d"), b""

    def __call__(self, algorithm: Any) -> None:
        measures, points, best = population_of(algorithm)
        if (front := points[best].tobytes()) != self._last_front:
            self._last_front, self._front_cells = (
                front,
                self._describe(measures[best], points[best]),
            )
        mean_rules = float(np.add.reduce(measures[:, RULES])) / len(measures)
        generation, evaluations = algorithm.n_gen - 1, algorithm.evaluator.n_eval
        self._cells.extend((generation, *self._front_cells, mean_rules, evaluations, self.clock()))
        for other in self.others:
            other(algorithm)

    def to_frame(self) -> pd.DataFrame:
        """Return the rows so far."""
        cells = np.array(self._cells).reshape(-1, len(self._names))
        pairs = zip(self._names, cells.T, strict=True)
        return pd.DataFrame({n: c.astype(int if n in _COUNTS else float) for n, c in pairs})

    def _describe(self, measures: np.ndarray, points: np.ndarray) -> tuple[float, ...]:
        axes = [
            points[:, i] if at is None else measures[:, at] for i, at in enumerate(self._sources)
        ]
        volume = hypervolume(np.array(axes).T[measures[:, RULES] > 0], self._reference)
        return (
            measures[:, ERROR].min(),
            len(points),
            volume,
            *(points[:, i].min() for i in self._own),
        )
