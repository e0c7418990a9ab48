"""The parts of messages. This module imports nothing heavy."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar

_MOST_LISTED = 8


class DataWarning(UserWarning):
    """Something in the data was skipped, merged, left out or not recognised."""


def _as_keyword(name: str, value: object) -> str:
    return f"{name}=" if value is None else f"{name}={value!r}"


# The command line sets this, so that one message serves both kinds of user.
OPTION_SPELLING: ContextVar[Callable[[str, object], str]] = ContextVar(
    "option spelling", default=_as_keyword
)


def option(name: str, value: object = None) -> str:
    """Return an option, perhaps with a value, as the user of this interface would type it."""
    return OPTION_SPELLING.get()(name, value)


def named(name: str) -> str:
    """Return an option as the subject of a sentence."""
    return option(name).removesuffix("=")


def listed(values: Iterable[object]) -> str:
    """Return the first few values, quoted, for a message."""
    return shortened([repr(value) for value in values])


def shortened(items: Sequence[str]) -> str:
    """Return the first few items, and how many more there are."""
    rest = len(items) - _MOST_LISTED
    return ", ".join(items[:_MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"
