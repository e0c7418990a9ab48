"""`fuzzy-gbml fit`: from a file to rules."""

from typing import Any

import click

from fuzzy_gbml.cli import output, settings, shared


@click.command(
    epilog="""\b
Examples:
  fuzzy-gbml fit patients.xlsx --target diagnosis --save model.json --report model.html
  fuzzy-gbml fit loans.csv --max-conditions 12 --costs bad=5
  fuzzy-gbml fit sonar.csv --method proposal2 --max-rules 5 --plot front.png"""
)
@click.argument("file")
@click.option("--save", metavar="MODEL", help="Write the model to this JSON file.")
@click.option("--report", metavar="HTML", help="Write a page for a reviewer.")
@output.plot_option
@click.option("--front", "shows_front", is_flag=True, help="List the whole front too.")
@shared.costs_option
@click.option(
    "--holdout",
    type=click.FloatRange(0, 1, max_open=True),
    metavar="SHARE",
    help="Test on this share of the rows; 0 skips the estimate.  [default: cross-validate]",
)
@settings.model_options
@shared.splitting_options
@shared.reading_options
@shared.json_option
@shared.quiet_option
def fit(
    file: str,
    save: str | None,
    report: str | None,
    plot: str | None,
    shows_front: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Learn rules from a table.

    FILE is delimited text, a workbook, ARFF, KEEL or Parquet. Cross-validation measures accuracy
    on held-out rows. The model that is printed and saved is fitted on all rows.
    """
    testing = {name: options.pop(name) for name in ("holdout", "plain_folds", "costs")}
    if testing["plain_folds"] and (options["groups"] or options["time"]):
        raise click.UsageError("--plain-folds would ignore --groups and --time.")
    if report and testing["holdout"] == 0:
        raise click.UsageError("--report needs held-out figures, which --holdout 0 skips.")
    shared.check_outputs([save, report, plot], [file])
    from fuzzy_gbml.classifier import parts_of
    from fuzzy_gbml.review.estimating import fit_and_estimate

    model = settings.new_classifier(options)
    table, notes = shared.read_noted(file, **options)
    settings.match_names(model, table, testing["costs"])
    for line in notes:
        shared.note(line)
    testing |= {} if testing["plain_folds"] else {"groups": table.groups, "times": table.times}
    with shared.announcing_compilation():
        estimate = fit_and_estimate(model, table.X, table.y, sample_weight=table.weights, **testing)
    parts = parts_of(estimate.model.set_params(verbose=False))
    parts.settings["n_jobs"] = None
    # Files come first: standard output may be a pipe that has closed.
    if save:
        output.write_model(parts, save)
    if plot:
        output.write_front_plot(parts, plot)
    if report:
        estimate.write_report(report, [line.removesuffix(shared.TARGET_ADVICE) for line in notes])
        shared.note(f"Wrote the report to {report}.")
    if estimate.held_out is None and testing["holdout"] != 0:
        shared.note(
            f"There are too few rows to hold any out ({estimate.table.splitter.description}), "
            "so accuracy on new rows is unknown."
        )
    if as_json:
        read = {"n_rows": len(table.X), "features": [*table.X.columns], "target": table.y.name}
        shared.print_json(read | output.model_record(parts))
    else:
        shared.note("")
        click.echo(output.model_text(parts, shows_front))
