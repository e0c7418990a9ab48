"""A fitted classifier as readable JSON."""

import json
import math
import os
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from sklearn.utils.validation import check_is_fitted

from fuzzy_gbml import __version__
from fuzzy_gbml.data.categories import category_text
from fuzzy_gbml.model_file.schema import (
    FORMAT,
    FORMAT_VERSION,
    SavedColumn,
    SavedCondition,
    SavedElse,
    SavedMember,
    SavedModel,
    SavedRule,
)
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.utils.files import write_atomically

if TYPE_CHECKING:
    from fuzzy_gbml.classifier import FuzzyGBMLClassifier


def save_model(model: "FuzzyGBMLClassifier", path: str | os.PathLike[str]) -> None:
    """Write a fitted classifier's front, columns and settings. It holds no training rows."""
    check_is_fitted(model)
    text = _laid_out(msgspec.to_builtins(_saved_model(model), enc_hook=str))
    # A file that would not open again must not replace one that does.
    msgspec.json.decode(text, type=SavedModel)
    write_atomically(path, f"{text}\n")


def _saved_model(model: "FuzzyGBMLClassifier") -> SavedModel:
    columns, classes = model.rule_base_.columns, model.classes_
    label_type: Any = "str" if classes.dtype.kind in "UT" else classes.dtype.name
    settings, not_saved = {}, []
    for name, value in model.get_params(deep=False).items():
        try:
            settings[name] = _saved_setting(value)
        except TypeError:
            not_saved.append(name)
    # A member is found by identity; one that the user assigned from elsewhere joins the front.
    front = [*dict.fromkeys([*model.front_, model.rule_base_])]
    return SavedModel(
        format=FORMAT,
        format_version=FORMAT_VERSION,
        written_by=f"fuzzy-gbml {__version__}",
        settings=settings,
        settings_not_saved=not_saved,
        columns=[*map(SavedColumn, columns.names, columns.categories)],
        notation=columns.notation,
        columns_by_name=columns.by_name,
        has_feature_names=hasattr(model, "feature_names_in_"),
        classes=classes.tolist(),
        label_type=label_type,
        chosen=front.index(model.rule_base_),
        front=[*map(_saved_member, front)],
    )


def _saved_member(member: RuleBase) -> SavedMember:
    rules = [
        SavedRule(
            [_saved_condition(member, term) for term in antecedent],
            rule.label,
            rule.weight,
            rule.n_decided,
            rule.n_right,
        )
        for antecedent, rule in zip(member.antecedents, member.rules, strict=True)
    ]
    return SavedMember(
        training_error=float(member.training_error),
        training_loss=float(member.training_loss),
        size_cost=float(member.size_cost),
        log_loss=member.log_loss,
        class_shares=member.class_shares.tolist(),
        base_votes=None if member.base_votes is None else member.base_votes.tolist(),
        rules=rules,
        otherwise=SavedElse(member.n_decided[-1], member.n_right[-1]),
    )


def _saved_condition(member: RuleBase, term: int) -> SavedCondition:
    column, name, points, when_missing = member.condition(term)
    if points is None:
        categories = member.columns.categories[member.terms.columns[term]] or ()
        name = category_text(categories[int(member.terms.breakpoints[term, 1])])
        return SavedCondition(column=column, term=name, when_missing=when_missing)
    finite: Any = tuple(point if math.isfinite(point) else None for point in points)
    return SavedCondition(column=column, term=name, breakpoints=finite, when_missing=when_missing)


def _saved_setting(value: Any) -> Any:
    """Return a setting as JSON can hold it. Raise TypeError for a function or a generator."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        raise TypeError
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
