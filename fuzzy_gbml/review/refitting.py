"""Dropping and adding rules, and fitting the weights again."""

import copy
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fuzzy_gbml.classifier import FuzzyGBMLClassifier
from fuzzy_gbml.data.validation import (
    TrainingData,
    by_label,
    check_lengths,
    checked_weights,
    class_weights_of,
    encode_labels,
)
from fuzzy_gbml.rules.consequents import learn_consequents
from fuzzy_gbml.rules.front import rule_base_of
from fuzzy_gbml.rules.measuring import label_positions, labelled_rows
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.terms.terms import Terms, sloped
from fuzzy_gbml.terms.written import written_term
from fuzzy_gbml.utils.wording import listed


def refit[Fitted: FuzzyGBMLClassifier](
    model: Fitted,
    X: Any,
    y: Any,
    *,
    drop: Iterable[int] = (),
    add: Iterable[tuple[Mapping[Any, Any], Any]] = (),
    sample_weight: Any = None,
) -> Fitted:
    """Return a copy of a model with its weights, and all its figures, from these rows.

    Its front is that one rule base, which has no held-out figures. Conditions stay as they are.

    Parameters
    ----------
    model : FuzzyGBMLClassifier
    X : DataFrame or array-like of shape (n_rows, n_features)
    y : array-like of shape (n_rows,)
    drop : list of int, default=()
        Rules by their printed numbers.
    add : list of (dict, label), default=()
        New rules, such as ``({"job": ["part-time", "none"], "age": (60, 70, inf, inf)}, "bad")``.
        A column takes categories, breakpoints, the name of a term that it has, or None for missing.
    sample_weight : array-like of shape (n_rows,), default=None

    Warns
    -----
    UserWarning
        For a rule that gets no weight, or that is not true alone on these rows.
    """
    old = rule_base_of(model)
    kept = kept_rules(old, drop)
    data = _training_rows(old, X, y, sample_weight, model.class_weight)
    rules = [[old.terms[term] for term in old.antecedents[i]] for i in kept]
    consequents, labels = old.consequents[kept].tolist(), old.classes.tolist()
    for conditions, label in add:
        if not (isinstance(conditions, Mapping) and conditions):
            raise ValueError("A new rule is a pair: a dict of conditions by column, and a class.")
        known = [*old.terms.items, *(term for rule in rules for term in rule)]
        terms = [written_term(*condition, data, known) for condition in conditions.items()]
        rules.append(sorted(terms, key=lambda term: term.column))
        consequents += map(labels.index, by_label({label: 1}, labels, "add"))
    votes = None if old.base_votes is None else np.zeros(len(labels))
    draft = RuleBase.assemble(data, *Terms.of_rules(rules), consequents, [1] * len(rules), votes)
    if model.monotonic_cst is not None:
        _check_signs(draft, model.monotonic_cst)
    new = replace(_weighted(draft, data, model), costs=old.costs)
    for message in _doubts(new):
        warnings.warn(message, stacklevel=2)
    changed = copy.copy(model)
    changed.front_, changed.rule_base_ = [new], new
    for name in "history_", "_population":
        changed.__dict__.pop(name, None)
    return changed


def kept_rules(rules: RuleBase, drop: Iterable[int]) -> list[int]:
    """Return the positions of the rules that are left, after checking the numbers to drop."""
    numbers, dropped = range(1, rules.n_rules + 1), [*drop]
    if unknown := [number for number in dropped if number not in numbers]:
        known = f"rules 1 to {rules.n_rules}" if rules.n_rules else "no rules"
        raise ValueError(f"There is no rule {unknown[0]!r}: the model has {known}.")
    return [number - 1 for number in numbers if number not in dropped]


def _training_rows(
    rules: RuleBase, X: Any, y: Any, weights: Any, class_weight: Any
) -> TrainingData:
    values, labels, classes = rules.encode(X), label_positions(rules.classes, y), rules.classes
    check_lengths(values, labels)
    if (labels < 0).any():
        new = [c for c in encode_labels(y, are_known=True)[0].tolist() if c not in classes.tolist()]
        raise ValueError(f"The model has no class {listed(new)}. Fit a new one for these rows.")
    data = labelled_rows(
        rules.columns, values, classes, labels, checked_weights(weights, len(labels))
    )
    if not data.class_totals.all():
        raise ValueError(
            f"No row has the class {listed(classes[data.class_totals == 0].tolist())}."
        )
    gaps = np.isnan(values).any(axis=0)
    columns = data.columns
    if columns.has_gaps is not None:  # columns that the rules do not read may have been left empty
        had = (
            old or (bool(gaps[i]) and not np.isnan(values[:, i]).all())
            for i, old in enumerate(columns.has_gaps)
        )
        columns = replace(columns, has_gaps=tuple(had))
    return replace(
        data,
        columns=columns,
        class_weights=class_weights_of(class_weight, classes, data.class_totals),
    )


def _check_signs(rules: RuleBase, monotonic_cst: Any) -> None:
    from fuzzy_gbml.search.summed.axes import signs_of

    columns = rules.columns
    signs = signs_of(monotonic_cst, columns, len(rules.classes))
    for antecedent, label in zip(rules.antecedents, rules.consequents, strict=True):
        for position in antecedent:
            term = rules.terms[position]
            order = columns.orders.get(
                term.column, range(len(columns.categories[term.column] or ()))
            )
            values = np.array(sloped([term.breakpoints])[0] if term.breakpoints else order, float)
            steps = np.diff(rules.terms.memberships(position, values.clip(-1e300, 1e300)))
            if (steps * signs[term.column] * (1 if label else -1) < 0).any():
                name = columns.names[term.column]
                raise ValueError(f"A rule's condition on {name!r} goes against monotonic_cst.")


def _weighted(draft: RuleBase, data: TrainingData, model: Any) -> RuleBase:
    if draft.base_votes is not None:
        from fuzzy_gbml.search.summed.fixed_rules import with_fitted_votes

        return with_fitted_votes(draft, data, model.shrinkage)
    valid, classes, learned = learn_consequents(draft.inference, data, model.rule_weight)
    weights = np.zeros(draft.n_rules, np.float32)
    weights[valid] = learned * (classes == draft.consequents[valid])
    return replace(draft, weights=weights).measured(data)


def _doubts(rules: RuleBase) -> list[str]:
    doubts, shares = [], rules.listing.table_shares or {}
    for number, rule in enumerate(rules.rules, start=1):
        if rule.coverage and (rule.confidence or 0) <= shares[rule.label]:
            doubts.append(
                f"Rule {number} is not true here: {rule.label!r} is no commoner where it holds."
            )
        if rule.weight == 0:
            doubts.append(f"Rule {number} gets the weight 0: these rows give it no support.")
    return doubts
