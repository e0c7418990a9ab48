"""A sheet of an xlsx, xls or ods workbook as a grid."""

import csv
import io
import math
import re
import zipfile
import zlib
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from fuzzy_gbml.readers.grid import Grid
from fuzzy_gbml.readers.numbers import find_decimal
from fuzzy_gbml.readers.options import Format, position_of
from fuzzy_gbml.readers.percents import percent_columns
from fuzzy_gbml.utils.limits import check_limit, check_memory
from fuzzy_gbml.utils.wording import listed, option

# The address of a cell that has content: a cell with only a format closes itself.
_ADDRESS = re.compile(rb""" r=["']([A-Z]+)(\d+)["'][^<>/]*>""")
_MEMORY_PER_CELL = 150


def is_workbook(data: bytes) -> bool:
    """Return whether a file is built as a workbook is, whatever its name."""
    if data.startswith(b"PK\x03\x04"):
        return b"xl/workbook." in data or _is_ods(data)
    return data.startswith(b"\xd0\xcf\x11\xe0")


def read_workbook(data: bytes, form: Format, notes: list[str]) -> tuple[Grid, str]:
    """Return a sheet as comma-separated text, and the decimal mark used in it."""
    try:
        if data.startswith(b"PK"):
            _check_size(data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        name, rows = _rows(workbook, not _is_ods(data), form.sheet, notes)
        percents = percent_columns(data, name) if form.shows_percents and rows else set()
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError(f"This is not a workbook that can be read ({error}).") from None
    # Numbers stored as text show the mark. The real ones are written to match.
    texts = {cell.strip() for row in rows for cell in row if isinstance(cell, str)}
    decimal = form.decimal or find_decimal(texts) or form.trained_decimal or "."
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [_as_text(cell, decimal, i in percents) for i, cell in enumerate(row)] for row in rows
    )
    return Grid(text.getvalue().encode(), ",", is_sheet=True), decimal


def _is_ods(data: bytes) -> bool:
    return data.startswith(b"PK") and b"opendocument.spreadsheet" in data[:200]


def _check_size(data: bytes) -> None:
    """Refuse a small file that unpacks to a huge one, or whose cells lie very far apart."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(part.file_size for part in archive.infolist())
        check_limit("bytes in an unpacked workbook", size)
        for part in archive.infolist():
            if "sheet" in part.filename and part.filename.endswith(".xml"):
                with archive.open(part) as sheet:
                    n_cells = _area(sheet.read(part.file_size))
                check_limit("cells in a sheet", n_cells)
                check_memory(_MEMORY_PER_CELL * n_cells, "Reading the workbook")


def _area(sheet: bytes) -> int:
    columns, rows = {b""}, {b"0"}
    for column, row in map(re.Match.groups, _ADDRESS.finditer(sheet)):
        columns.add(column)
        rows.add(row)
    last = max(columns, key=lambda letters: (len(letters), letters))
    width = sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(last[::-1]))
    return width * max(map(int, rows))


def _rows(
    workbook: CalamineWorkbook, can_merge: bool, wanted: str | int | None, notes: list[str]
) -> tuple[str, list[list]]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is None:
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    else:
        names = [names[position_of(wanted, names, "sheet")]]
    for name in names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=can_merge)
        if min(sheet.height, sheet.width) > 1 or name == names[-1]:  # not a page of remarks
            if len(names) > 1:
                notes.append(
                    f"Read sheet {name!r} of {listed(names)}. {option('sheet')} picks another."
                )
            return name, _filled_down(sheet)
    return "", []


def _filled_down(sheet: CalamineSheet) -> list[list]:
    """Return the rows. A cell that is merged over several gives its value to each."""
    check_limit("cells in a sheet", math.prod(last + 1 for last in sheet.end or ()))
    rows = sheet.to_python(skip_empty_area=False)
    with suppress(MergedCellsNotSupported):  # in ods
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
            if left == right < len(rows[0] if rows else ()):
                for row in rows[top + 1 : bottom + 1]:
                    row[left] = rows[top][left]
    return rows


def _as_text(cell: object, decimal: str, is_percent: bool) -> str:
    if is_percent and isinstance(cell, int | float):
        return f"{Decimal(repr(float(cell))).scaleb(2):f}%".replace(".", decimal)
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return str(cell).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
