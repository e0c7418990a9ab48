"""How numbers are written."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

_CLEAR_LEAD = 500  # cells, for one decimal mark over the other
OTHER_MARK = {".": ",", ",": "."}


def _number_pattern(decimal: str) -> re.Pattern[str]:
    point, group = re.escape(decimal), f"[{OTHER_MARK[decimal]} '’]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)"
    digits = rf"(?:{whole}(?:{point}\d*)?|{point}\d+)(?:e[-+]?\d+)?"
    return re.compile(rf"[-+]?(?:{digits}|inf|infinity)", re.ASCII | re.IGNORECASE)


_NUMBER = {mark: _number_pattern(mark) for mark in OTHER_MARK}
_PLAIN_NUMBER = {
    mark: re.compile(rf"[-+]?(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)
    for mark in OTHER_MARK
}
_SWAPPED = str.maketrans(".,", ",.")
_AS_PYTHON = {mark: str.maketrans(mark, ".", f"{other} '’") for mark, other in OTHER_MARK.items()}
_LEDGER_NEGATIVE = re.compile(r"\((\D?[\d.,][^()]*)\)|([\d.,' ]*\d)-")  # (84.20) and 84.20-
_WITH_UNIT = re.compile(
    r"(?P<sign>[-+]?)(?P<currency>[$€£¥₹]?) ?(?P<digits>[-+]?[.,]?\d(?:[\d.,'’ ]*\d)?)"
    r" ?(?P<unit>(?:[^\W\d_]|[%°$€£¥₹/]){0,8}[23]?)"
)
_CLOCK = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?", re.ASCII)
# No padding and no trailing zero but that of 2.0, which would be lost in a number.
_SHORTEST = re.compile(r"-?(?:0|[1-9]\d*)(\.(?:0|\d*[1-9]))?", re.ASCII)


def as_written(cell: str, decimal: str) -> int | float | None:
    """Return the number that a label or category is, unless it says more, as 01 and 1.10 do."""
    if not (
        match := _SHORTEST.fullmatch(text := cell.translate(_SWAPPED) if decimal == "," else cell)
    ):
        return None
    number = float(text) if match[1] else int(text)
    return number if text != "-0" and abs(number) < 2**63 else None


def split_unit(cell: str) -> tuple[str, str]:
    """Return the number and unit in "1.5 kg", "$1.5" or "0:01:30", and other cells whole."""
    cell = _plain(cell)
    if clock := _CLOCK.fullmatch(cell):
        *parts, fraction = clock.groups("")
        total = sum(int(part) * 60**i for i, part in enumerate(filter(None, parts[::-1])))
        return f"{total}{fraction}", "seconds" if parts[2] else "minutes of h:mm or seconds of m:ss"
    if not (match := _WITH_UNIT.fullmatch(cell)) or not (match["currency"] or match["unit"]):
        return cell, ""
    return match["sign"] + match["digits"], match["currency"] + match["unit"]


def is_plain_number(cell: str, decimal: str) -> bool:
    """Return whether a cell is a number with no grouping or unit, such as pandas reads."""
    return _PLAIN_NUMBER[decimal].fullmatch(cell) is not None


def is_number(cell: str) -> bool:
    """Return whether a cell is a number under either decimal mark, with or without a unit."""
    if is_plain_number(cell, "."):
        return True
    digits = split_unit(cell)[0]
    return any(pattern.fullmatch(digits) for pattern in _NUMBER.values())


def parse_numbers(cells: Sequence[str], decimal: str) -> np.ndarray:
    """Return each cell's value, and NaN where it is not a number."""
    matches, as_python = _NUMBER[decimal].fullmatch, _AS_PYTHON[decimal]
    plain = map(_plain, cells)
    return np.array([float(c.translate(as_python)) if matches(c) else np.nan for c in plain])


def find_decimal(cells: Iterable[str]) -> str | None:
    """Return the mark that most cells show, or None if all could have either, as 1,234 can."""
    lead = 0
    for cell in cells:
        if "." in cell or "," in cell:
            digits = split_unit(cell)[0]
            lead += bool(_NUMBER["."].fullmatch(digits)) - bool(_NUMBER[","].fullmatch(digits))
            if abs(lead) == _CLEAR_LEAD:
                break
    return "." if lead > 0 else "," if lead < 0 else None


def _plain(cell: str) -> str:
    """Return a cell without full-width digits or no-break spaces, and with a plain minus sign."""
    cell = cell.strip()
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    negative = cell.endswith((")", "-")) and _LEDGER_NEGATIVE.fullmatch(cell)
    return f"-{negative[1] or negative[2]}" if negative else cell
