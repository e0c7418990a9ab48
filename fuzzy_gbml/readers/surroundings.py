"""Lines around a table's rows that are plainly no data: units, rules, footnotes and totals."""

import math
import re
from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from fuzzy_gbml.readers.grid import Grid, Layout
from fuzzy_gbml.readers.marks import is_missing_number
from fuzzy_gbml.readers.numbers import is_number

_BASE_UNIT = (
    r"(?:da|[nµμumcdhkMG])?(?:[mglLsAVWJNKΩ]|Hz|Pa|mol|eq|Eq|Wh|cal|bar|I?U)|mmHg|°[CF]?|[%‰$€£¥#]"
    r"|(?i:h|d|y|t|sec|min|hrs?|hours?|days?|weeks?|months?|years?|yrs?|in|inch|ft|mi|lbs?|oz|ha"
    r"|ppm|ppb|bpm|rpm|psi|mph|dB|pH|deg|count|pcs|score|points|ratio|units?|USD|EUR|GBP|CHF)"
)
_UNIT = re.compile(
    rf"\[.*\]|\(\D.*\)|(?:1/)?(?:{_BASE_UNIT})[23²³]?(?:[/·* ](?:{_BASE_UNIT})[23²³]?)*"
)
_RULE = re.compile(r":?-{3,}:?|-+(?:\+-+)+|={3,}")
_ORANGE_TYPES = {"c", "continuous", "d", "discrete", "s", "string", "t", "time"}
_ORANGE_ROLES = {"", "c", "class", "m", "meta", "i", "ignore"}
_EMPTY_LINE = re.compile(rb'(?m)^[,;|\t "]*\n')
_FOOTER_BYTES, _MOST_FOOTNOTES = 5_000, 10
_TOTALS = re.compile(r"(?:grand )?(?:total[es]?|sum(?:me)?|gesamt)[: ]*", re.IGNORECASE)


def units_in(cells: list[str], numeric: Collection[int]) -> dict[int, str]:
    """Return the numeric columns' units, if the row holds units and nothing else."""
    given = {i: cell for i, cell in enumerate(cells) if not is_missing_number(cell)}
    # Among words, "m" may be male and "s" small.
    is_value = (i not in numeric and cell[0] not in "[(" for i, cell in given.items())
    if any(is_value) or not all(map(_UNIT.fullmatch, given.values())):
        return {}
    return {i: cell.strip("[]() ") for i, cell in given.items() if i in numeric}


def is_rule(cells: list[str]) -> bool:
    """Return whether a row only underlines the header."""
    return all(_RULE.fullmatch(cell) for cell in cells if cell)


def apply_orange_header(types: list[str], roles: list[str], layout: Layout) -> bool:
    """If these are the rows of types and roles in Orange's .tab format, follow them and say so."""
    has_types = all(kind in _ORANGE_TYPES or " " in kind for kind in types)
    if not (has_types and "class" in roles and set(roles) <= _ORANGE_ROLES):
        return False
    layout.categories = {i: [] for i, kind in enumerate(types) if kind not in ("c", "continuous")}
    layout.target = roles.index("class")
    layout.unused = {i for i, role in enumerate(roles) if role} - {layout.target}
    return True


def without_footnotes(grid: Grid, layout: Layout, numeric: Collection[int]) -> tuple[Grid, int]:
    """Cut off the remarks that an empty line sets apart below the table, and count them."""
    start = max(grid.offset_of(layout.first_line), len(grid.data) - _FOOTER_BYTES)
    for gap in _EMPTY_LINE.finditer(grid.data, start) if len(layout.names) > 1 else ():
        below = replace(grid, data=grid.data[gap.end() :])
        if below.data.count(grid.quote.encode()) % 2 == 0:  # else the gap is inside a cell
            rows = [cells for _, cells in below.records() if any(cells)]
            if 0 < len(rows) <= _MOST_FOOTNOTES and all(_is_remark(row, numeric) for row in rows):
                return replace(grid, data=grid.data[: gap.start()]), len(rows)
    return grid, 0


def _is_remark(cells: list[str], numeric: Collection[int]) -> bool:
    in_numeric = [cell for i, cell in enumerate(cells) if i in numeric]
    if any(map(is_number, in_numeric)):
        return False
    is_sentence = not any(cells[1:]) and (len(cells) == 1 or len(cells[0].split()) > 2)
    return is_sentence or not all(map(is_missing_number, in_numeric))


def is_totals(columns: list[pd.Series], row: int) -> bool:
    """Return whether a row is titled as totals, and holds the sum of the numbers above it."""
    if row < 2 or not any(_TOTALS.fullmatch(str(column.iloc[row])) for column in columns[:3]):
        return False
    sums = ((c.iloc[:row].sum(), c.iloc[row]) for c in columns if c.dtype.kind in "iuf")
    return any(total and math.isclose(total, cell, rel_tol=1e-3) for total, cell in sums)
