"""Plots of one rule base: its rules as a grid, and a feature's terms over its data."""

import math
from numbers import Integral
from textwrap import fill, wrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from sklearn.utils import check_consistent_length

from fuzzy_gbml.data.validation import encode_labels
from fuzzy_gbml.escaping import for_plot, for_terminal
from fuzzy_gbml.plots.style import COLOURS, GREY, axes_or_new, finish, name_label, series_style
from fuzzy_gbml.rules.front import rule_base_of
from fuzzy_gbml.rules.printing import base_votes_text, number_text, term_text
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.terms.terms import sloped

_RulesByTerm = dict[int, list[int]]
_ValuesByClass = dict[str, np.ndarray]

_MOST_CATEGORIES = 20
_CELL_INCHES = (0.85, 0.42)
_CELL_LETTERS = 11
_CELL_POINTS = 8
_HATCHES = ("", "///", "...", "\\\\\\", "xxx", "---", "+++")


def plot_rules(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the rules as a grid: a column per rule, coloured by class, and a row per feature.

    Parameters
    ----------
    model : FuzzyGBMLClassifier or RuleBase
    ax : Axes, default=None
        None is a new figure.
    """
    rules = rule_base_of(model)
    features = [rules.columns.names[column] for column in rules.used_columns]
    n_columns, n_rows = rules.n_rules + 1, len(features) + 2
    width, height = np.multiply(_CELL_INCHES, (n_columns, n_rows))
    is_own_figure = ax is None
    ax = axes_or_new(ax, size=(width + 2.6, height + 0.9))
    shrink = (
        1 if is_own_figure else min(1, *np.divide(ax.bbox.size, [width, height]) / ax.figure.dpi)
    )

    def cell(column: int, row: int, text: object, label: Any, strength: float) -> None:
        colour = COLOURS[rules.classes.tolist().index(label) % len(COLOURS)]
        ax.add_patch(Rectangle((column - 0.47, row - 0.46), 0.94, 0.92, fc=(colour, strength)))
        font: dict[str, Any] = {"size": _CELL_POINTS * shrink, "linespacing": 1}
        ax.text(column, row, _cell_text(text), ha="center", va="center", **font)

    for column, rule in enumerate(rules.rules):
        for row, feature in enumerate(features):
            if terms := [
                term_text(c, rules.columns) for c in rule.conditions if c.feature == feature
            ]:
                cell(column, row, " and ".join(terms), rule.label, 0.18)
        cell(column, n_rows - 2, rule.label, rule.label, 0.45)
        cell(column, n_rows - 1, number_text(rule.weight), rule.label, 0)
    cell(rules.n_rules, n_rows - 2, rules.else_label, rules.else_label, 0.45)

    ax.set(xlim=(-0.5, n_columns - 0.5), ylim=(n_rows - 0.5, -0.5))
    ax.set_xticks(range(n_columns), [*(f"Rule {i}" for i in range(1, n_columns)), "ELSE"])
    ax.set_yticks(range(n_rows), [*map(name_label, features), "THEN", "weight"])
    caption = wrap(for_terminal(base_votes_text(rules.listing)), _CELL_LETTERS * (n_columns + 2))
    ax.set_xlabel("\n".join(map(for_plot, caption)), size=9 * shrink)
    ax.xaxis.tick_top()
    ax.tick_params(length=0, labelsize=9 * shrink)
    ax.hlines(np.arange(n_rows) - 0.5, -0.5, n_columns - 0.5, color="#E6E6E6", linewidth=0.6)
    ax.axhline(n_rows - 2.5, color=GREY, linewidth=1)
    finish(ax).grid(False)
    ax.spines[:].set_visible(False)
    return ax


def plot_terms(
    model: Any, feature: str | int, X: Any = None, y: Any = None, *, ax: Axes | None = None
) -> Axes:
    """Plot a feature's terms, over its values in X.

    The terms in the rules are coloured and named, and the others are faint. A categorical feature
    has a bar per category.

    Parameters
    ----------
    model : FuzzyGBMLClassifier or RuleBase
    feature : str or int
        A column's name or position.
    X, y : array-like, default=None
        Rows to show as a histogram, and their labels to split it by class.
    ax : Axes, default=None
        None is a new figure.
    """
    rules = rule_base_of(model)
    column = feature_position(feature, rules.columns.names)
    values = np.empty(0) if X is None else rules.columns.encode(X)[:, column]
    groups = _by_class(values, y)
    users = {
        term: [number for number, terms in enumerate(rules.antecedents, 1) if term in terms]
        for term in np.flatnonzero(rules.terms.columns == column).tolist()
    }
    ax = axes_or_new(ax, size=(8.5, 4))
    draw = _draw_categories if rules.columns.is_categorical[column] else _draw_memberships
    draw(ax, rules, column, users, groups)
    name = name_label(rules.columns.names[column], 60)
    n_missing = np.isnan(values).sum()
    with_gaps = sorted(n for t, ns in users.items() if rules.terms[t].when_missing == 1 for n in ns)
    about_gaps = [f"{n_missing:,} missing"] * bool(n_missing)
    about_gaps += [f"a missing value meets {_rule_numbers(with_gaps)}"] * bool(with_gaps)
    ax.set_xlabel(f"{name} ({'; '.join(about_gaps)})" if about_gaps else name)
    if not any(users.values()):
        ax.set_title("No rule uses this feature", size="medium")
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return finish(ax)


def shown_range(rules: RuleBase, column: int, values: np.ndarray) -> tuple[float, float]:
    """Return the ends of a numeric axis: all breakpoints, and the values but for far outliers."""
    points = [
        p for term in rules.terms.items if term.column == column for p in term.breakpoints or ()
    ]
    if len(present := values[~np.isnan(values)]):
        low, high = np.quantile(present, [0.01, 0.99])
        far = (high - low) / 2 or np.inf
        points += [max(present.min(), low - far), min(present.max(), high + far)]
    finite = [point for point in points if math.isfinite(point)] or [0.0]
    margin = 0.04 * (max(finite) - min(finite)) or 0.5
    return min(finite) - margin, max(finite) + margin


def shown_categories(ax: Axes, rules: RuleBase, column: int, values: np.ndarray) -> list[int]:
    """Put the commonest categories on the axis, those in rules first, and return their codes."""
    categories = rules.columns.categories[column] or ()
    totals = np.bincount(values[values >= 0].astype(int), minlength=len(categories))
    terms = (rules.terms[term] for antecedent in rules.antecedents for term in antecedent)
    # A long list of categories says no more of each than the ones that it leaves out.
    named = {
        c for t in terms if t.column == column and len(t.codes) < _MOST_CATEGORIES for c in t.codes
    }
    by_interest = sorted(
        range(len(categories)), key=lambda code: (code not in named, -totals[code])
    )
    chosen = {*by_interest[:_MOST_CATEGORIES]}
    shown = [c for c in rules.columns.orders.get(column, range(len(categories))) if c in chosen]
    labels = [name_label(categories[code], 24) for code in shown]
    ax.set_xticks(range(len(shown)), labels, rotation=35, ha="right", rotation_mode="anchor")
    ax.set_xlim(-0.6, len(shown) - 0.4)
    return shown


def _draw_memberships(
    ax: Axes, rules: RuleBase, column: int, users: _RulesByTerm, groups: _ValuesByClass
) -> None:
    present = np.concatenate([np.empty(0), *groups.values()])
    ends = shown_range(rules, column, present)
    edges = np.linspace(*ends, 33)
    if column in rules.columns.whole:  # equally many whole numbers in each bar
        step = math.ceil((ends[1] - ends[0]) / 40)
        edges = np.arange(math.floor(ends[0]) - 0.5, ends[1] + step, step)
    counts = {name: np.histogram(values, edges)[0] for name, values in groups.items()}
    tallest = np.max(sum(counts.values()), initial=1)
    heights = {name: 0.6 * count / tallest for name, count in counts.items()}
    _stack_bars(ax, (edges[:-1] + edges[1:]) / 2, np.diff(edges), heights)

    n_named = 0
    for term, numbers in users.items():
        corners = np.unique([*ends, *sloped([rules.terms[term].breakpoints or ()])[0].clip(*ends)])
        style: dict[str, Any] = {"color": GREY, "linewidth": 0.5, "alpha": 0.3}
        if numbers:
            label = f"{name_label(rules.terms[term].name)} ({_rule_numbers(numbers)})"
            style = series_style(n_named) | {"label": label, "linewidth": 2, "marker": ""}
            n_named += 1
        ax.plot(corners, rules.terms.memberships(term, corners), **style)
    ax.set(xlim=ends, ylim=(0, 1.05), ylabel="Membership")


def _draw_categories(
    ax: Axes, rules: RuleBase, column: int, users: _RulesByTerm, groups: _ValuesByClass
) -> None:
    categories = rules.columns.categories[column] or ()
    edges = np.arange(len(categories) + 1) - 0.5
    counts = {name: np.histogram(values, edges)[0] for name, values in groups.items()}
    used: dict[int, list[int]] = {}
    for term, numbers in users.items():
        for code in rules.terms[term].codes * bool(numbers):
            used[code] = sorted([*used.get(code, ()), *numbers])
    shown = shown_categories(ax, rules, column, np.concatenate([np.empty(0), *groups.values()]))
    places = np.arange(len(shown))
    _stack_bars(ax, places, 0.8, {name: count[shown] for name, count in counts.items()})
    for place, code in enumerate(shown):
        if code in used:
            ax.axvspan(place - 0.46, place + 0.46, color=COLOURS[0], alpha=0.15, lw=0, zorder=0)
            note = fill(_rule_numbers(used[code]), 12)
            ax.text(
                place, 1.01, note, transform=ax.get_xaxis_transform(), ha="center", size="small"
            )
    part = f" ({len(shown)} of {len(categories):,} categories)" * (len(shown) < len(categories))
    ax.set_ylabel(f"Rows{part}")
    ax.yaxis.set_visible(bool(groups))


def _stack_bars(ax: Axes, places: np.ndarray, width: Any, heights: dict[str, np.ndarray]) -> None:
    """Draw the data in greys and hatches, which leaves colour to the terms."""
    bottom = np.zeros(len(places))
    for position, (name, height) in enumerate(heights.items()):
        style: dict[str, Any] = {
            "fc": ("0.78", "0.95", "0.87")[position % 3],
            "hatch": _HATCHES[position],
        }
        ax.bar(places, height, width, bottom=bottom, label=name, ec="0.6", lw=0.4, **style)
        bottom = bottom + height
    ax.use_sticky_edges = False
    ax.set_ylim(bottom=0)


def _by_class(values: np.ndarray, y: Any) -> _ValuesByClass:
    """Return the values that are not missing, split by class if the classes can be told apart."""
    present = ~np.isnan(values)
    if y is not None:
        classes, labels = encode_labels(y)
        check_consistent_length(values, labels)
        if len(classes) <= len(_HATCHES):
            return {
                f"class {name_label(label, 60)}": values[present & (labels == position)]
                for position, label in enumerate(classes)
            }
    return {"rows": values[present]} if len(values) else {}


def _cell_text(value: object) -> str:
    # Wrapping comes first, as it could part a sign from the backslash that escapes it.
    lines = wrap(for_terminal(value), _CELL_LETTERS)
    if len(lines) > 3:
        lines[2:] = [f"…{' '.join(lines[2:])[1 - _CELL_LETTERS :]}"]
    return "\n".join(map(for_plot, lines))


def _rule_numbers(numbers: list[int]) -> str:
    return f"rule{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"


def feature_position(feature: str | int, names: tuple[str, ...]) -> int:
    """Return the position of a feature that is given by name or by position."""
    if str(feature) in names:
        return names.index(str(feature))
    if isinstance(feature, Integral) and 0 <= int(feature) < len(names):
        return int(feature)
    raise ValueError(f"The model has no feature {feature!r}. Its first are {[*names[:10]]}.")
