"""Which of a sheet's columns show their numbers as percentages; calamine gives values alone."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from xml.etree.ElementTree import iterparse

_JUDGED_ROWS = 200
_LITERALS = re.compile(r'"[^"]*"|[\\_*].')  # a quoted % is only a suffix, and scales nothing
_PERCENT_STYLE = re.compile(rb'numFmtId="(?:9|10)"|%')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def percent_columns(data: bytes, sheet: str) -> set[int]:
    """Return the positions of the columns with a percentage among their first rows."""
    if not data.startswith(b"PK"):
        return _where_percent(_xls_formats(data, sheet))
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.namelist()
        if "content.xml" in parts:
            return set(_ods_percents(archive, sheet))
        # Opening the workbook once more takes a while, so its styles are asked first.
        if "xl/styles.xml" in parts and _PERCENT_STYLE.search(archive.read("xl/styles.xml")):
            return _where_percent(_xlsx_formats(data, sheet))
    return set()


def _where_percent(formats: Iterator[tuple[int, str]]) -> set[int]:
    return {column for column, form in set(formats) if "%" in _LITERALS.sub("", form)}


def _xlsx_formats(data: bytes, name: str) -> Iterator[tuple[int, str]]:
    import openpyxl

    sheet = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)[name]
    sheet.reset_dimensions()  # some programs state them wrongly
    for row in islice(sheet.iter_rows(), _JUDGED_ROWS):
        for column, cell in enumerate(row):
            if isinstance(cell.value, int | float):
                yield column, cell.number_format


def _xls_formats(data: bytes, name: str) -> Iterator[tuple[int, str]]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO()
    )
    for row in islice(book.sheet_by_name(name).get_rows(), _JUDGED_ROWS):
        for column, cell in enumerate(row):
            if cell.ctype == xlrd.XL_CELL_NUMBER:
                yield column, book.format_map[book.xf_list[cell.xf_index].format_key].format_str


def _ods_percents(archive: zipfile.ZipFile, name: str) -> Iterator[int]:
    is_wanted, n_rows, column = False, 0, 0
    for _, element in iterparse(archive.open("content.xml"), events=["start"]):
        if element.tag == f"{_TABLE}table":
            is_wanted = element.get(f"{_TABLE}name") == name
        elif element.tag == f"{_TABLE}table-row":
            n_rows, column = n_rows + is_wanted, 0
            if n_rows > _JUDGED_ROWS:
                return
        elif is_wanted and element.tag.endswith("table-cell"):
            stop = column + int(element.get(f"{_TABLE}number-columns-repeated", 1))
            if element.get(_VALUE_TYPE) == "percentage":
                yield from range(column, stop)
            column = stop
