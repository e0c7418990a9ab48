"""`fuzzy-gbml show`: a saved model's rules and front."""

from typing import Any

import click

from fuzzy_gbml.cli import output, shared


@click.command(
    epilog="""\b
Examples:
  fuzzy-gbml show model.json
  fuzzy-gbml show model.json --max-rules 3 --save small.json
  fuzzy-gbml show model.json --format python > rules.py"""
)
@click.argument("model_file", metavar="MODEL")
@shared.member_options
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "latex", "html", "python"]),
    default="text",
    help="Other than text, the rules alone.",
)
@click.option("--save", metavar="MODEL", help="Write the model with this member chosen.")
@output.plot_option
@shared.json_option
@shared.quiet_option
def show(
    model_file: str, form: str, save: str | None, plot: str | None, as_json: bool, **member: Any
) -> None:
    """Print a saved model's front and rules."""
    from fuzzy_gbml.model_file.write import write_model

    if as_json and form != "text":
        raise click.UsageError("Give --json or --format, not both.")
    shared.check_outputs([save, plot], [])
    shared.check_outputs([plot], [model_file])
    model = shared.load_member(model_file, **member)
    if save:
        write_model(model, save)
        shared.note(f"Saved the model to {save}.")
    if plot:
        output.write_front_plot(model, plot)
    if as_json:
        shared.print_json(output.model_record(model))
    elif form == "text":
        click.echo(output.model_text(model))
    else:
        click.echo(getattr(model.chosen, f"to_{form}")().rstrip("\n").encode())
