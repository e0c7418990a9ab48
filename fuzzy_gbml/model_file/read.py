"""A model file as a fitted classifier."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from fuzzy_gbml import __version__
from fuzzy_gbml.classifier import FuzzyGBMLClassifier
from fuzzy_gbml.data.categories import category_text
from fuzzy_gbml.data.columns import Columns
from fuzzy_gbml.escaping import for_terminal
from fuzzy_gbml.model_file.schema import (
    FORMAT,
    FORMAT_VERSION,
    Header,
    SavedCondition,
    SavedMember,
    SavedModel,
)
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.terms.terms import Terms
from fuzzy_gbml.utils.limits import check_memory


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


def _classifier(saved: SavedModel) -> FuzzyGBMLClassifier:
    model = FuzzyGBMLClassifier()
    known = saved.settings.keys() & model.get_params(deep=False)
    model.set_params(**{name: _setting(saved.settings[name]) for name in known})
    names = tuple(column.name for column in saved.columns)
    columns = Columns(
        names, tuple(c.categories for c in saved.columns), saved.columns_by_name, saved.notation
    )
    positions = {name: position for position, name in enumerate(names)}
    model.classes_ = saved.labels()
    model.front_ = [_member(member, columns, positions, model.classes_) for member in saved.front]
    model.rule_base_ = model.front_[saved.chosen]
    model.n_features_in_ = len(names)
    if saved.has_feature_names:
        model.feature_names_in_ = np.array(names, dtype=object)
    return model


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
        log_loss=saved.log_loss,
    )


def _term(
    condition: SavedCondition, categories: Sequence[object] | None
) -> tuple[str, list[float]]:
    """Return a condition's term name and breakpoints, as `Terms` holds them."""
    if categories is None:
        return condition.term, condition.trapezoid()
    code = [*map(category_text, categories)].index(condition.term)
    return str(categories[code]), [code - 1, code, code, code + 1]


def _setting(saved: Any) -> Any:
    if not isinstance(saved, dict):
        return saved
    return dict(msgspec.convert(saved.get("pairs"), list[tuple[str | int | float | bool, Any]]))
