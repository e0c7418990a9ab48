"""`fuzzy-gbml fit`: from a file to rules."""

from typing import TYPE_CHECKING, Any

import click

from fuzzy_gbml.cli import output, settings, shared

if TYPE_CHECKING:
    from fuzzy_gbml.classifier import FuzzyGBMLClassifier
    from fuzzy_gbml.cli.held_out import HeldOut
    from fuzzy_gbml.readers import TrainingTable


@click.command(
    epilog="""\b
Examples:
  fuzzy-gbml fit patients.xlsx --target diagnosis --save model.json
  fuzzy-gbml fit sonar.csv --method proposal2 --max-rules 5 --plot front.png"""
)
@click.argument("file")
@click.option("--save", metavar="MODEL", help="Write the model to this JSON file.")
@output.plot_option
@click.option(
    "--holdout",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.25,
    show_default=True,
    metavar="SHARE",
    help="Rows kept out of the trial fit; 0 skips it.",
)
@settings.model_options
@shared.splitting_options
@shared.reading_options
@shared.json_option
@shared.quiet_option
def fit(
    file: str,
    save: str | None,
    plot: str | None,
    holdout: float,
    plain_folds: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Learn rules from a table.

    FILE is delimited text, a workbook, ARFF, KEEL or Parquet. A trial fit measures accuracy on
    held-out rows. The model that is printed and saved is then fitted on all rows.
    """
    from fuzzy_gbml.classifier import parts_of

    if plain_folds and (options["groups"] or options["time"]):
        raise click.UsageError("--plain-folds would ignore --groups and --time.")
    shared.check_outputs([save, plot], [file])
    model = settings.classifier_of(options)
    table = shared.read_for_training(file, **options)
    X, y = table.X, table.y
    settings.match_names(model, table)
    with shared.announcing_compilation():
        held_out = _trial(model, table, holdout, plain_folds) if holdout else None
        shared.note("Fitting on all rows...")
        _fit(model, table, time_share=0.5 if held_out else 1)
    parts = parts_of(model)
    # Files come first: standard output may be a pipe that has closed.
    if save:
        model.save(save)
        shared.note(f"Saved the model to {save}.")
    if plot:
        output.write_front_plot(parts, plot)
        shared.note(f"Drew the front in {plot}.")
    if as_json:
        read = {"n_rows": len(X), "features": [*X.columns], "target": y.name}
        scores = {"held_out": held_out and held_out._asdict()}
        shared.print_json(read | scores | output.model_record(parts))
    else:
        shared.note("")
        click.echo(output.model_text(parts) + (f"\n\n{held_out}" if held_out else ""))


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
    return try_on(trial, table, splitter, split)


def _fit(model: "FuzzyGBMLClassifier", table: "TrainingTable", time_share: float) -> None:
    """Fit on all rows, and leave the settings as they are to be saved."""
    given = model.max_time
    model.set_params(max_time=given and given * time_share).fit(table.X, table.y, table.weights)
    model.set_params(max_time=given, verbose=False, n_jobs=None)
