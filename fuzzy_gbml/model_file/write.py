"""A fitted model as readable JSON."""

import gzip
import json
import math
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from itertools import zip_longest
from typing import Any

import msgspec
import numpy as np

from fuzzy_gbml import __version__
from fuzzy_gbml.data.categories import category_text
from fuzzy_gbml.model_file.schema import (
    FORMAT,
    FORMAT_VERSION,
    ModelParts,
    SavedColumn,
    SavedCondition,
    SavedElse,
    SavedMember,
    SavedModel,
    SavedRule,
    is_gzipped,
)
from fuzzy_gbml.rules.listing import Condition, Rule
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.terms.terms import ALWAYS, NEVER
from fuzzy_gbml.utils.files import write_atomically


def write_model(parts: ModelParts, path: str | os.PathLike[str]) -> None:
    """Write a model's front, columns and settings. The file holds no training rows."""
    text = model_text(parts)
    write_atomically(path, gzip.compress(text.encode(), mtime=0) if is_gzipped(path) else text)


def model_text(parts: ModelParts) -> str:
    """Return the contents of a model's file."""
    text = _laid_out(msgspec.to_builtins(_saved_model(parts), enc_hook=str))
    # A file that would not open again must not replace one that does.
    msgspec.json.decode(text, type=SavedModel)
    return f"{text}\n"


def _saved_model(parts: ModelParts) -> SavedModel:
    # A member is found by identity; one that the user assigned from elsewhere joins the front.
    front = [*dict.fromkeys([*parts.front, parts.chosen])]
    columns, classes = parts.chosen.columns, front[0].classes
    label_type: Any = "str" if classes.dtype.kind in "UT" else classes.dtype.name
    settings = _saved_settings(parts.settings)
    return SavedModel(
        format=FORMAT,
        format_version=FORMAT_VERSION,
        written_by=f"fuzzy-gbml {__version__}",
        settings=settings,
        settings_not_saved=[name for name in parts.settings if name not in settings],
        resolved_settings=_saved_settings(parts.resolved_settings),
        columns=[
            SavedColumn(
                name,
                categories,
                columns.orders.get(i),
                columns.has_gaps[i] if columns.has_gaps else None,
                i in columns.whole,
            )
            for i, (name, categories) in enumerate(
                zip(columns.names, columns.categories, strict=True)
            )
        ],
        notation=columns.notation,
        columns_by_name=columns.by_name,
        has_feature_names=parts.has_feature_names,
        classes=classes.tolist(),
        label_type=label_type,
        chosen=front.index(parts.chosen),
        front=[*map(_saved_member, front)],
    )


def _saved_member(member: RuleBase) -> SavedMember:
    listing = member.listing
    return SavedMember(
        training_error=float(member.training_error),
        weighted_error=member.weighted_error,
        training_loss=float(member.training_loss),
        size_cost=float(member.size_cost),
        log_loss=member.log_loss,
        objectives=dict(member.objectives),
        held_out=member.held_out,
        costs=None if member.costs is None else [*member.costs],
        class_shares=member.class_shares.tolist(),
        table_shares=None if member.table_shares is None else [*member.table_shares],
        base_votes=None if member.base_votes is None else member.base_votes.tolist(),
        rules=[
            _saved_rule(rule, mean)
            for rule, mean in zip_longest(listing.rules, member.mean_compatibilities or ())
        ],
        otherwise=SavedElse(*listing.otherwise[3:]),
    )


def _saved_rule(rule: Rule, mean_compatibility: float | None) -> SavedRule:
    fields: list[Any] = [[*map(_saved_condition, rule.conditions)], *rule[1:], mean_compatibility]
    return SavedRule(*fields)


def _saved_condition(condition: Condition) -> SavedCondition:
    column, name, points, when_missing, categories, when_unseen = condition
    fields: dict[str, Any] = {}
    if points is None:
        members = tuple(map(category_text, categories))
        fields["categories"] = None if members == (name,) else members
        fields["when_unseen"] = None if when_unseen == when_missing else when_unseen
    elif points in (NEVER, ALWAYS):
        fields["when_present"] = int(points == ALWAYS)
    else:
        fields["breakpoints"] = tuple(point if math.isfinite(point) else None for point in points)
    return SavedCondition(column=column, term=name, when_missing=when_missing, **fields)


def _saved_settings(settings: dict[str, Any]) -> dict[str, Any]:
    saved = {}
    for name, value in settings.items():
        with suppress(TypeError):
            saved[name] = _saved_setting(value)
    return saved


def _saved_setting(value: Any) -> Any:
    """Return a setting as JSON can hold it. Raise TypeError for a function or a generator."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"number": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):  # JSON would turn the keys into text
        if not all(isinstance(key, str | int | float) for key in _saved_setting([*value])):
            raise TypeError
        return {"pairs": _saved_setting([*value.items()])}
    if isinstance(value, Collection):
        return [*map(_saved_setting, value)]
    raise TypeError


def _laid_out(value: Any, indent: str = "") -> str:
    """Return JSON with each innermost record, such as a condition or a column, on one line."""
    parts = [*value.values()] if isinstance(value, dict) else value
    if not isinstance(parts, list) or not any(map(_holds_record, parts)):
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    inner = indent + "  "
    lines = [_laid_out(part, inner) for part in parts]
    if isinstance(value, dict):
        lines = [f"{_laid_out(key)}: {line}" for key, line in zip(value, lines, strict=True)]
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    return f"{opening}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{closing}"


def _holds_record(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_holds_record, value)))
