"""A model file as objects."""

import gzip
import os
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from fuzzy_gbml import __version__
from fuzzy_gbml.data.categories import category_text
from fuzzy_gbml.data.columns import Columns
from fuzzy_gbml.escaping import for_terminal
from fuzzy_gbml.model_file.schema import (
    FORMAT,
    FORMAT_VERSION,
    Header,
    ModelParts,
    SavedCondition,
    SavedMember,
    SavedModel,
    is_gzipped,
)
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.terms.terms import Term, Terms
from fuzzy_gbml.utils.limits import check_memory

_MOST_COMPRESSION = 30
_BAD_GZIP = gzip.BadGzipFile, EOFError, zlib.error


def read_model(path: str | os.PathLike[str]) -> ModelParts:
    """Read a model file of any format so far. Raise ValueError if it is damaged, or newer."""
    growth = _MOST_COMPRESSION if is_gzipped(path) else 1
    check_memory(4 * growth * Path(path).stat().st_size, f"Reading {path}")
    try:
        with (gzip.open if is_gzipped(path) else open)(path, "rt", encoding="utf-8-sig") as file:
            text = file.read()
        header = msgspec.json.decode(text, type=Header)
        if header.format != FORMAT:
            raise ValueError(f'it lacks "format": "{FORMAT}"')
        if not isinstance(header.format_version, int) or header.format_version < 1:
            raise ValueError("it has no format version")
        if header.format_version <= FORMAT_VERSION:
            return _parts(msgspec.json.decode(text, type=SavedModel))
    except (ValueError, msgspec.DecodeError, RecursionError, *_BAD_GZIP) as error:
        raise ValueError(f"{path} is damaged or not a model file: {for_terminal(error)}.") from None
    raise ValueError(
        f"{path} has format version {header.format_version}, and fuzzy-gbml {__version__} reads "
        f"up to {FORMAT_VERSION}. Upgrade fuzzy-gbml."
    )


def _parts(saved: SavedModel) -> ModelParts:
    gaps = [column.has_gaps for column in saved.columns]
    columns = Columns(
        names=tuple(column.name for column in saved.columns),
        categories=tuple(column.categories for column in saved.columns),
        by_name=saved.columns_by_name,
        notation=saved.notation,
        orders={i: column.order for i, column in enumerate(saved.columns) if column.order},
        has_gaps=None if None in gaps else tuple(map(bool, gaps)),
        whole=frozenset(i for i, column in enumerate(saved.columns) if column.is_whole),
    )
    classes = saved.labels()
    term_of = cache(partial(_term, columns=columns))
    has_class_weights = saved.settings.get("class_weight") is not None
    front = [
        _member(member, columns, classes, term_of, has_class_weights) for member in saved.front
    ]
    settings, resolved = (
        {name: _setting(value) for name, value in each.items()}
        for each in (saved.settings, saved.resolved_settings)
    )
    return ModelParts(settings, resolved, front, front[saved.chosen], saved.has_feature_names)


def _member(
    saved: SavedMember,
    columns: Columns,
    classes: np.ndarray,
    term_of: Callable[[SavedCondition], Term],
    has_class_weights: bool,
) -> RuleBase:
    rules = [[*map(term_of, rule.conditions)] for rule in saved.rules]
    terms, antecedents = Terms.of_rules(rules)
    lines: list[Any] = [*saved.rules, saved.otherwise]
    has_figures = saved.table_shares is not None
    return RuleBase(
        columns,
        classes,
        terms,
        antecedents,
        consequents=np.array([classes.tolist().index(r.label) for r in saved.rules], np.int32),
        weights=np.array([rule.weight for rule in saved.rules], np.float32),
        class_shares=np.array(saved.class_shares),
        base_votes=None if saved.base_votes is None else np.array(saved.base_votes),
        table_shares=tuple(saved.table_shares or ()) if has_figures else None,
        coverages=tuple(line.coverage for line in lines) if has_figures else None,
        confidences=tuple(line.confidence for line in lines) if has_figures else None,
        n_decided=tuple(line.n_decided for line in lines),
        n_right=tuple(line.n_right for line in lines),
        mean_compatibilities=tuple(r.mean_compatibility for r in lines[:-1])
        if has_figures
        else None,
        objectives=saved.objectives,
        is_reweighted=has_class_weights and saved.class_shares != saved.table_shares,
        costs=tuple(saved.costs) if saved.costs else None,
        held_out=saved.held_out,
        training_error=saved.training_error,
        weighted_error=saved.weighted_error,
        training_loss=saved.training_loss,
        size_cost=saved.size_cost,
        log_loss=saved.log_loss,
    )


def _term(condition: SavedCondition, columns: Columns) -> Term:
    column, when_missing = columns.position_of(condition.column, "column"), condition.when_missing
    if (categories := columns.categories[column]) is None:
        return Term(column, condition.term, tuple(condition.trapezoid()), when_missing)
    members = set(condition.members())
    codes = tuple(code for code, each in enumerate(categories) if category_text(each) in members)
    name = condition.term if condition.categories is not None else str(categories[codes[0]])
    when_unseen = when_missing if condition.when_unseen is None else condition.when_unseen
    return Term(column, name, None, when_missing, codes, when_unseen)


def _setting(saved: Any) -> Any:
    if isinstance(saved, list):
        return [*map(_setting, saved)]
    if not isinstance(saved, dict):
        return saved
    if "number" in saved:
        return float(msgspec.convert(saved["number"], str))
    pairs = msgspec.convert(saved.get("pairs"), list[tuple[str | int | float | bool, Any]])
    return {key: _setting(value) for key, value in pairs}
