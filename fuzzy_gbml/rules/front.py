"""Choosing among the members of a front."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.utils.wording import counted, named, option

QUALITIES = ("loss", "error", "balanced_error")


def best_of(members: Sequence[RuleBase], prices_size: bool = True) -> RuleBase:
    """Return the member that should predict best, by the first objective that measures that."""
    names = [*members[0].objectives] or ["loss"]
    name = next((name for name in names if name in QUALITIES), names[0])
    if name in ("loss", "error"):
        return min(
            members, key=lambda member: member.training_loss + member.size_cost * prices_size
        )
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


def rule_base_of(model: Any) -> RuleBase:
    """Return a rule base itself, or the member with which a fitted classifier predicts."""
    if isinstance(model, RuleBase):
        return model
    from sklearn.utils.validation import check_is_fitted

    check_is_fitted(model)
    return model.rule_base_


def counterpart(member: RuleBase, front: Sequence[RuleBase]) -> RuleBase:
    """Return another front's best member that is no larger, or else the nearest to that."""
    limits = {n: v for n, v in member.objectives.items() if n not in (*QUALITIES, "weighted")}
    excesses = [sum(max(m.objectives[n] - most, 0) for n, most in limits.items()) for m in front]
    allowed = [m for m, excess in zip(front, excesses, strict=True) if excess == min(excesses)]
    # The price of size is for choosing a size, which is given here.
    return best_of(allowed, prices_size=False)


def front_cells(front: Sequence[RuleBase], chosen: RuleBase) -> list[list[str]]:
    """Return headings, and a row of text for each member."""
    columns: dict[str, Callable[[Any], str]] = {
        "rules": lambda m: str(m.n_rules),
        "conditions": lambda m: str(m.n_conditions),
        f"training error{' before costs' * bool(chosen.costs)}": lambda m: (
            f"{m.training_error:.1%}"
        ),
    }
    if all(member.log_loss is not None for member in front):
        columns["log loss"] = lambda m: f"{m.log_loss:.4f}"
    if chosen.base_votes is not None:
        columns["with penalties"] = lambda m: f"{m.training_loss + m.size_cost:.4f}"
    for name in chosen.objectives:
        if name not in ("loss", "error", "weighted", *columns):
            columns[name] = lambda m, name=name: f"{m.objectives[name]:.4g}"  # type: ignore[misc]
    if all(member.held_out for member in front):
        columns["held-out error"] = lambda m: f"{1 - m.held_out.accuracy:.1%}"
        columns["held-out log loss"] = lambda m: f"{m.held_out.log_loss:.4f}"
        if chosen.costs:
            columns["held-out cost"] = lambda m: f"{m.held_out.cost:.3f}"
    rows = (
        [str(i), *(text(member) for text in columns.values()), "<- chosen" * (member is chosen)]
        for i, member in enumerate(front)
    )
    return [["member", *columns, ""], *rows]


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
