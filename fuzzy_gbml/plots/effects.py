"""What one feature does to the scores, over all the rules that read it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fuzzy_gbml.plots.rules import feature_position, shown_categories, shown_range
from fuzzy_gbml.plots.style import GREY, axes_or_new, finish, name_label, series_style
from fuzzy_gbml.rules.front import rule_base_of
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.terms.terms import sloped

_MOST_ROWS, _GRID_POINTS = 500, 40


def plot_effect(model: Any, feature: str | int, X: Any, *, ax: Axes | None = None) -> Axes:
    """Plot how far the scores move from their average when every row has one value of a feature.

    With two classes, the curve is the rarer one's lead, which under summed votes is its log odds.

    Parameters
    ----------
    model : FuzzyGBMLClassifier or RuleBase
    feature : str or int
        A column's name or position.
    X : DataFrame or array-like of shape (n_rows, n_features)
        Rows to average over.
    ax : Axes, default=None
        None is a new figure.
    """
    rules = rule_base_of(model)
    column, values = feature_position(feature, rules.columns.names), rules.columns.encode(X)
    own, ax = values[:, column], axes_or_new(ax, size=(8.5, 3.2))
    is_categorical = rules.columns.is_categorical[column]
    grid = shown_categories(ax, rules, column, own) if is_categorical else _grid(rules, column, own)
    sample = values[np.random.default_rng(0).permutation(len(values))[:_MOST_ROWS]]
    curves = _effects(rules, column, sample, [*grid, np.nan])
    for position, (label, (*effects, if_missing)) in enumerate(curves.items()):
        gaps = f" (if missing: {if_missing:+.2f})" * bool(np.isnan(own).any())
        name = f"towards {name_label(label)}{gaps}"
        if is_categorical:
            ax.plot(effects, **series_style(position, label=name, linestyle="none"))
        else:
            ax.plot(grid, effects, **series_style(position, label=name, marker=""))
    ax.axhline(0, color=GREY, linewidth=0.8)
    is_log_odds = rules.base_votes is not None and len(rules.classes) == 2
    ax.set_xlabel(name_label(rules.columns.names[column], 60))
    ax.set_ylabel(f"Effect on {'log odds' if is_log_odds else 'score'}")
    if curves:
        ax.legend(
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
            ncols=1 + len(curves) // 9,
            fontsize="small",
        )
    return finish(ax)


def _grid(rules: RuleBase, column: int, values: np.ndarray) -> list[float]:
    ends = shown_range(rules, column, values)
    corners = sloped([t.breakpoints or () for t in rules.terms.items if t.column == column])
    return np.union1d(np.linspace(*ends, _GRID_POINTS), corners.clip(*ends)).tolist()


def _effects(
    rules: RuleBase, column: int, sample: np.ndarray, grid: list[Any]
) -> dict[Any, np.ndarray]:
    """Return, by label, the change of the mean score at each value."""
    average, changed, means = (
        rules.decide(sample, scores=True).scores.mean(axis=1),
        sample.copy(),
        [],
    )
    for value in grid:
        changed[:, column] = value
        means.append(rules.decide(changed, scores=True).scores.mean(axis=1))
    effects, labels = (np.array(means) - average).T, rules.classes.tolist()
    if len(labels) == 2:
        shares = rules.table_shares or rules.class_shares
        rarer = int(shares[1] <= shares[0])
        return {labels[rarer]: effects[rarer] - effects[1 - rarer]}
    return {label: own for label, own in zip(labels, effects, strict=True) if np.ptp(own) > 0}
