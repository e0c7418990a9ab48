"""The methods, each a named set of choices, and the checks of a user's own. It imports quickly."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

from fuzzy_gbml.utils.wording import named

CRITERIA = ("mim", "cmim", "jmi", "disr", "icap", "condred", "cife")
ALGORITHMS = ("nsga2", "moead", "nsga3", "sms_emoa")
MEASURES = ("loss", "error", "balanced_error", "rules", "conditions", "features", "rejection_rate")
OBJECTIVES = {
    "rules": ("loss", "rules"),
    "conditions": ("loss", "conditions"),
    "both": ("loss", "rules", "conditions"),
    "weighted": ("loss", "rules", "conditions"),
}
# "weighted" is one objective: 100 x the loss in percent + rules + conditions.
SUM_WEIGHTS = (10_000, 1, 1)
_MOST_OBJECTIVES = 5


@dataclass(frozen=True)
class Choices:
    """Everything that a run needs to know; `FuzzyGBMLClassifier` describes each choice.

    None stands for a value that depends on the data, or for no limit.
    """

    objectives: Any = "rules"
    algorithm: Any = "nsga2"
    sampling: Any = "rules_from_rows"
    crossover: Any = "pittsburgh"
    mutation: Any = "rule_mutation"
    survival: Any = "nsga2"
    termination: Any = None
    population_size: int = 200
    offspring_share: float = 1.0
    focus: float = 0.0
    generations: int | None = 1000
    patience: int = 0
    initial_rules: int = 20
    max_rules: int | None = 40
    max_rule_length: int | None = None
    max_conditions: int | None = None
    dont_care_probability: float | None = None
    crossover_probability: float = 0.9
    mutation_probability: float = 1.0
    michigan_probability: float = 0.5
    elitism_ratio: float = 0.65
    guidance: str = "unguided"
    half_guided_above: int = 30
    factor: int | None = None
    probability_function: Callable[[Any], Any] | None = None
    criteria: Sequence[str] | None = None
    n_bins: int = 10
    terms: Any = None
    term_shapes: str = "triangles"
    voting: str = "single_winner"
    rule_weight: Callable[[Any], Any] | None = None
    # The rest apply to summed votes only.
    shrinkage: float = 0.3
    size_penalty: float = 1.0
    candidate_columns: int = 24
    max_samples: int = 20_000
    monotonic_cst: Any = None


METHODS = {
    "original": Choices(),
    "proposal1": Choices(survival="controlled_elitism"),
    "proposal2": Choices(survival="controlled_elitism", guidance="auto"),
    "refined": Choices(
        objectives="conditions",
        term_shapes="ramps_and_cuts",
        voting="summed",
        population_size=80,
        offspring_share=0.25,
        focus=0.15,
        generations=None,
        patience=32,
        initial_rules=4,
        max_rules=None,
        max_rule_length=5,
        crossover_probability=0.05,
        mutation_probability=0.05,
        michigan_probability=1.0,
    ),
}
DEFAULT_METHOD = "refined"

_NAMED: dict[str, Collection[str]] = {
    "method": METHODS,
    "guidance": ("unguided", "guided", "half_guided", "auto"),
    "term_shapes": ("triangles", "ramps", "ramps_and_cuts"),
    "voting": ("single_winner", "summed"),
}
# These also take pymoo's objects, which the search checks.
_PARTS = {
    "algorithm": ALGORITHMS,
    "sampling": ("rules_from_rows",),
    "crossover": ("pittsburgh",),
    "mutation": ("rule_mutation",),
    "survival": ("nsga2", "controlled_elitism"),
}
_LEAST_WHOLE = (
    dict.fromkeys(["generations", "half_guided_above", "patience"], 0)
    | dict.fromkeys(["initial_rules", "max_rules", "max_rule_length", "max_conditions"], 1)
    | dict.fromkeys(["factor", "candidate_columns", "max_samples", "n_offsprings"], 1)
    | dict.fromkeys(["population_size", "n_bins"], 2)
)
_PROBABILITIES = ("dont_care", "crossover", "mutation", "michigan")
# The least and most allowed, and how to say so.
_REAL = (
    dict.fromkeys(
        ["focus", *(f"{name}_probability" for name in _PROBABILITIES)], (0.0, 1.0, "from 0 to 1")
    )
    | dict.fromkeys(["shrinkage", "size_penalty"], (0.0, 1e6, "from 0 to 1,000,000"))
    | {"elitism_ratio": (0.0, math.nextafter(1, 0), "of at least 0 and under 1")}
    | {"max_time": (math.nextafter(0, 1), math.inf, "of seconds above 0")}
)
_LIMITED = {
    "population_size": "rule sets in the population",
    "max_rules": "rules in a set",
    "max_rule_length": "conditions in a rule",
}
_FUNCTIONS = {
    "probability_function": "from mean ranks to probabilities",
    "rule_weight": "from confidences to weights",
    "callback": "of the algorithm, or a pymoo Callback",
}


def choices_of(parameters: dict[str, Any]) -> Choices:
    """Return the method's choices, overridden by each parameter that is not None."""
    _check_name("method", parameters["method"], METHODS)
    given = {name: checked(name, value) for name, value in parameters.items() if value is not None}
    overrides = {field.name: given[field.name] for field in fields(Choices) if field.name in given}
    choices = replace(METHODS[parameters["method"]], **overrides)
    if choices.monotonic_cst is not None and choices.voting != "summed":
        raise ValueError(
            f"{named('monotonic_cst')} needs summed votes, as in the method 'refined'."
        )
    return choices


def resolved(choices: Choices, n_classes: int, n_features: int) -> Choices:
    """Fill in the choices that depend on the table's shape."""
    defaults: dict[str, Any] = {
        "max_rules": min(choices.max_conditions or 1000, 60 + 10 * n_classes, 1000),
        "generations": 175 + min(n_classes, 200),
        "dont_care_probability": 1 - unguided_keep(n_features),
    }
    return replace(
        choices, **{name: v for name, v in defaults.items() if getattr(choices, name) is None}
    )


def unguided_keep(n_features: int) -> float:
    """Return the chance that an unguided rule has a condition on a feature."""
    return 1 - max(0.8, 1 - 3 / n_features)


def checked(name: str, value: Any) -> Any:
    """Return a parameter's valid value as a plain Python type, for which kernels are compiled."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if value is None:
        return None
    if name in _NAMED or (name in _PARTS and isinstance(value, str)):
        _check_name(name, value, (_NAMED | _PARTS)[name])
    elif name in _LEAST_WHOLE:
        least = _LEAST_WHOLE[name]
        is_whole = is_number and isinstance(value, Integral)
        _require(
            name, value, is_whole and int(value) >= least, f"a whole number of at least {least}"
        )
        if name in _LIMITED:
            from fuzzy_gbml.utils.limits import check_limit

            check_limit(_LIMITED[name], value)
        return int(value)
    elif name in _REAL:
        low, high, words = _REAL[name]
        _require(name, value, is_number and low <= value <= high, f"a number {words}")
        return float(value)
    elif name == "n_jobs":
        _require(name, value, isinstance(value, Integral) and value != 0, "a whole number, not 0")
    elif name in _FUNCTIONS:
        _require(name, value, callable(value), f"a function {_FUNCTIONS[name]}")
    elif name == "objectives":
        objectives_by_name(value)
    elif name == "criteria":
        return checked_criteria(value)
    return value


def objectives_by_name(objectives: Any) -> dict[str, Any]:
    """Return the measures and functions that a value of `objectives` stands for."""
    if isinstance(objectives, str) and objectives in OBJECTIVES:
        objectives = OBJECTIVES[objectives]
    elif isinstance(objectives, str) and "+" in objectives:
        objectives = objectives.split("+")
    elif not isinstance(objectives, list | tuple):
        raise ValueError(
            f"Unknown objectives {objectives!r}. Choose from: {', '.join(OBJECTIVES)}; "
            f"or list functions and measures: {', '.join(MEASURES)}."
        )
    _require("objectives", objectives, 0 < len(objectives) <= _MOST_OBJECTIVES, "one to five")
    found: dict[str, Any] = {}
    for position, part in enumerate(objectives, start=1):
        if callable(part):
            name = getattr(part, "__name__", "")
            is_usable = name.isidentifier() and name not in (*found, *MEASURES, *OBJECTIVES)
            found[name if is_usable else f"objective_{position}"] = part
        else:
            _check_name("objective", part, MEASURES)
            _require("objectives", objectives, part not in found, "different from each other")
            found[part] = part
    return found


def checked_criteria(criteria: str | Iterable[str] | None) -> tuple[str, ...]:
    """Return one name, several names or None (all seven) as a tuple of distinct names."""
    if criteria is None:
        return CRITERIA
    is_one = isinstance(criteria, str) or not isinstance(criteria, Iterable)
    names: list[Any] = [criteria] if is_one else [*criteria]
    unknown = [name for name in names if name not in CRITERIA]
    if unknown or not names:
        fault = f"Unknown criterion {unknown[0]!r}" if unknown else "No criterion is given"
        raise ValueError(f"{fault}. Choose from {', '.join(CRITERIA)}.")
    return tuple(dict.fromkeys(names))


def _require(name: str, value: Any, holds: bool, expected: str) -> None:
    if not holds:
        raise ValueError(f"{named(name)} must be {expected}; got {value!r}.")


def _check_name(what: str, value: Any, valid: Collection[str]) -> None:
    if not isinstance(value, str) or value not in valid:
        raise ValueError(f"Unknown {what} {value!r}. Choose from: {', '.join(valid)}.")
