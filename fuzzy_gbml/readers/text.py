"""A file's bytes, and those bytes as UTF-8."""

import codecs
import re
from functools import partial
from pathlib import Path

import chardet

from fuzzy_gbml.limits import check_limit, check_memory

# Others take an option. Among them, the few accents in a table of numbers fit several, and
# ordinary French would be read as Czech, or a degree sign as Russian.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp932", "gb18030"),
)
_detect = partial(chardet.detect, include_encodings=_ENCODINGS, max_bytes=5_000_000)
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_MEMORY_PER_BYTE = 6
_BLOCK = 1 << 20


def read_bytes(path: Path) -> bytes:
    """Return the content of a file or pipe, unless it is too large."""
    size = path.stat().st_size
    check_limit("bytes in a file", size)
    check_memory(_MEMORY_PER_BYTE * size, f"Reading {path}")
    with path.open("rb") as file:
        blocks = [file.read(size)]
        while block := file.read(_BLOCK):  # a pipe has no size
            blocks.append(block)
            check_limit("bytes in a file", size := size + len(block))
    return b"".join(blocks)


def as_utf8(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    """Return text as UTF-8, with plain line ends and no byte-order mark."""
    used = encoding or _detect(data)["encoding"]
    if used is None:
        raise ValueError("This is not text. Save the table as CSV or xlsx, or give --encoding.")
    try:
        data = _recoded(data, used)
    except LookupError:
        raise ValueError(f"--encoding {used!r} is not a known encoding.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not {used} text. Give the right --encoding.") from None
    if not (encoding or used.lower().startswith(("utf", "ascii"))):
        notes.append(f"Read the text as {used}. If letters look wrong, give --encoding.")
    if b"\r" in data:  # deleting is several times quicker than replacing
        data = _LONE_RETURN.sub(b"\n", data).replace(b"\r", b"")
    # Fixed-width exports pad their cells with zero bytes.
    return data.replace(b"\0", b"").removeprefix(codecs.BOM_UTF8)


def _recoded(data: bytes, encoding: str) -> bytes:
    if encoding == "ascii":  # so far: the rest may be UTF-8
        return data if data.isascii() else _recoded(data, "utf-8")
    text = data.decode(encoding)
    return data if encoding == "utf-8" else text.encode()
