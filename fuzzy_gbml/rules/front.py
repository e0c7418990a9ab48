"""Choosing among the members of a front."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.utils.wording import counted, named, option

QUALITIES = ("loss", "error", "balanced_error")


def best_of(members: Sequence[RuleBase]) -> RuleBase:
    """Return the member that should predict best, by the first objective that measures that."""
    names = [*members[0].objectives] or ["loss"]
    name = next((name for name in names if name in QUALITIES), names[0])
    if name in ("loss", "error"):
        return min(members, key=lambda member: member.training_loss + member.size_cost)
    return min(members, key=lambda member: member.objectives[name])


def select(
    front: Sequence[RuleBase], index: int | None, limits: Mapping[str, float | None]
) -> RuleBase:
    """Return ``front[index]``, or the best member within limits such as ``max_rules``."""
    if index is not None and not -len(front) <= index < len(front):
        raise ValueError(f"The front has members 0 to {len(front) - 1}; got {index}.")
    candidates = front if index is None else [front[index]]
    stated = {name: most for name, most in limits.items() if most is not None}
    known = [f"max_{name}" for name in measures_of(front[0])]
    if unknown := [name for name in stated if name not in known]:
        raise ValueError(f"Unknown limit {unknown[0]!r}. Choose from: {', '.join(known)}.")

    def size(member: RuleBase, limit: str) -> float:
        return measures_of(member)[limit.removeprefix("max_")]

    allowed = [m for m in candidates if all(size(m, n) <= most for n, most in stated.items())]
    if not allowed:
        least = (f"{min(size(m, name) for m in candidates):g} for {named(name)}" for name in stated)
        raise ValueError(
            f"No member of the front is that small: the least is {', and '.join(least)}."
        )
    return best_of(allowed)


def unreached_classes(rules: RuleBase, parameters: Mapping[str, Any]) -> str | None:
    """Return a sentence on any classes that a user's cap leaves without a rule."""
    caps = {"max_rules": rules.n_rules, "max_conditions": rules.n_conditions}
    # A cap binds if there is no room under it for one more rule of the usual length.
    room = {"max_rules": 1, "max_conditions": rules.n_conditions / max(rules.n_rules, 1)}
    binding = [
        name for name, size in caps.items() if size + room[name] > (parameters[name] or math.inf)
    ]
    reached = {rule.label for rule in (*rules.rules, rules.listing.otherwise)}
    if not (
        binding and (others := [label for label in rules.classes.tolist() if label not in reached])
    ):
        return None
    cap = option(binding[0], parameters[binding[0]])
    return (
        f"With {cap}, {counted(len(others), 'class')} can never be predicted: "
        f"{', '.join(map(repr, others))}."
    )


def measures_of(member: RuleBase) -> dict[str, float]:
    """Return a member's sizes and objectives, by name."""
    sizes = {
        "rules": member.n_rules,
        "conditions": member.n_conditions,
        "features": len(member.used_columns),
    }
    return {**sizes, **member.objectives}
