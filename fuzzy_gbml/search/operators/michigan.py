"""The Michigan step: replacing a set's least useful rules. Each scorer has a kernel for it."""

from typing import Any

import numpy as np
from pymoo.core.repair import Repair

from fuzzy_gbml.choices import Choices, checked
from fuzzy_gbml.search.arrays.pool import RuleSets
from fuzzy_gbml.search.operators.guidance import summed_hazards
from fuzzy_gbml.search.scoring import Scoring


class MichiganStep(Repair):
    """Improve some of the children rule by rule. The first population is left as it is.

    Parameters
    ----------
    prob : float, default=0.5
        The chance that a child takes the step.
    keep : float or array-like of shape (n_features,), default=None
        As for `RulesFromRows`, for the single winner's rules from missed rows.
    crossover_probability : float, default=0.9
        For its other new rules.
    """

    def __init__(
        self,
        prob: float = Choices.michigan_probability,
        keep: Any = None,
        crossover_probability: float = Choices.crossover_probability,
    ) -> None:
        super().__init__()
        self.probability, self.keep = checked("michigan_probability", prob), keep
        self.crossover_probability = checked("crossover_probability", crossover_probability)
        self._hazards = np.empty(0)

    def improve(self, scoring: Scoring, sets: RuleSets) -> None:
        """Give all of these settled sets the step."""
        if len(self._hazards) != len(scoring.n_terms):
            self._hazards = summed_hazards(self.keep, len(scoring.n_terms))
        scoring.michigan_step(sets, self.crossover_probability, self._hazards)

    def _do(
        self,
        problem: Any,
        X: np.ndarray,
        *,
        algorithm: Any = None,
        random_state: Any = None,
        **_: Any,
    ) -> np.ndarray:
        if algorithm is not None and not algorithm.is_initialized:
            return X
        generator = np.random.default_rng(random_state)
        chosen = generator.random(len(X)) < self.probability
        if chosen.any():
            X = np.array(X, np.promote_types(X.dtype, problem.scoring.number_type))
            X[chosen] = problem.varied(
                X[chosen], generator, lambda sets: self.improve(problem.scoring, sets)
            )
        return X
