"""The report's figures. `styles` maps each method to its colour, marker and dashes."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter

from fuzzy_gbml.plots.style import GREY, add_fallback_fonts, finish, name_label
from fuzzy_gbml.study.report.averaging import mean_front, mean_history
from fuzzy_gbml.study.significance import Ranking

Styles = dict[str, dict[str, Any]]
_ERRORS = {"training_error": "Training error (%)", "test_error": "Test error (%)"}
_SIZES = {"n_rules": "Rules", "n_conditions": "Conditions"}
_LINE = {"markersize": 4.5, "linewidth": 1.3, "markerfacecolor": "none"}


def front_figure(
    title: str, results: pd.DataFrame, fronts: pd.DataFrame, size: str, styles: Styles
) -> Figure:
    """Overlay the methods' mean training and test fronts on one data set."""
    figure, panels = _two_panels(title, sharey=True)
    # One far larger model, such as a forest, would squeeze the fronts into the margin.
    widest = 3 * fronts[size].max() if len(fronts) else np.inf
    framed = []
    for method, runs in results.groupby("method", sort=False):
        members = fronts[fronts["method"] == method]
        # So would the errors of one rule, which can name one class only.
        least = members[members["n_rules"] > 1].groupby(["repeat", "fold"])[size].min().median()
        means = runs[[size, *_ERRORS]].mean()
        front = mean_front(members, [size]) if len(members) > len(runs) else None
        for axes, error in zip(panels, _ERRORS, strict=True):
            style = styles[method] | _LINE | {"label": name_label(method)}
            if front is not None:
                every = max(1, len(front) // 16)
                axes.plot(front[size], 100 * front[error], markevery=every, **style)
                band = (100 * front[f"{error}_{side}"] for side in ("low", "high"))
                axes.fill_between(front[size], *band, color=style["color"], alpha=0.1, linewidth=0)
                framed += [*(100 * front[error][front[size] >= least])]
                continue
            framed.append(100 * means[error])
            if means[size] <= widest:
                point = {"linestyle": "none", "markersize": 9, "markeredgewidth": 2}
                axes.plot(means[size], 100 * means[error], **style | point)
            else:
                axes.axhline(100 * means[error], **style | {"marker": "none"})
    lowest = min(axes.dataLim.y0 for axes in panels)
    if (height := np.nanmax([*framed, 0]) - lowest) > 0:
        panels[0].set_ylim(lowest - 0.04 * height, lowest + 1.2 * height)
    for axes, label in zip(panels, _ERRORS.values(), strict=True):
        axes.set(xlabel=_SIZES[size], ylabel=label, xlim=(0, 1.04 * max(1, *axes.get_xlim())))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
        axes.tick_params(labelleft=True)
    return _with_legend(figure, panels)


def convergence_figure(title: str, history: pd.DataFrame, styles: Styles) -> Figure:
    """Overlay the methods' mean progress on one data set."""
    figure, (left, right) = _two_panels(title)
    for method, runs in history.groupby("method", sort=False):
        means = mean_history(runs)
        style = styles[method] | _LINE | {"label": name_label(method), "markevery": 3}
        left.plot(means.index, 100 * means["best_error"], **style)
        right.plot(means.index, means["hypervolume"], **style)
    for axes, label in (left, "Lowest training error so far (%)"), (right, "Training hypervolume"):
        axes.set_xscale("symlog", linthresh=1, linscale=0.3)
        axes.set(xlabel="Generation", ylabel=label, xlim=(0, None))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.xaxis.set_minor_locator(NullLocator())
    return _with_legend(figure, [left, right])


def three_objective_figure(title: str, fronts: pd.DataFrame) -> Figure:
    """Show each method's mean errors over the plane of rules and conditions."""
    means = {
        method: mean_front(members, list(_SIZES))
        for method, members in fronts.groupby("method", sort=False)
    }
    figure = Figure(figsize=(1.6 + 2.1 * max(len(means), 2), 4.8), layout="constrained")
    figure.suptitle(name_label(title))
    grid = figure.subplots(2, len(means), sharex=True, sharey=True, squeeze=False)
    for row, (error, label) in zip(grid, _ERRORS.items(), strict=True):
        # The few one-rule sets would use up most of the scale.
        errors = 100 * pd.concat(means.values())[error]
        scale = Normalize(errors.min(), errors.quantile(0.95)) if len(errors) else Normalize(0, 1)
        for axes, front in zip(row, means.values(), strict=True):
            x, y, colours = front["n_conditions"], front["n_rules"], 100 * front[error]
            dots = axes.scatter(x, y, c=colours, s=12, marker="s", cmap="viridis", norm=scale)
            for axis in axes.xaxis, axes.yaxis:
                axis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        figure.colorbar(dots, ax=row, label=label, extend="max")
        row[0].set_ylabel("Rules")
    for top, bottom, method in zip(*grid, means, strict=True):
        top.set_title(name_label(method), fontsize="medium")
        bottom.set_xlabel("Conditions")
    for axes in grid.flat:
        finish(axes)
    add_fallback_fonts(figure)
    return figure


def critical_difference_figure(title: str, ranking: Ranking, styles: Styles) -> Figure:
    """Draw the mean ranks, with a bar under each group that the test cannot tell apart."""
    ranks, difference = ranking.mean_ranks, ranking.critical_difference
    groups = _groups_within(ranks.to_numpy(), difference)
    first_label = 0.8 + 0.4 * len(groups)
    depth = first_label + (len(ranks) + 1) // 2
    figure = Figure(figsize=(8, 1.1 + 0.25 * depth), layout="constrained")
    figure.suptitle(title)
    axes = figure.subplots()
    left, right = 0.9, max(len(ranks), 1 + difference) + 0.1
    for place, (method, rank) in enumerate(ranks.items()):
        is_left = place < len(ranks) / 2
        y = first_label + (place if is_left else len(ranks) - 1 - place)
        edge, colour = left if is_left else right, styles[method]["color"]
        axes.plot([rank, rank, edge], [0, y, y], color=colour, linewidth=1.3)
        axes.plot(rank, 0, color=colour, marker=styles[method]["marker"], clip_on=False)
        label = f" {name_label(method)} ({rank:.2f}) "
        axes.text(edge, y, label, ha="right" if is_left else "left", va="center")
    for number, group in enumerate(groups):
        axes.plot(group, [0.6 + 0.4 * number] * 2, color="black", linewidth=3)
    axes.plot([1, 1 + difference], [depth] * 2, color=GREY, marker="|", clip_on=False)
    axes.text(1, depth + 0.3, f"critical difference {difference:.2f}", color=GREY, va="top")
    axes.set(xlim=(left, right), ylim=(depth + 1, 0), xticks=range(1, len(ranks) + 1), yticks=[])
    axes.xaxis.tick_top()
    axes.spines[["left", "right", "bottom"]].set_visible(False)
    add_fallback_fonts(figure)
    return figure


def _groups_within(ranks: np.ndarray, difference: float) -> list[tuple[float, float]]:
    """Return the ends of each longest stretch of sorted ranks that lie within the difference."""
    lasts = np.searchsorted(ranks, ranks + difference, side="right") - 1
    return [
        (ranks[first], ranks[last])
        for first, last in enumerate(lasts)
        if last > first and (first == 0 or last > lasts[first - 1])
    ]


def _two_panels(title: str, **sharing: Any) -> tuple[Figure, Any]:
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    figure.suptitle(name_label(title))
    return figure, figure.subplots(1, 2, **sharing)


def _with_legend(figure: Figure, panels: list[Axes]) -> Figure:
    handles, labels = panels[0].get_legend_handles_labels()
    rows = math.ceil(len(labels) / max(1, 90 // (8 + max(map(len, labels)))))
    columns = math.ceil(len(labels) / rows)
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
    figure.set_figheight(figure.get_figheight() + 0.22 * (rows - 1))
    for axes in panels:
        finish(axes)
    add_fallback_fonts(figure)
    return figure
