"""The methods, each a named set of choices on one engine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

ELITISM_RATIO = 0.65
SURVIVALS = ("nsga2", "controlled_elitism")
GUIDANCES = ("unguided", "guided", "half_guided", "auto")
TERM_SHAPES = ("triangles", "ramps", "ramps_and_cuts")
VOTINGS = ("single_winner", "summed")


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
    term_shapes: str = "triangles"
    patience: int = 0
    voting: str = "single_winner"
    # The rest apply to summed votes only.
    shrinkage: float = 0.2
    size_penalty: float = 1.0
    candidate_columns: int = 16
    max_samples: int = 10_000


METHODS = {
    "original": Choices(),
    "proposal1": Choices(survival="controlled_elitism"),
    "proposal2": Choices(survival="controlled_elitism", guidance="auto"),
    "refined": Choices(
        term_shapes="ramps_and_cuts",
        voting="summed",
        population_size=30,
        generations=100,
        patience=20,
        max_rules=80,
        max_rule_length=5,
        crossover_probability=0.5,
        michigan_probability=1.0,
    ),
}
DEFAULT_METHOD = "refined"
