"""Keywords that do nothing under a classifier's other settings."""

from collections.abc import Iterator, Mapping
from typing import Any

from fuzzy_gbml.choices import Choices
from fuzzy_gbml.utils.wording import named, option

_GUIDANCE = ("half_guided_above", "factor", "probability_function", "criteria", "n_bins")
_SUMMED = ("shrinkage", "size_penalty", "candidate_columns", "max_samples")


def idle_keywords(parameters: Mapping[str, Any], choices: Choices) -> list[str]:
    """Return a sentence for each keyword that was given and has no effect."""
    reasons: dict[str, str] = {}
    for names, reason in _idle(choices):
        for name in names:
            reasons.setdefault(name, reason)
    given = (name for name in reasons if parameters.get(name) is not None)
    return [f"{named(name)} has no effect, because {reasons[name]}." for name in given]


def _idle(choices: Choices) -> Iterator[tuple[tuple[str, ...], str]]:
    is_summed, has_step = choices.voting == "summed", choices.michigan_probability > 0
    if is_summed:
        yield ("rule_weight",), "summed votes fit the weights together"
    else:
        yield _SUMMED, f"it needs {option('voting', 'summed')}, as in the method 'refined'"
    if not has_step:
        yield ("candidate_columns",), "no child takes the Michigan step"
    yield from _idle_beside_parts(choices, draws_rules_later=has_step and not is_summed)
    if choices.objectives == "weighted" and isinstance(choices.survival, str):
        yield ("survival", "elitism_ratio"), "one objective leaves only the best sets to survive"
    if choices.survival != "controlled_elitism":
        yield ("elitism_ratio",), f"it needs {option('survival', 'controlled_elitism')}"
    if choices.guidance == "unguided":
        yield _GUIDANCE, f"rules are unguided: see {named('guidance')}"
    if choices.guidance != "auto":
        yield ("half_guided_above",), f"it needs {option('guidance', 'auto')}"
    if choices.probability_function is not None:
        yield ("factor",), f"{named('probability_function')} replaces its formula"


def _idle_beside_parts(
    choices: Choices, draws_rules_later: bool
) -> Iterator[tuple[tuple[str, ...], str]]:
    if choices.termination is not None:
        yield ("generations", "patience"), f"{named('termination')} says when to stop"
    if not isinstance(choices.algorithm, str):
        yield ("population_size",), "the algorithm has its own"
    if choices.algorithm != "nsga2" and isinstance(choices.survival, str):
        yield ("survival", "elitism_ratio"), "the algorithm has its own survival"
    if not isinstance(choices.crossover, str) and not draws_rules_later:
        yield ("crossover_probability",), "the crossover has its own"
    if not isinstance(choices.mutation, str):
        yield ("mutation_probability",), "the mutation has its own"
    if not isinstance(choices.sampling, str | list | tuple) and not hasattr(
        choices.sampling, "antecedents"
    ):
        reason = "the sampling makes the first population"
        yield ("initial_rules",), reason
        if not draws_rules_later:
            yield ("dont_care_probability",), reason
        if not draws_rules_later or choices.guidance == "guided":
            yield ("guidance", *_GUIDANCE), reason
