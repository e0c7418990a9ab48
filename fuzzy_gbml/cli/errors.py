"""Every expected failure as one line on standard error."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, TextIO

import click

from fuzzy_gbml.escaping import for_terminal

_INTERRUPTED = 130  # the shell's code for Ctrl-C


class OneLineErrors(click.Group):
    """A group of commands that ends with a message, not a traceback, when input is bad."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use, not of the alphabet

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _one_line_errors(ctx):
            return super().parse_args(ctx, args or ["--help"])

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # for names that the locale lacks
        with _one_line_errors(ctx):
            return super().invoke(ctx)


def is_closed_pipe(error: OSError) -> bool:
    """Tell whether a write failed because its reader has gone. Windows calls that EINVAL."""
    is_windows_kind = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or is_windows_kind


def discard(stream: TextIO) -> None:
    """Send what is still written to a closed pipe nowhere, Python's last flush included."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def _one_line_errors(ctx: click.Context) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        _fail("Interrupted.", _INTERRUPTED)
    except click.UsageError as error:
        command = (error.ctx or ctx).command_path
        _fail(f"{error.format_message()} See '{command} --help'.", error.exit_code)
    except OSError as error:
        if is_closed_pipe(error):
            discard(sys.stdout)
            ctx.exit(0)
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError as error:
        _fail(str(error) or "Out of memory.")
    except (ValueError, ModuleNotFoundError) as error:
        _fail(str(error))


def _fail(message: str, exit_code: int = 1) -> NoReturn:
    error = click.ClickException(for_terminal(" ".join(message.splitlines())))
    error.exit_code = exit_code  # type: ignore[misc]
    raise error from None
