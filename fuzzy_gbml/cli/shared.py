"""Options and output that several commands share."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pandas as pd

Command = Callable[..., Any]


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _remember_quiet(ctx: click.Context, _: click.Parameter, quiet: bool) -> None:
    ctx.meta["quiet"] = quiet


quiet_option = click.option(
    "-q",
    "--quiet",
    is_flag=True,
    expose_value=False,
    callback=_remember_quiet,
    help="No progress or notes on standard error.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
reading_options = _together(
    click.option("--target", metavar="COLUMN", help="The label column.  [default: the last]"),
)


def is_quiet() -> bool:
    """Return whether the running command was given --quiet."""
    return bool(click.get_current_context().meta.get("quiet"))


def note(message: str) -> None:
    """Tell the user something on standard error, unless they asked for quiet."""
    if not is_quiet():
        click.echo(message, err=True)


def print_json(result: Any) -> None:
    """Print a result as JSON on standard output."""
    click.echo(json.dumps(result, indent=2, allow_nan=False))


def announcing_compilation() -> AbstractContextManager[None]:
    """Say why the block is slow, if it is the first to need a kernel."""
    from fuzzy_gbml.compiling import on_first_compile

    return on_first_compile(lambda: note("Compiling for this machine. This happens only once."))


def read_for_training(path: str, **reading: Any) -> "tuple[pd.DataFrame, pd.Series]":
    """Read a file's features and labels, and say what was read and what was left out."""
    from fuzzy_gbml.readers import read_table

    return read_table(path, **reading)
