"""The options of `fit` that are the classifier's parameters."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fuzzy_gbml.choices import ALGORITHMS, DEFAULT_METHOD, MEASURES, METHODS, OBJECTIVES
from fuzzy_gbml.cli import shared

if TYPE_CHECKING:
    from fuzzy_gbml.classifier import FuzzyGBMLClassifier
    from fuzzy_gbml.readers import TrainingTable


def _terms(_: click.Context, __: click.Parameter, path: str | None) -> Any:
    try:
        return path and json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise click.BadParameter(f"{path} is not JSON: {error}.") from None


model_options = shared.together(
    click.option(
        "--method", type=click.Choice([*METHODS]), default=DEFAULT_METHOD, show_default=True
    ),
    click.option(
        "--max-conditions", type=int, metavar="N", help="The most conditions in the whole model."
    ),
    click.option("--max-rules", type=int, metavar="N", help="The most rules in a model."),
    click.option("--max-rule-length", type=int, metavar="N", help="The most conditions in a rule."),
    click.option(
        "--monotonic",
        "monotonic_cst",
        metavar="A=1,B=-1",
        callback=shared.numbers_by_name("income=-1,debt=1"),
        help="The later of two classes may only rise (1) or fall (-1) with a column.",
    ),
    click.option("--terms", metavar="JSON", callback=_terms, help="A file of your own terms."),
    click.option(
        "--class-weight",
        metavar="WEIGHTS",
        callback=shared.numbers_by_name("sick=5,well=1", "balanced"),
        help="'balanced', or such as sick=5,well=1.",
    ),
    click.option(
        "--objectives",
        metavar="NAME",
        callback=lambda _, __, text: text and text.replace(",", "+"),
        help=f"{', '.join(OBJECTIVES)}; or a sum such as error+features, of {', '.join(MEASURES)}.",
    ),
    click.option("--algorithm", type=click.Choice(ALGORITHMS), help="[default: nsga2]"),
    click.option("--generations", type=int, metavar="N", help="How long to search."),
    click.option("--population-size", type=int, metavar="N", help="Rule sets in each generation."),
    click.option(
        "--max-time",
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        help="A limit for all fits together.",
    ),
    click.option(
        "--seed",
        "random_state",
        type=click.IntRange(0, 2**32 - 1),
        default=0,
        metavar="S",
        help="[default: 0]",
    ),
    click.option(
        "--jobs", "n_jobs", type=int, default=-1, metavar="J", help="Threads.  [default: all]"
    ),
)


def new_classifier(options: dict[str, Any]) -> FuzzyGBMLClassifier:
    """Take the classifier's parameters out of `options`, and check them before a file is read."""
    from fuzzy_gbml.choices import choices_of
    from fuzzy_gbml.classifier import FuzzyGBMLClassifier

    model = FuzzyGBMLClassifier(verbose=not shared.is_quiet())
    model.set_params(**{name: options.pop(name) for name in model.get_params() if name in options})
    choices_of(model.get_params())
    return model


def match_names(model: FuzzyGBMLClassifier, table: TrainingTable, costs: Any) -> None:
    """Replace the typed names of classes and columns in the model's parameters by the table's."""
    from fuzzy_gbml.data.validation import by_label
    from fuzzy_gbml.rules.costs import checked_costs

    labels = sorted(table.y.unique().tolist())
    checked_costs(costs, labels, [1] * len(labels))
    if isinstance(model.class_weight, dict):
        model.class_weight = by_label(model.class_weight, labels, "class_weight")
    if isinstance(model.terms, dict):
        model.terms = _by_column(model.terms, table.X.columns)
    if model.monotonic_cst:
        model.monotonic_cst = _by_column(model.monotonic_cst, table.X.columns)
        for name, sign in model.monotonic_cst.items():
            if abs(sign) == 1 and len(labels) == 2:
                way = "rise" if sign > 0 else "fall"
                shared.note(f"As {name!r} rises, the probability of {labels[1]!r} may only {way}.")


def _by_column(typed: dict[str, Any], columns: Collection[str]) -> dict[str, Any]:
    from fuzzy_gbml.readers.options import position_of

    names = [*columns]
    return {names[position_of(name, names, "feature")]: value for name, value in typed.items()}
