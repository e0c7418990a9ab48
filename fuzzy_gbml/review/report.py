"""One self-contained page on a model, for a reviewer who lacks the tool."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.exceptions import ConvergenceWarning

from fuzzy_gbml import __version__, pages
from fuzzy_gbml.data.summary import summary_of
from fuzzy_gbml.plots.charts import draw_calibration, draw_front
from fuzzy_gbml.plots.effects import plot_effect
from fuzzy_gbml.plots.rules import plot_terms
from fuzzy_gbml.review.stability import recurrences
from fuzzy_gbml.rules.front import front_cells
from fuzzy_gbml.rules.metrics import Outcomes
from fuzzy_gbml.rules.printing import condition_lines
from fuzzy_gbml.rules.scores import Scores
from fuzzy_gbml.study.baselines import boosting, logistic
from fuzzy_gbml.utils.files import check_writable
from fuzzy_gbml.utils.seeds import seeded_copy

if TYPE_CHECKING:
    from fuzzy_gbml.review.estimating import Estimate

_MOST_PLOTTED_COLUMNS, _MOST_PLOTTED_ROWS = 40, 20_000
_PEERS = {"logistic regression": logistic, "gradient boosting": boosting}


def write_report(estimate: Estimate, path: str | os.PathLike[str], notes: Sequence[str]) -> None:
    """Write the page."""
    check_writable(path)
    if (held_out := estimate.held_out) is None:
        raise ValueError("A report needs held-out figures, and no rows were held out.")
    model, data, rules = estimate.model, estimate.table.data, estimate.model.rule_base_
    rows = np.sort(np.random.default_rng(0).permutation(len(data.labels))[:_MOST_PLOTTED_ROWS])
    X, y = estimate.table.X.iloc[rows], data.classes[data.labels[rows]]
    others = [each.rule_base_ for each in estimate.models_of_all_folds]
    stability = [
        [str(number), " AND ".join(condition_lines(rule, rules.columns)), str(rule.label)]
        + [f"{count} of {len(others)}" for count in counts]
        for number, (rule, counts) in enumerate(
            zip(rules.rules, recurrences(rules, others, X), strict=True), 1
        )
    ]
    pages.write(
        path,
        "review/report.html.jinja",
        version=__version__,
        model=model,
        rules=rules,
        target=rules.columns.notation and rules.columns.notation.target,
        notes=notes or summary_of(estimate.table.X, data.classes[data.labels]),
        unused=[name for i, name in enumerate(rules.columns.names) if i not in rules.used_columns],
        held_out=held_out,
        peers=_peer_cells(estimate, held_out.scores),
        calibration=_picture(
            "Calibration",
            (5, 4),
            lambda ax: draw_calibration(ax, held_out.calibration, held_out.calibration_title),
        ),
        front=_picture("The front", (7, 3.8), lambda ax: draw_front(ax, model.front_, rules)),
        front_cells=front_cells(model.front_, rules),
        stability=[["Rule", "IF", "THEN", "In any rules", "In one rule"], *stability],
        columns=_column_pictures(estimate, X, y),
        n_unplotted=len(rules.used_columns) - _MOST_PLOTTED_COLUMNS,
        n_plotted_rows=len(rows) if len(rows) < len(data.labels) else None,
    )


def _picture(name: str, size: tuple[float, float], draw: Callable[[Any], object]) -> pages.Picture:
    figure = Figure(figsize=size, layout="constrained")
    draw(figure.subplots())
    return pages.Picture.of(figure, name)


def _column_pictures(estimate: Estimate, X: Any, y: np.ndarray) -> Iterator[pages.Picture]:
    """Yield each used column's terms over its effect, the most heavily weighted column first."""
    rules, totals = (
        estimate.model.rule_base_,
        dict.fromkeys(estimate.model.rule_base_.used_columns, 0.0),
    )
    for terms, rule in zip(rules.antecedents, rules.rules, strict=True):
        for term in terms:
            totals[rules.terms[term].column] += rule.weight * (rule.coverage or 0)
    for column in sorted(totals, key=lambda i: -totals[i])[:_MOST_PLOTTED_COLUMNS]:
        name, figure = rules.columns.names[column], Figure(figsize=(9, 4.8), layout="constrained")
        above, below = figure.subplots(2, sharex=True)
        plot_terms(rules, name, X, y, ax=above)
        label = above.get_xlabel()
        plot_effect(rules, name, X, ax=below).set_xlabel(label)
        above.label_outer()
        yield pages.Picture.of(figure, name, dots_per_inch=110)


def _peer_cells(estimate: Estimate, own: Scores) -> list[list[str]]:
    heading, these, baseline = own.tables().measures
    classes, peers = estimate.table.data.classes.tolist(), []
    for name, peer in _PEERS.items():
        outcomes = Outcomes.joined([*_peer_outcomes(estimate, peer())])
        peers.append(
            [
                name,
                *outcomes.scores(classes, estimate.model.rule_base_.costs).tables().measures[1][1:],
            ]
        )
    return [heading, these, *peers, baseline]


def _peer_outcomes(estimate: Estimate, peer: Any) -> Iterator[Outcomes]:
    """Fit a peer on each fold, with the class weights and costs that the rules have there."""
    table, classes = estimate.table, estimate.table.data.classes.tolist()
    for split, fold in zip(estimate.splits, estimate.fold_models, strict=True):
        (train, test), rules, fitted = split.masks(), fold.rule_base_, seeded_copy(peer, 0)
        known = np.ones((test.sum(), 1))
        if len(rules.classes) > 1:
            weights = {f"{fitted.steps[-1][0]}__sample_weight": table.weights(train)}
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                fitted.fit(table.X[train], table.data.labels[train], **weights)
            known = fitted.predict_proba(table.X[test]) * rules.class_shares / rules.table_shares
        places, probabilities = (
            [*map(classes.index, rules.classes)],
            np.zeros((len(known), len(classes))),
        )
        probabilities[:, places] = known / known.sum(axis=1, keepdims=True)
        predicted = np.take(places, (known * (rules.costs or 1)).argmax(axis=1))
        yield Outcomes(
            table.data.labels[test], predicted, probabilities, probabilities, table.weights(test)
        )
