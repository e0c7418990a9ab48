"""Options and output that several commands share."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fuzzy_gbml.cli.errors import discard, is_closed_pipe
from fuzzy_gbml.escaping import for_terminal

if TYPE_CHECKING:
    import pandas as pd

    from fuzzy_gbml.classifier import FuzzyGBMLClassifier

Command = Callable[..., Any]


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def columns_option(flag: str, description: str) -> Callable[[Command], Command]:
    """Return an option that takes columns: repeated, or with commas between."""
    return click.option(flag, multiple=True, metavar="A,B", help=description)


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
format_options = _together(
    click.option("--separator", metavar="SIGN", help="Between cells: a sign, 'tab' or 'space'."),
    click.option("--decimal", metavar="MARK", help="The decimal mark: . or ,"),
    click.option("--encoding", metavar="NAME", help="Such as utf-8 or cp1252."),
    click.option("--sheet", metavar="NAME", help="The workbook's sheet.  [default: the first]"),
    click.option("--header/--no-header", default=None, help="Whether a row names the columns."),
)
reading_options = _together(
    click.option("--target", metavar="COLUMN", help="The label column.  [default: the last]"),
    columns_option("--ignore", "Columns to leave out."),
    columns_option("--categorical", "Columns to read as categories, whatever they hold."),
    columns_option("--keep", "Columns to use although they look like ids, dates or free text."),
    format_options,
)
member_options = _together(
    click.option("--member", type=click.IntRange(0), metavar="N", help="Use this front member."),
    click.option("--max-rules", type=int, metavar="N", help="Use the best with at most N rules."),
    click.option("--max-conditions", type=int, metavar="N", help="Or with at most N conditions."),
)


def is_quiet() -> bool:
    """Return whether the running command was given --quiet."""
    return bool(click.get_current_context().meta.get("quiet"))


def note(message: str) -> None:
    """Tell the user something on standard error, unless they asked for quiet."""
    if not is_quiet():
        _say(message)


def _say(message: str) -> None:
    try:
        click.echo(for_terminal(message), err=True)
    except OSError as error:
        if not is_closed_pipe(error):
            raise
        discard(sys.stderr)  # nobody is listening, but the work may still be wanted


def print_json(result: Any) -> None:
    """Print a result as JSON on standard output."""
    click.echo(json.dumps(result, indent=2, allow_nan=False))


def announcing_compilation() -> AbstractContextManager[None]:
    """Say why the block is slow, if it is the first to need a kernel."""
    from fuzzy_gbml.compiling import on_first_compile

    # Asked now: any thread may be the first to compile, and only this one knows the options.
    if is_quiet():
        return nullcontext()
    return on_first_compile(lambda: _say("Compiling for this machine. This happens only once."))


@contextmanager
def naming_options() -> Iterator[None]:
    """Where a message starts with the name of a Python parameter, give its option instead."""
    try:
        yield
    except ValueError as error:
        name, _, rest = str(error).partition(" ")
        flags = {p.name: p.opts[-1] for p in click.get_current_context().command.params}
        raise ValueError(f"{flags.get(name, name)} {rest}") from None


def read_for_training(path: str, **reading: Any) -> "tuple[pd.DataFrame, pd.Series]":
    """Read a file's features and labels, and say what was read and what was left out."""
    from fuzzy_gbml.readers import read_training_table
    from fuzzy_gbml.readers.summary import check_classes, summary

    X, y, notes = read_training_table(path, **reading)
    check_classes(path, X, y)
    for line in [*summary(path, X, y, is_named=reading.get("target") is not None), *notes]:
        note(line)
    return X, y


def load_member(
    path: str, member: int | None, max_rules: int | None, max_conditions: int | None
) -> "FuzzyGBMLClassifier":
    """Load a model, with the member of its front that `member_options` ask for."""
    from fuzzy_gbml.loading import load_model

    model = load_model(path)
    if member is max_rules is max_conditions is None:
        return model
    return model.select(index=member, max_rules=max_rules, max_conditions=max_conditions)


def check_outputs(outputs: list[str | None], inputs: list[str]) -> None:
    """Refuse, before any work, a path that cannot be written or that holds something needed."""
    from fuzzy_gbml.files import check_writable

    taken = [Path(path).resolve() for path in inputs]
    for output in (output for output in outputs if output is not None):
        check_writable(output)
        path = Path(output).resolve()
        if path in taken or (path.exists() and any(map(path.samefile, filter(Path.exists, taken)))):
            raise ValueError(f"Cannot write {output}: this command uses it for something else.")
        taken.append(path)
