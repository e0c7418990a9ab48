"""Charts of a front, of a run's progress and of feature ranks."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from sklearn.utils.validation import check_is_fitted

from fuzzy_gbml.criteria import checked_criteria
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
from fuzzy_gbml.rules.rule_base import errors_of

if TYPE_CHECKING:
    from fuzzy_gbml.classifier import FuzzyGBMLClassifier


def plot_front(
    model: "FuzzyGBMLClassifier",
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
    X_test, y_test : optional
        Held-out rows, for each member's test error as `RuleBase.error` counts it.
    size : {"rules", "conditions"}, optional
        The horizontal axis. By default it is rules, unless two members have equally many.
    ax : Axes, optional
    """
    check_is_fitted(model)
    if (X_test is None) != (y_test is None):
        raise ValueError("Give both X_test and y_test, or neither.")
    if size is None:
        rule_counts = [member.n_rules for member in model.front_]
        size = "rules" if len(set(rule_counts)) == len(rule_counts) else "conditions"
    if size not in ("rules", "conditions"):
        raise ValueError(f"Unknown size {size!r}. Choose from rules, conditions.")
    members = sorted(model.front_, key=lambda member: getattr(member, f"n_{size}"))
    sizes = [getattr(member, f"n_{size}") for member in members]
    errors = {"Training": [member.training_error for member in members]}
    if X_test is not None:
        errors["Test"] = errors_of(members, X_test, y_test)

    ax = axes_or_new(ax)
    for position, (name, values) in enumerate(errors.items()):
        ax.plot(sizes, values, label=name, markersize=5, **series_style(position))
    chosen = model.rule_base_
    ax.plot(
        getattr(chosen, f"n_{size}"),
        chosen.training_error,
        "ko",
        fillstyle="none",
        markersize=14,
        label=f"Chosen (rules: {chosen.n_rules}, conditions: {chosen.n_conditions})",
    )
    ax.set(xlabel=size.capitalize(), ylabel="Error")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return _finish_curves(ax)


def plot_convergence(
    model: "FuzzyGBMLClassifier",
    column: str = "best_error",
    *,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot a column of `history_` against the generation.

    To compare models, pass the same axes again. `label` names the line; the default is the method.
    """
    check_is_fitted(model)
    if not hasattr(model, "history_"):
        raise ValueError("A loaded model has no history: plot it after the fit.")
    history = model.history_
    if column not in history:
        raise ValueError(f"Unknown column {column!r}. Choose from {', '.join(history)}.")
    ax = axes_or_new(ax)
    style: dict[str, Any] = series_style(len(ax.lines)) | {"markevery": 0.15}
    ax.plot(
        history["generation"], history[column], label=name_label(label or model.method), **style
    )
    ax.set(xlabel="Generation", ylabel=column.replace("_", " ").capitalize())
    if column == "best_error":
        ax.set_ylabel("Lowest training error")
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

    The other parameters are those of `average_ranks`.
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


def _finish_curves(ax: Axes) -> Axes:
    ax.xaxis.set_major_locator(
        MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])
    )
    ax.legend(frameon=False, labelspacing=0.8)
    return finish(ax)
