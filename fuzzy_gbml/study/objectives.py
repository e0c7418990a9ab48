"""A study's choices of objectives, each with a name that goes into its tables."""

from collections.abc import Collection, Iterable
from typing import Any

from fuzzy_gbml.choices import OBJECTIVES, objectives_by_name

# Each method keeps its own objectives, and all are measured on error and conditions.
OWN = "own"


def name_of(objectives: Any) -> str:
    """Return the name of one value of the classifier's `objectives`."""
    is_named = isinstance(objectives, str) and objectives in (*OBJECTIVES, OWN)
    return objectives if is_named else "+".join(objectives_by_name(objectives))


def axes_of(name: str) -> list[str]:
    """Return the axes on which hypervolume is measured under the objectives of this name."""
    return [*OBJECTIVES.get("conditions" if name == OWN else name, name.split("+"))]


def named_choices(objectives: Any) -> dict[str, Any]:
    """Return one choice or several, by name. A list with a measure or a function is one choice."""
    choices = [objectives] if isinstance(objectives, str) else [*objectives]
    if not choices or not all(map(_is_choice, choices)):
        choices = [choices if len(choices) != 1 else choices[0]]
    return {name_of(choice): choice for choice in choices}


def default_choice(owns: Iterable[Any], in_folder: Collection[str]) -> dict[str, Any]:
    """Return the methods' own objectives, unless the runs in a folder have others."""
    distinct = {name_of(own): own for own in owns} or {"rules": "rules"}
    choice = distinct if len(distinct) == 1 else {OWN: OWN}
    earlier = [name for name in in_folder if name in (*OBJECTIVES, OWN)]
    return named_choices(earlier[0]) if earlier and choice.keys().isdisjoint(in_folder) else choice


def _is_choice(item: Any) -> bool:
    if isinstance(item, str):
        return item in (*OBJECTIVES, OWN) or "+" in item
    return not callable(item)
