"""What a user can say about a file, and how they name its columns."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

Column = str | int
Selection = Column | Iterable[Column] | None
_NAMED_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_MOST_LISTED = 8


@dataclass
class Format:
    """How a file was saved. What is left at None is found from the file."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    header: bool | None = None

    def __post_init__(self) -> None:
        if self.separator is not None:
            self.separator = mark = _NAMED_SEPARATORS.get(self.separator, self.separator)
            if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n':
                raise ValueError(f"--separator must be one sign, 'tab' or 'space', not {mark!r}.")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.header is not None and not isinstance(self.header, bool):
            raise ValueError(f"header must be True, False or None, not {self.header!r}.")


def folded(text: str) -> str:
    """Return the form in which two spellings of one word are equal."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def folded_value(text: str) -> str:
    """Like `folded`, for a label or category, which may be typed with a full stop after it."""
    return folded(text).removesuffix(".") or text


def position_of(wanted: Column, names: Sequence[str], what: str = "column") -> int:
    """Find a name as spelt, or in another case, or a typed number from 1, or a Python index."""
    if not isinstance(wanted, str):
        found = [wanted % len(names)] if -len(names) <= wanted < len(names) else []
    elif wanted in names:
        found = [names.index(wanted)]
    else:
        found = [i for i, name in enumerate(names) if folded(name) == folded(wanted)]
        if not found and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            found = [int(wanted) - 1]
    if len(found) == 1:
        return found[0]
    close = get_close_matches(str(wanted), names, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"It has {listed(names)}."
    raise ValueError(f"There is no {what} {wanted!r}. {hint}")


def positions_of(wanted: Selection, names: Sequence[str]) -> set[int]:
    """Find several columns. Text that is no column's name may list them, with commas between."""
    positions = set()
    for item in [wanted] if isinstance(wanted, Column) else [] if wanted is None else wanted:
        is_list = isinstance(item, str) and folded(item) not in map(folded, names)
        parts = str(item).split(",") if is_list else [item]
        positions |= {position_of(part, names) for part in parts}
    return positions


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
