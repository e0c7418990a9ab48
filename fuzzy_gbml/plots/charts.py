"""Charts of a front, of a run's progress and of feature ranks."""

from __future__ import annotations  # or `inspect.signature` fails on names for mypy only

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from sklearn.utils.validation import check_is_fitted

from fuzzy_gbml.choices import checked_criteria
from fuzzy_gbml.data.validation import training_data
from fuzzy_gbml.plots.style import (
    COLOURS,
    GREY,
    MARKERS,
    axes_or_new,
    finish,
    name_label,
    series_style,
)
from fuzzy_gbml.ranking import criterion_ranks
from fuzzy_gbml.rules.front import QUALITIES, measures_of
from fuzzy_gbml.rules.rule_base import RuleBase, errors_of
from fuzzy_gbml.rules.scores import wilson_interval

if TYPE_CHECKING:
    from fuzzy_gbml.classifier import FuzzyGBMLClassifier


def plot_front(
    model: FuzzyGBMLClassifier,
    X_test: Any = None,
    y_test: Any = None,
    *,
    size: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the error of each member of the front against its size, and ring the chosen one.

    Parameters
    ----------
    model : FuzzyGBMLClassifier
        If balanced error is one of its objectives, that is the error.
    X_test, y_test : array-like, default=None
        Held-out rows, for each member's test error as `RuleBase.error` counts it.
    size : str, default=None
        The horizontal axis: "rules", "conditions", "features" or an objective's name. None is the
        model's last objective that is no error.
    ax : Axes, default=None
        None is a new figure.
    """
    check_is_fitted(model)
    if (X_test is None) != (y_test is None):
        raise ValueError("Give both X_test and y_test, or neither.")
    front, is_balanced = model.front_, "balanced_error" in model.rule_base_.objectives
    tests = {} if X_test is None else {"Test": errors_of(front, X_test, y_test, is_balanced)}
    return draw_front(ax, front, model.rule_base_, size, tests)


def draw_front(
    ax: Axes | None,
    front: Sequence[RuleBase],
    chosen: RuleBase,
    size: str | None = None,
    more_errors: Mapping[str, Sequence[float]] | None = None,
) -> Axes:
    """Draw the members' training and held-out errors, and further series by name."""
    size, known = size or _size_axis(front), measures_of(chosen)
    if size not in known:
        raise ValueError(f"Unknown size {size!r}. Choose from {', '.join(known)}.")
    is_balanced = "balanced_error" in known

    # The training error is that before costs, so the two could not be compared.
    shows_cost = bool(chosen.costs and all(m.held_out for m in front) and not more_errors)

    def error_of(member: Any) -> float:
        if shows_cost:
            return member.held_out.cost
        return member.objectives["balanced_error"] if is_balanced else member.training_error

    sizes = np.array([measures_of(member)[size] for member in front])
    order, ax = sizes.argsort(stable=True), axes_or_new(ax)
    # With a third objective, a line through the members would zigzag.
    line: dict[str, Any] = {"linestyle": "none"} if len(chosen.objectives) > 2 else {}
    first = "Held out" if shows_cost else "Training" + ", before costs" * bool(chosen.costs)
    series: dict[str, Sequence[float]] = {first: [*map(error_of, front)]}
    if not (is_balanced or shows_cost) and all(member.held_out for member in front):
        series["Held out"] = [1 - member.held_out.accuracy for member in front if member.held_out]
    series |= more_errors or {}
    for position, (name, errors) in enumerate(series.items()):
        style = series_style(position) | line
        ax.plot(sizes[order], np.array(errors)[order], label=name, markersize=5, **style)
    label = f"Chosen (rules: {chosen.n_rules}, conditions: {chosen.n_conditions})"
    ax.plot(known[size], error_of(chosen), "ko", fillstyle="none", markersize=14, label=label)
    ax.set(xlabel=_title(size), ylabel="Balanced error" if is_balanced else "Error")
    if shows_cost:
        ax.set_ylabel("Cost per row")
    else:
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    return _finish_curves(ax, is_counted=not (sizes % 1).any())


def draw_calibration(ax: Axes, groups: pd.DataFrame, title: str) -> Axes:
    """Draw an `Evaluation`'s `calibration`, with a 95% interval for each observed share."""
    predicted, observed, rows = (groups[name] for name in ("predicted", "observed", "rows"))
    low, high = wilson_interval(observed, rows)
    reach = np.maximum([observed - low, high - observed], 0)
    ends = (
        max(min(predicted.min(), low.min()) - 0.02, -0.01),
        min(max(predicted.max(), high.max()) * 1.05, 1.01),
    )
    ax.plot(ends, ends, color=GREY, linewidth=0.8)
    ax.errorbar(predicted, observed, reach, **series_style(0, linestyle="none"))
    ax.set(xlabel=name_label(title, 60), ylabel="Observed share", xlim=ends, ylim=ends)
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(PercentFormatter(1))
    return finish(ax)


def _size_axis(front: Sequence[RuleBase]) -> str:
    if others := [name for name in front[0].objectives if name not in (*QUALITIES, "weighted")]:
        return others[-1]
    return "rules" if len({member.n_rules for member in front}) == len(front) else "conditions"


def _title(name: str) -> str:
    return name_label(name.replace("_", " ").strip().capitalize(), 60)


def plot_convergence(
    model: FuzzyGBMLClassifier,
    column: str = "best_error",
    *,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot a column of `history_` against the generation.

    Parameters
    ----------
    model : FuzzyGBMLClassifier
    column : str, default="best_error"
    label : str, default=None
        The line's name. None is the method.
    ax : Axes, default=None
        To compare models, pass the same axes again. None is a new figure.
    """
    check_is_fitted(model)
    if not hasattr(model, "history_"):
        raise ValueError("A loaded model has no history: plot it after the fit.")
    history = model.history_
    if column not in history:
        raise ValueError(f"Unknown column {column!r}. Choose from {', '.join(history)}.")
    ax = axes_or_new(ax)
    style: dict[str, Any] = series_style(len(ax.lines)) | {"markevery": 0.15}
    values = history[column].cummin() if column == "best_error" else history[column]
    ax.plot(history["generation"], values, label=name_label(label or model.method), **style)
    ax.set(xlabel="Generation", ylabel=_title(column))
    if column == "best_error":
        ax.set_ylabel("Lowest training error so far")
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    return _finish_curves(ax)


def plot_fitness(history: np.ndarray, *, ax: Axes | None = None) -> Axes:
    """Plot a mask GA's `fitness_history_`, whose rows are sorted fittest first."""
    ax = axes_or_new(ax)
    curves = {"Best": history[:, 0], "Median": np.median(history, axis=1), "Worst": history[:, -1]}
    for position, (name, curve) in enumerate(curves.items()):
        ax.plot(curve, label=name, markevery=0.15, **series_style(position))
    ax.set(xlabel="Generation", ylabel="Fitness")
    return _finish_curves(ax)


def plot_ranks(
    X: Any,
    y: Any,
    criteria: Any = None,
    *,
    max_features: int = 25,
    n_bins: int = 10,
    categorical_features: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the best `max_features` columns' mean rank, and their rank by each criterion.

    Parameters
    ----------
    X, y, criteria, n_bins, categorical_features
        As for `average_ranks`.
    max_features : int, default=25
    ax : Axes, default=None
        None is a new figure.
    """
    if max_features < 1:
        raise ValueError(f"max_features must be at least 1; got {max_features}.")
    names = checked_criteria(criteria)
    data = training_data(X, y, categorical_features)
    ranks = criterion_ranks(data.values, data.columns.is_categorical, data.labels, names, n_bins)
    best = ranks.mean(axis=0).argsort(stable=True)[:max_features]
    lines = np.arange(len(best))

    ax = axes_or_new(ax, size=(7.5, max(2.8, 1 + 0.3 * len(best))))
    ax.barh(lines, ranks.mean(axis=0)[best], color="#DDDDDD", edgecolor=GREY, lw=0.5, label="mean")
    for position, name in enumerate(names):
        # Each criterion has its own height within the bar, so that equal ranks all show.
        heights = lines + 0.1 * (position - (len(names) - 1) / 2)
        style: dict[str, Any] = {
            "color": COLOURS[position],
            "marker": MARKERS[position],
            "markersize": 4,
        }
        ax.plot(ranks[position, best], heights, linestyle="none", label=name, **style)
    ax.set_yticks(lines, [name_label(data.columns.names[column]) for column in best])
    ax.set(
        xlabel=f"Rank among {ranks.shape[1]:,} features (1 is best)", ylim=(len(best) - 0.4, -0.6)
    )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return finish(ax)


def _finish_curves(ax: Axes, is_counted: bool = True) -> Axes:
    ax.xaxis.set_major_locator(
        MaxNLocator("auto", integer=is_counted, min_n_ticks=1, steps=[1, 2, 5, 10])
    )
    ax.legend(frameon=False, labelspacing=0.8)
    return finish(ax)
