"""Every expected failure as one line on standard error."""

import os
import sys
from typing import Any, NoReturn

import click

_INTERRUPTED = 130  # the shell's code for Ctrl-C


class OneLineErrors(click.Group):
    """A group of commands that ends with a message, not a traceback, when input is bad."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            # Python flushes once more on its way out, which must find somewhere to write.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(0)
        except KeyboardInterrupt:
            _fail("Interrupted.", _INTERRUPTED)
        except click.UsageError as error:
            command = (error.ctx or ctx).command_path
            _fail(f"{error.format_message()} See '{command} --help'.", error.exit_code)
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        except MemoryError as error:
            _fail(str(error) or "Out of memory.")
        except (ValueError, ModuleNotFoundError) as error:
            _fail(str(error))
        return result


def _fail(message: str, exit_code: int = 1) -> NoReturn:
    error = click.ClickException(" ".join(message.splitlines()))
    error.exit_code = exit_code
    raise error from None
