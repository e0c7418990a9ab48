"""A sheet of an Excel workbook as a grid."""

import csv
import io
import re
import zipfile
import zlib

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from fuzzy_gbml.limits import check_limit, check_memory
from fuzzy_gbml.readers.grid import Grid
from fuzzy_gbml.readers.numbers import find_decimal
from fuzzy_gbml.readers.options import Format, listed, position_of

# The address of a cell that has content: a cell with only a format closes itself.
_ADDRESS = re.compile(rb""" r=["']([A-Z]+)(\d+)["'][^<>/]*>""")
_MEMORY_PER_CELL = 150


def is_workbook(data: bytes) -> bool:
    """Return whether a file starts as an xlsx workbook does, whatever its name."""
    return data.startswith(b"PK\x03\x04")


def read_workbook(data: bytes, form: Format, notes: list[str]) -> tuple[Grid, str]:
    """Return a sheet as comma-separated text, and the decimal mark used in it."""
    try:
        _check_size(data)
        rows = _rows(CalamineWorkbook.from_filelike(io.BytesIO(data)), form.sheet, notes)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError(f"This is not an xlsx workbook that can be read ({error}).") from None
    # Numbers stored as text show the mark. The real ones are written to match.
    texts = {cell.strip() for row in rows for cell in row if isinstance(cell, str)}
    decimal = form.decimal or find_decimal(texts) or "."
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [_as_text(cell, decimal) for cell in row] for row in rows
    )
    return Grid(text.getvalue().encode(), ",", is_sheet=True), decimal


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


def _rows(workbook: CalamineWorkbook, wanted: str | int | None, notes: list[str]) -> list[list]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is None:
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    else:
        names = [names[position_of(wanted, names, "sheet")]]
    for name in names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        if min(sheet.height, sheet.width) > 1 or name == names[-1]:  # not a page of remarks
            if len(names) > 1:
                notes.append(f"Read sheet {name!r} of {listed(names)}. --sheet picks another.")
            return _filled_down(sheet)
    return []


def _filled_down(sheet: CalamineSheet) -> list[list]:
    """Return the rows. A cell that is merged over several gives its value to each."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        if left == right < len(rows[0] if rows else ()):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _as_text(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return str(cell).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
