"""`fuzzy-gbml show`: a saved model's rules and front."""

from typing import Any

import click

from fuzzy_gbml.cli import output, shared


@click.command(
    epilog="""\b
Examples:
  fuzzy-gbml show model.json
  fuzzy-gbml show model.json --max-rules 3 --save small.json
  fuzzy-gbml show model.json --format python > rules.py
  fuzzy-gbml show model.json --format sql --table applicants --copy id"""
)
@click.argument("model_file", metavar="MODEL")
@shared.member_options
@shared.costs_option
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "latex", "html", "python", "sql"]),
    default="text",
    help="Other than text, the rules alone.",
)
@click.option("--table", metavar="NAME", help="The table that the SQL reads.  [default: data]")
@shared.columns_option("--copy", "Its columns, such as an id, that the SQL puts in front.")
@click.option("--save", metavar="MODEL", help="Write the model with this member chosen.")
@output.plot_option
@shared.json_option
@shared.quiet_option
def show(
    model_file: str, form: str, save: str | None, plot: str | None, as_json: bool, **options: Any
) -> None:
    """Print a saved model's rules, held-out figures and front."""
    if as_json and form != "text":
        raise click.UsageError("Give --json or --format, not both.")
    if form != "sql" and (options["table"] or options["copy"]):
        raise click.UsageError("--table and --copy need --format sql.")
    shared.check_outputs([save, plot], [])
    shared.check_outputs([plot], [model_file])
    model = shared.load_member(model_file, options)
    if save:
        output.write_model(model, save)
    if plot:
        output.write_front_plot(model, plot)
    if as_json:
        shared.print_json(output.model_record(model))
    elif form == "text":
        click.echo(output.model_text(model, shows_front=True))
    else:
        copied = [name for names in options["copy"] for name in names.split(",")]
        arguments = [(options["table"] or "data").split("."), copied] * (form == "sql")
        click.echo(getattr(model.chosen, f"to_{form}")(*arguments).rstrip("\n").encode())
