"""The methods, each a named set of choices on one engine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

ELITISM_RATIO = 0.65
SURVIVALS = ("nsga2", "controlled_elitism")
GUIDANCES = ("unguided", "guided", "half_guided", "auto")


@dataclass(frozen=True)
class Choices:
    """Everything that a run needs to know; `FuzzyGBMLClassifier` describes each choice.

    None stands for a value that depends on the data, or for no limit.
    """

    objectives: str = "rules"
    population_size: int = 200
    generations: int = 1000
    initial_rules: int = 20
    max_rules: int = 40
    max_rule_length: int | None = None
    dont_care_probability: float | None = None
    crossover_probability: float = 0.9
    michigan_probability: float = 0.5
    survival: str = "nsga2"
    elitism_ratio: float = ELITISM_RATIO
    guidance: str = "unguided"
    half_guided_above: int = 30
    factor: int | None = None
    probability_function: Callable[[Any], Any] | None = None
    criteria: Sequence[str] | None = None
    n_bins: int = 10


METHODS = {
    "original": Choices(),
    "proposal1": Choices(survival="controlled_elitism"),
    "proposal2": Choices(survival="controlled_elitism", guidance="auto"),
}
DEFAULT_METHOD = "proposal2"
