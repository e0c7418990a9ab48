"""Checking the classifier's parameters, and filling them in from its method."""

import math
from collections.abc import Collection
from dataclasses import fields, replace
from numbers import Integral, Real
from typing import Any

from fuzzy_gbml.criteria import checked_criteria
from fuzzy_gbml.methods import GUIDANCES, METHODS, SURVIVALS, TERM_SHAPES, VOTINGS, Choices
from fuzzy_gbml.objectives import OBJECTIVES
from fuzzy_gbml.utils.limits import check_limit
from fuzzy_gbml.utils.wording import named

_NAMED: dict[str, Collection[str]] = {
    "objectives": OBJECTIVES,
    "survival": SURVIVALS,
    "guidance": GUIDANCES,
    "term_shapes": TERM_SHAPES,
    "voting": VOTINGS,
}
_LEAST_WHOLE = {
    "population_size": 2,
    "generations": 0,
    "initial_rules": 1,
    "max_rules": 1,
    "max_rule_length": 1,
    "half_guided_above": 0,
    "factor": 1,
    "n_bins": 2,
    "patience": 0,
    "candidate_columns": 1,
    "max_samples": 1,
}
# The least and most allowed, and how to say so.
_PROBABILITY = (0.0, 1.0, "from 0 to 1")
_PENALTY = (0.0, 1e6, "from 0 to 1,000,000")
_REAL = {
    "dont_care_probability": _PROBABILITY,
    "crossover_probability": _PROBABILITY,
    "michigan_probability": _PROBABILITY,
    "elitism_ratio": (0.0, math.nextafter(1, 0), "of at least 0 and under 1"),
    "shrinkage": _PENALTY,
    "size_penalty": _PENALTY,
    "max_time": (math.nextafter(0, 1), math.inf, "of seconds above 0"),
}
_LIMITED = {
    "population_size": "rule sets in the population",
    "max_rules": "rules in a set",
    "max_rule_length": "conditions in a rule",
}


def choices_of(parameters: dict[str, Any]) -> Choices:
    """Return the method's choices, overridden by each parameter that is not None."""
    _check_name("method", parameters["method"], METHODS)
    given = {name: _checked(name, value) for name, value in parameters.items() if value is not None}
    overrides = {field.name: given[field.name] for field in fields(Choices) if field.name in given}
    return replace(METHODS[parameters["method"]], **overrides)


def _checked(name: str, value: Any) -> Any:
    """Return a valid value as a plain Python type, for which the kernels are compiled."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if name in _NAMED:
        _check_name(name, value, _NAMED[name])
    elif name in _LEAST_WHOLE:
        least = _LEAST_WHOLE[name]
        _require(
            name,
            value,
            is_number and isinstance(value, Integral) and int(value) >= least,
            f"a whole number of at least {least}",
        )
        if name in _LIMITED:
            check_limit(_LIMITED[name], value)
        return int(value)
    elif name in _REAL:
        low, high, words = _REAL[name]
        _require(name, value, is_number and low <= value <= high, f"a number {words}")
        return float(value)
    elif name == "n_jobs":
        _require(name, value, isinstance(value, Integral) and value != 0, "a whole number, not 0")
    elif name == "probability_function":
        _require(name, value, callable(value), "a function from mean ranks to probabilities")
    elif name == "criteria":
        return checked_criteria(value)
    return value


def _require(name: str, value: Any, holds: bool, expected: str) -> None:
    if not holds:
        raise ValueError(f"{named(name)} must be {expected}; got {value!r}.")


def _check_name(what: str, value: Any, valid: Collection[str]) -> None:
    if not isinstance(value, str) or value not in valid:
        raise ValueError(f"Unknown {what} {value!r}. Choose from: {', '.join(valid)}.")
