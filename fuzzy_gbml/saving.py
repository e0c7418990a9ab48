"""A fitted classifier to readable JSON, and back."""

import json
import math
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from sklearn.utils.validation import check_is_fitted

from fuzzy_gbml import __version__
from fuzzy_gbml.classifier import FuzzyGBMLClassifier
from fuzzy_gbml.columns import Columns, category_text
from fuzzy_gbml.escaping import for_terminal
from fuzzy_gbml.files import write_atomically
from fuzzy_gbml.limits import check_memory
from fuzzy_gbml.model_format import (
    FORMAT,
    FORMAT_VERSION,
    Header,
    SavedColumn,
    SavedCondition,
    SavedElse,
    SavedMember,
    SavedModel,
    SavedRule,
)
from fuzzy_gbml.rule_base import RuleBase
from fuzzy_gbml.terms import Terms


def save_model(model: FuzzyGBMLClassifier, path: str | os.PathLike[str]) -> None:
    """Write a fitted classifier's front, columns and settings. It holds no training rows."""
    check_is_fitted(model)
    text = _laid_out(msgspec.to_builtins(_saved_model(model), enc_hook=str))
    # A file that would not open again must not replace one that does.
    _classifier(msgspec.json.decode(text, type=SavedModel))
    write_atomically(path, f"{text}\n")


def load_model(path: str | os.PathLike[str]) -> FuzzyGBMLClassifier:
    """Read a model that `FuzzyGBMLClassifier.save` wrote. No code in the file is ever run.

    Returns
    -------
    FuzzyGBMLClassifier
        Fitted, with the same front and chosen member. It has no `history_`.

    Raises
    ------
    ValueError
        If the file is not a model, is damaged, or comes from a newer format.
    """
    check_memory(4 * Path(path).stat().st_size, f"Reading {path}")
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        header = msgspec.json.decode(text, type=Header)
        if header.format != FORMAT:
            raise ValueError(f'it lacks "format": "{FORMAT}"')
        if not isinstance(header.format_version, int) or header.format_version < 1:
            raise ValueError("it has no format version")
        if header.format_version <= FORMAT_VERSION:
            return _classifier(msgspec.json.decode(text, type=SavedModel))
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"{path} is damaged or not a model file: {for_terminal(error)}.") from None
    raise ValueError(
        f"{path} has format version {header.format_version}, and fuzzy-gbml {__version__} reads "
        f"up to {FORMAT_VERSION}. Upgrade fuzzy-gbml."
    )


def _saved_model(model: FuzzyGBMLClassifier) -> SavedModel:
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
        columns_by_name=columns.by_name,
        has_feature_names=hasattr(model, "feature_names_in_"),
        classes=classes.tolist(),
        label_type=label_type,
        chosen=front.index(model.rule_base_),
        front=[*map(_saved_member, front)],
    )


def _classifier(saved: SavedModel) -> FuzzyGBMLClassifier:
    model = FuzzyGBMLClassifier()
    known = saved.settings.keys() & model.get_params(deep=False)
    model.set_params(**{name: _setting(saved.settings[name]) for name in known})
    names = tuple(column.name for column in saved.columns)
    columns = Columns(names, tuple(c.categories for c in saved.columns), saved.columns_by_name)
    positions = {name: position for position, name in enumerate(names)}
    model.classes_ = saved.labels()
    model.front_ = [_member(member, columns, positions, model.classes_) for member in saved.front]
    model.rule_base_ = model.front_[saved.chosen]
    model.n_features_in_ = len(names)
    if saved.has_feature_names:
        model.feature_names_in_ = np.array(names, dtype=object)
    return model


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
        class_shares=member.class_shares.tolist(),
        base_votes=None if member.base_votes is None else member.base_votes.tolist(),
        rules=rules,
        otherwise=SavedElse(member.n_decided[-1], member.n_right[-1]),
    )


def _member(
    saved: SavedMember, columns: Columns, positions: dict[str, int], classes: np.ndarray
) -> RuleBase:
    distinct = dict.fromkeys(condition for rule in saved.rules for condition in rule.conditions)
    conditions = sorted(distinct, key=lambda condition: positions[condition.column])
    term_of = {condition: term for term, condition in enumerate(conditions)}
    owners = [positions[condition.column] for condition in conditions]
    named = [_term(c, columns.categories[i]) for c, i in zip(conditions, owners, strict=True)]
    terms = Terms(
        np.array(owners, np.int32),
        np.array([points for _, points in named], np.float64).reshape(-1, 4),
        tuple(name for name, _ in named),
        np.array([condition.when_missing for condition in conditions]),
    )
    return RuleBase(
        columns,
        classes,
        terms,
        antecedents=tuple(tuple(term_of[c] for c in rule.conditions) for rule in saved.rules),
        consequents=np.array([classes.tolist().index(r.label) for r in saved.rules], np.int32),
        weights=np.array([rule.weight for rule in saved.rules], np.float32),
        class_shares=np.array(saved.class_shares),
        base_votes=None if saved.base_votes is None else np.array(saved.base_votes),
        n_decided=(*(rule.n_decided for rule in saved.rules), saved.otherwise.n_decided),
        n_right=(*(rule.n_right for rule in saved.rules), saved.otherwise.n_right),
        training_error=saved.training_error,
        training_loss=saved.training_loss,
        size_cost=saved.size_cost,
    )


def _saved_condition(member: RuleBase, term: int) -> SavedCondition:
    column, name, points, when_missing = member.condition(term)
    if points is None:
        categories = member.columns.categories[member.terms.columns[term]] or ()
        name = category_text(categories[int(member.terms.breakpoints[term, 1])])
        return SavedCondition(column=column, term=name, when_missing=when_missing)
    finite: Any = tuple(point if math.isfinite(point) else None for point in points)
    return SavedCondition(column=column, term=name, breakpoints=finite, when_missing=when_missing)


def _term(
    condition: SavedCondition, categories: Sequence[object] | None
) -> tuple[str, list[float]]:
    """Return a condition's term name and breakpoints, as `Terms` holds them."""
    if categories is None:
        return condition.term, condition.trapezoid()
    code = [*map(category_text, categories)].index(condition.term)
    return str(categories[code]), [code - 1, code, code, code + 1]


def _saved_setting(value: Any) -> Any:
    """Return a setting as JSON can hold it. Raise TypeError for a function or a generator."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        raise TypeError
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):  # JSON would turn the keys into text
        return {"pairs": _saved_setting([*value.items()])}
    if isinstance(value, Collection):
        return [*map(_saved_setting, value)]
    raise TypeError


def _setting(saved: Any) -> Any:
    if not isinstance(saved, dict):
        return saved
    return dict(msgspec.convert(saved.get("pairs"), list[tuple[str | int | float | bool, Any]]))


def _laid_out(value: Any, indent: str = "") -> str:
    """Return JSON with each innermost record, such as a condition or a column, on one line."""
    parts = [*value.values()] if isinstance(value, dict) else value
    if not isinstance(parts, list) or not any(map(_holds_record, parts)):
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    inner = indent + "  "
    lines = [_laid_out(part, inner) for part in parts]
    if isinstance(value, dict):
        lines = [f'"{key}": {line}' for key, line in zip(value, lines, strict=True)]
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    return f"{opening}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{closing}"


def _holds_record(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_holds_record, value)))
