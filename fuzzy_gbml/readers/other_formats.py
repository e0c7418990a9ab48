"""Formats that are not read, each refused by its name and with the cure."""

import re

_UNPACK = "Unpack it first; only gzip is read as it is"
_SAVE = "Save the table as CSV or xlsx"
_IN_R = "In R, save the table with write.csv"


def _by_pandas(reader: str) -> str:
    return f"Save the table as CSV, or load it with pandas.{reader}"


# How a file starts, its name, and the cure.
_BINARY = (
    (rb"BZh\d1AY", "a bzip2 file", _UNPACK),
    (rb"\xfd7zXZ", "an xz file", _UNPACK),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard file", _UNPACK),
    (rb"7z\xbc\xaf", "a 7z archive", _UNPACK),
    (rb"Rar!\x1a", "a RAR archive", _UNPACK),
    (rb".{257}ustar[\0 ]", "a tar archive", _UNPACK),
    (rb"PK\x03\x04.*word/document", "a Word document", _SAVE),
    (rb"PK\x03\x04.*Index/Document\.iwa", "an Apple Numbers document", _SAVE),
    (rb"PK\x03\x04.*\.npy", "a NumPy archive", "Load it with numpy.load"),
    (rb"PK\x03\x04", "a zip archive", _UNPACK),
    (rb"%PDF-", "a PDF document", _SAVE),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "a picture", _SAVE),
    (rb"SQLite format 3|.{8}DUCK.\0", "an SQLite or DuckDB database", _by_pandas("read_sql")),
    (rb"ARROW1\0|FEA1\0", "a Feather (Arrow) file", _by_pandas("read_feather")),
    (rb"ORC[\0-\x08\x0b-\x1f]", "an ORC file", _by_pandas("read_orc")),
    (rb"Obj\x01", "an Avro file", _SAVE),
    (rb"\x89HDF", "an HDF5 file", _by_pandas("read_hdf")),
    (rb"\$FL[23]@", "an SPSS file", _by_pandas("read_spss")),
    (rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\0", "a Stata file", _by_pandas("read_stata")),
    (rb"\0{12}\xc2\xea\x81|HEADER RECORD\*{7}", "a SAS file", _by_pandas("read_sas")),
    (rb"RD[XA]\d\n|X\n\0\0\0", "an R data file", _IN_R),
    (rb"MATLAB \d\.\d MAT", "a MATLAB file", "In MATLAB, save the table with writetable"),
    (rb"\x93NUMPY", "a NumPy array", "Load it with numpy.load"),
    (rb"\x80[\x02-\x05]", "a pickle", _by_pandas("read_pickle")),
)
_TEXT = (
    (rb'\s*\{\s*"format":\s*"fuzzy-gbml model"', "a saved model", "Give a table here"),
    (rb'\s*(?:\{\s*"|\[\s*[\[{])', "JSON", _by_pandas("read_json")),
    (rb"(?i)\s*<(?:!doctype|html|table|meta)\b", "an HTML page", _by_pandas("read_html")),
    (rb"\s*<\?xml", "XML", _by_pandas("read_xml")),
    (
        rb"(?:[-+]?[\d.]+(?:[ \t]+[1-9]\d*:[-+\d.eE]+){2,}[ \t]*\n){2}",
        "in LIBSVM format",
        "Load it with sklearn.datasets.load_svmlight_file",
    ),
)
_INSPECTED_BYTES = 20_000


def refuse_other_format(data: bytes, *, is_decoded: bool) -> None:
    """Raise ValueError if a file starts as one of these does."""
    for start, name, cure in _TEXT if is_decoded else _BINARY:
        if re.match(start, data[:_INSPECTED_BYTES], re.DOTALL):
            raise ValueError(f"This is {name}, which cannot be read. {cure}.")
