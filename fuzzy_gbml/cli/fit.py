"""`fuzzy-gbml fit`: from a file to rules."""

from typing import TYPE_CHECKING, Any

import click

from fuzzy_gbml.cli import output, shared
from fuzzy_gbml.methods import DEFAULT_METHOD, METHODS
from fuzzy_gbml.objectives import OBJECTIVES
from fuzzy_gbml.utils.wording import listed

if TYPE_CHECKING:
    import pandas as pd

    from fuzzy_gbml.classifier import FuzzyGBMLClassifier
    from fuzzy_gbml.cli.held_out import HeldOut
    from fuzzy_gbml.readers import TrainingTable


def _class_weight(ctx: click.Context, _: click.Parameter, text: str | None) -> Any:
    if text is None or text == "balanced":
        return text
    pairs = (item.rpartition("=") for item in text.split(","))
    try:
        return {label.strip(): float(weight) for label, _, weight in pairs}
    except ValueError:
        raise click.BadParameter("give 'balanced', or weights such as sick=5,well=1.") from None


@click.command(
    epilog="""\b
Examples:
  fuzzy-gbml fit patients.xlsx --target diagnosis --save model.json
  fuzzy-gbml fit sonar.csv --method proposal2 --max-rules 5 --plot front.png"""
)
@click.argument("file")
@click.option("--save", metavar="MODEL", help="Write the model to this JSON file.")
@output.plot_option
@click.option("--method", type=click.Choice([*METHODS]), default=DEFAULT_METHOD, show_default=True)
@click.option("--objectives", type=click.Choice([*OBJECTIVES]), help="The size to keep small.")
@click.option("--max-rules", type=int, metavar="N", help="The most rules in a model.")
@click.option("--max-rule-length", type=int, metavar="N", help="The most conditions in a rule.")
@click.option(
    "--class-weight",
    metavar="WEIGHTS",
    callback=_class_weight,
    help="'balanced', or such as sick=5,well=1.",
)
@click.option("--generations", type=int, metavar="N", help="How long to search.")
@click.option("--population-size", type=int, metavar="N", help="Rule sets in each generation.")
@click.option(
    "--max-time",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="A limit for both fits together.",
)
@click.option(
    "--holdout",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.25,
    show_default=True,
    metavar="SHARE",
    help="Rows kept out of the trial fit; 0 skips it.",
)
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="S", help="[default: 0]"
)
@click.option(
    "--jobs", "n_jobs", type=int, default=-1, metavar="J", help="Threads.  [default: all]"
)
@shared.splitting_options
@shared.reading_options
@shared.json_option
@shared.quiet_option
def fit(
    file: str,
    save: str | None,
    plot: str | None,
    holdout: float,
    seed: int,
    plain_folds: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Learn rules from a table.

    FILE is delimited text, a workbook, ARFF, KEEL or Parquet. A trial fit measures accuracy on
    held-out rows. The model that is printed and saved is then fitted on all rows.
    """
    if plain_folds and (options["groups"] or options["time"]):
        raise click.UsageError("--plain-folds would ignore --groups and --time.")
    shared.check_outputs([save, plot], [file])
    model = _classifier(options, seed)
    table = shared.read_for_training(file, **options)
    X, y = table.X, table.y
    if isinstance(model.class_weight, dict):
        model.set_params(class_weight=_by_label(model.class_weight, y))
    with shared.announcing_compilation():
        held_out = _trial(model, table, holdout, plain_folds) if holdout else None
        shared.note("Fitting on all rows...")
        _fit(model, table, time_share=0.5 if held_out else 1)
    # Files come first: standard output may be a pipe that has closed.
    if save:
        model.save(save)
        shared.note(f"Saved the model to {save}.")
    if plot:
        output.write_front_plot(model, plot)
        shared.note(f"Drew the front in {plot}.")
    if as_json:
        read = {"n_rows": len(X), "features": [*X.columns], "target": y.name}
        scores = {"held_out": held_out and held_out._asdict()}
        shared.print_json(read | scores | output.model_record(model))
    else:
        shared.note("")
        click.echo(output.model_text(model) + (f"\n\n{held_out}" if held_out else ""))


def _classifier(options: dict[str, Any], seed: int) -> "FuzzyGBMLClassifier":
    """Take the classifier's parameters out of `options`, and check them before reading a file."""
    from fuzzy_gbml.classifier import FuzzyGBMLClassifier
    from fuzzy_gbml.parameters import choices_of

    model = FuzzyGBMLClassifier(random_state=seed, verbose=not shared.is_quiet())
    model.set_params(**{name: options.pop(name) for name in model.get_params() if name in options})
    choices_of(model.get_params())
    return model


def _by_label(weights: dict[str, float], y: "pd.Series") -> dict[Any, float]:
    """Key typed weights by the labels themselves, which may be numbers or booleans."""
    from fuzzy_gbml.data.categories import code_of, codes_by_key

    labels = y.unique().tolist()
    codes = {text: code_of(text, codes_by_key(labels)) for text in weights}
    if unknown := [text for text, code in codes.items() if code is None]:
        raise ValueError(
            f"--class-weight names {listed(unknown)}; the classes are {listed(labels)}."
        )
    return {labels[code]: weights[text] for text, code in codes.items() if code is not None}


def _trial(
    model: "FuzzyGBMLClassifier", table: "TrainingTable", share: float, is_plain: bool
) -> "HeldOut | None":
    """Score a fit on some of the rows, in half of the time, if there are rows to spare."""
    from sklearn.base import clone

    from fuzzy_gbml.cli.held_out import try_on
    from fuzzy_gbml.data.splitting import Splitter
    from fuzzy_gbml.data.validation import training_data

    data = training_data(table.X, table.y)
    splitter = (
        Splitter.plain(data.labels) if is_plain else Splitter.of(data, table.groups, table.times)
    )
    split = splitter.holdout(share, model.random_state)
    if not (n_held := split.masks()[1].sum()):
        shared.note(
            f"There are too few rows to hold any out ({splitter.description}), "
            "so accuracy on new rows is unknown."
        )
        return None
    shared.note(f"Trial fit with {model.method}, holding out {n_held:,} of the rows...")
    trial = clone(model).set_params(max_time=model.max_time and model.max_time / 2)
    return try_on(trial, table.X, table.y, splitter, split)


def _fit(model: "FuzzyGBMLClassifier", table: "TrainingTable", time_share: float) -> None:
    """Fit on all rows, and leave the settings as they are to be saved."""
    given = model.max_time
    model.set_params(max_time=given and given * time_share).fit(table.X, table.y)
    model.set_params(max_time=given, verbose=False, n_jobs=None)
