"""What a user can say about a file, and how they name its columns."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from fuzzy_gbml.utils.wording import listed, option

Column = str | int
Selection = Column | Iterable[Column] | None
_NAMED_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass
class Format:
    """How a file was saved. What is left at None is found from the file."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    header: bool | None = None
    missing: Any = None  # a mark or several; a tuple once it is checked
    tidy: Any = None
    trained_decimal: str | None = None  # applies where the file does not show its own
    shows_percents: bool = True  # a workbook's 0.9 that shows as 90% is read as that text

    def __post_init__(self) -> None:
        if self.separator is not None:
            self.separator = mark = _NAMED_SEPARATORS.get(self.separator, self.separator)
            if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n':
                raise ValueError(
                    f"{option('separator')} takes one sign, 'tab' or 'space', not {mark!r}."
                )
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"{option('decimal')} takes '.' or ',', not {self.decimal!r}.")
        if self.header is not None and not isinstance(self.header, bool):
            raise ValueError(f"header must be True, False or None, not {self.header!r}.")
        self.tidy = self.tidy is None or bool(self.tidy)
        if self.missing is not None:
            is_one = isinstance(self.missing, str) or not isinstance(self.missing, Iterable)
            marks = [self.missing] if is_one else self.missing
            self.missing = tuple(str(mark).strip() for mark in marks)


def folded(text: str) -> str:
    """Return the form in which two spellings of one word are equal."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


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
