"""How numbers and missing values are written."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

# Missing in any column. `None` is not among them, since it is often a real category.
MISSING = frozenset(
    {"", "?", "NA", "N/A", "n/a", "N/a", "n.a.", "N.A.", "#N/A", "#NA", "<NA>"}
    | {"NaN", "nan", "NAN", "-nan", "-NaN", "NULL", "null", "Null", "<null>", r"\N"}
    | {"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#NV"}
    | {"#N/A N/A", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
)
# Missing only among numbers, in any case: among words, "-" may be the opposite of "+".
_MISSING_NUMBER = frozenset(
    {mark.lower() for mark in MISSING}
    | {"none", "nil", "missing", "-", "--", "---", "–", "—", ".", "..", "...", "??", "k.a."}
)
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
_AS_PYTHON = {mark: str.maketrans(mark, ".", f"{other} '’") for mark, other in OTHER_MARK.items()}
_LEDGER_NEGATIVE = re.compile(r"\((\D?[\d.,][^()]*)\)|([\d.,' ]*\d)-")  # (84.20) and 84.20-
_WITH_UNIT = re.compile(
    r"(?P<sign>[-+]?)(?P<currency>[$€£¥₹]?) ?(?P<digits>[-+]?[.,]?\d(?:[\d.,'’ ]*\d)?)"
    r" ?(?P<unit>(?:[^\W\d_]|[%°$€£¥₹/]){0,8}[23]?)"
)


def is_missing_number(cell: str) -> bool:
    """Return whether a cell among numbers says that there is no value."""
    return cell.lower() in _MISSING_NUMBER


def split_unit(cell: str) -> tuple[str, str]:
    """Return "1.5" and "kg" for "1.5 kg" or "$1.5", and other cells whole, with no unit."""
    cell = _plain(cell)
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
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    negative = cell.endswith((")", "-")) and _LEDGER_NEGATIVE.fullmatch(cell)
    return f"-{negative[1] or negative[2]}" if negative else cell
