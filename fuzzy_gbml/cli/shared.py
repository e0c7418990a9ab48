"""Options and output that several commands share."""

import csv
import json
import shlex
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fuzzy_gbml.cli.errors import discard, is_closed_pipe
from fuzzy_gbml.escaping import for_terminal
from fuzzy_gbml.utils.wording import OPTION_SPELLING, DataWarning

if TYPE_CHECKING:
    from fuzzy_gbml.model_file.schema import ModelParts
    from fuzzy_gbml.readers import NewRows, TrainingTable
    from fuzzy_gbml.rules.rule_base import RuleBase

Command = Callable[..., Any]
TARGET_ADVICE = " --target picks another column."


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Return one decorator for several options."""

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


def _marks(_: click.Context, __: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else next(csv.reader([text]))


def numbers_by_name(example: str, word: str | None = None) -> Callable[..., Any]:
    """Return the callback of an option that takes NAME=NUMBER,... or else one word."""

    def parse(_: click.Context, __: click.Parameter, text: str | None) -> Any:
        if text is None or text == word:
            return text
        pairs = (item.rpartition("=") for item in next(csv.reader([text]), [""]))
        try:
            return {name.strip(): float(number) for name, _, number in pairs}
        except ValueError:
            other = f"{word!r}, or " if word else ""
            raise click.BadParameter(f"give {other}numbers such as {example}.") from None

    return parse


def _orders(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, list[str]]:
    pairs = [text.partition("=") for text in texts]
    if not all(levels for *_, levels in pairs):
        raise click.BadParameter("give a column and its levels, such as size=small,medium,large.")
    return {name: next(csv.reader([levels], skipinitialspace=True)) for name, _, levels in pairs}


quiet_option = click.option(
    "-q",
    "--quiet",
    is_flag=True,
    expose_value=False,
    callback=_remember_quiet,
    help="No progress or notes on standard error.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
format_options = together(
    click.option("--separator", metavar="SIGN", help="Between cells: a sign, 'tab' or 'space'."),
    click.option("--decimal", metavar="MARK", help="The decimal mark: . or ,"),
    click.option("--encoding", metavar="NAME", help="Such as utf-8 or cp1252."),
    click.option("--sheet", metavar="NAME", help="The workbook's sheet.  [default: the first]"),
    click.option(
        "--missing",
        metavar="A,B",
        callback=_marks,
        help="The marks for a missing value.  [default: NA, ? and others]",
    ),
    click.option(
        "--tidy/--no-tidy",
        default=None,
        help="Merge spellings and guess marks, or keep text as written.",
    ),
    click.option("--header/--no-header", default=None, help="Whether a row names the columns."),
)
labels_option = click.option(
    "--target", metavar="COLUMN", help="The label column.  [default: as in training]"
)
costs_option = click.option(
    "--costs",
    metavar="COSTS",
    callback=numbers_by_name("bad=5", "balanced"),
    help="Of missing each class: 'balanced', or such as bad=5.",
)
reading_options = together(
    click.option("--target", metavar="COLUMN", help="The label column.  [default: the last]"),
    columns_option("--ignore", "Columns to leave out."),
    columns_option("--categorical", "Columns to read as categories, whatever they hold."),
    click.option(
        "--order",
        multiple=True,
        metavar="COLUMN=A,B",
        callback=_orders,
        help="A column's categories, from the lowest to the highest.",
    ),
    columns_option("--keep", "Columns to use although they look like ids, dates or free text."),
    format_options,
)
splitting_options = together(
    click.option(
        "--groups",
        metavar="COLUMN",
        help="Keep a subject's rows on one side.  [default: an id that repeats]",
    ),
    click.option("--time", metavar="COLUMN", help="Test on later rows only."),
    click.option(
        "--plain-folds", is_flag=True, help="Split with no regard to subjects and copies."
    ),
)
member_options = together(
    click.option("--member", type=click.IntRange(0), metavar="N", help="Use this front member."),
    click.option("--max-rules", type=int, metavar="N", help="Use the best with at most N rules."),
    click.option("--max-conditions", type=int, metavar="N", help="Or with at most N conditions."),
)


def is_quiet() -> bool:
    """Return whether the running command was given --quiet."""
    context = click.get_current_context(silent=True)  # other threads have none
    return bool(context and context.meta.get("quiet"))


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
    from fuzzy_gbml.utils.jit import on_first_compile

    # Asked now: any thread may be the first to compile, and only this one knows the options.
    if is_quiet():
        return nullcontext()
    return on_first_compile(lambda: _say("Compiling for this machine. This happens only once."))


@contextmanager
def speaking_as_a_command() -> Iterator[None]:
    """Have messages name flags in place of keywords, and show warnings as notes."""
    token = OPTION_SPELLING.set(partial(_as_flag, click.get_current_context()))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", DataWarning)
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            yield
    finally:
        OPTION_SPELLING.reset(token)


def _as_flag(root: click.Context, name: str, value: object) -> str:
    group: Any = root.command
    flags = {p.name: p.opts[-1] for p in group.commands[root.invoked_subcommand].params}
    flag = flags.get(name, f"--{name.replace('_', '-')}")
    if value is False:
        return f"--no-{flag[2:]}"
    return flag if value is None or value is True else f"{flag} {shlex.quote(str(value))}"


def read_noted(path: str, **reading: Any) -> tuple[TrainingTable, list[str]]:
    """Read a file's features and labels, with lines on what was read and what was left out."""
    from fuzzy_gbml.cli.target import check_classes
    from fuzzy_gbml.data.summary import summary_of
    from fuzzy_gbml.readers import read_training_table

    table = read_training_table(path, **reading)
    check_classes(path, table.X, table.y)
    advice = TARGET_ADVICE * (reading.get("target") is None)
    return table, [*summary_of(table.X, table.y, path, advice), *table.notes]


def read_for_training(path: str, **reading: Any) -> TrainingTable:
    """Read as `read_noted` does, for a command that takes no row weights, and say the lines."""
    table, lines = read_noted(path, **reading)
    for line in lines + ["Left out the row weights."] * (table.weights is not None):
        note(line)
    return table


def load_member(path: str, options: dict[str, Any]) -> ModelParts:
    """Read a model, with the member and the costs that are taken out of a command's `options`."""
    from fuzzy_gbml.model_file.read import read_model
    from fuzzy_gbml.rules.front import select

    parts, member, costs = read_model(path), options.pop("member"), options.pop("costs")
    limits = {name: options.pop(name) for name in ("max_rules", "max_conditions")}
    is_default = member is None and all(limit is None for limit in limits.values())
    position = parts.front.index(
        parts.chosen if is_default else select(parts.front, member, limits)
    )
    front = parts.front if costs is None else [each.with_costs(costs) for each in parts.front]
    return parts._replace(front=front, chosen=front[position])


def read_labelled(path: str, rules: RuleBase, target: str | None, **form: Any) -> NewRows:
    """Read the columns that the rules use, and the labels. Leave out rows that have none."""
    from fuzzy_gbml.readers import read_new_rows

    options: dict[str, Any] = {"classes": rules.classes, "target": target, "needs_labels": True}
    rows = read_new_rows(path, rules.columns, rules.used_columns, **options, **form)
    for line in rows.notes:
        note(line)
    return rows


def check_outputs(outputs: list[str | None], inputs: list[str]) -> None:
    """Refuse, before any work, a path that cannot be written or that holds something needed."""
    from fuzzy_gbml.utils.files import check_writable

    taken = [Path(path).resolve() for path in inputs]
    for output in (output for output in outputs if output is not None):
        check_writable(output)
        path = Path(output).resolve()
        if path in taken or (path.exists() and any(map(path.samefile, filter(Path.exists, taken)))):
            raise ValueError(f"Cannot write {output}: this command uses it for something else.")
        taken.append(path)
