"""A file's bytes, and those bytes as UTF-8."""

import codecs
import gzip
import io
import re
import zlib
from functools import partial
from pathlib import Path

import chardet

from fuzzy_gbml.utils.limits import check_limit, check_memory
from fuzzy_gbml.utils.wording import option

# Others take an option. Among them, the few accents in a table of numbers fit several, and
# ordinary French would be read as Czech, or a degree sign as Thai.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp1254", "cp932", "gb18030"),
)
_detect = partial(chardet.detect, include_encodings=_ENCODINGS)
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_MEMORY_PER_BYTE = 8
_BLOCK = 1 << 24


def read_bytes(path: Path) -> bytes:
    """Return the content of a file or pipe, unpacked if it is gzipped, unless it is too large."""
    _check_size(size := path.stat().st_size)
    with path.open("rb") as file:
        data = _read_all(file, size)
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        return _read_all(gzip.GzipFile(fileobj=io.BytesIO(data)), _BLOCK)
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"This gzip file is damaged ({error}).") from None


def _read_all(file: io.BufferedIOBase, expected: int) -> bytes:
    blocks = [file.read(expected)]
    while block := file.read(_BLOCK):  # neither a pipe nor packed data tells its size
        blocks.append(block)
        _check_size(sum(map(len, blocks)))
    return b"".join(blocks)


def _check_size(n_bytes: int) -> None:
    check_limit("bytes in a file", n_bytes)
    check_memory(_MEMORY_PER_BYTE * n_bytes, "Reading the file")


def as_utf8(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    """Return text as UTF-8, with plain line ends and no byte-order mark."""
    used, keyword = (
        encoding or _detect(data, max_bytes=len(data) + 1)["encoding"],
        option("encoding"),
    )
    if used is None:
        raise ValueError(
            f"This is not text. Save the table as CSV or xlsx, or use {keyword} to say how."
        )
    try:
        data = data.decode(used).encode()
    except LookupError:
        raise ValueError(f"{option('encoding', used)} is not a known encoding.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line} is not {used} text. Use {keyword} to name the right one."
        ) from None
    if not (encoding or used.lower().startswith(("utf", "ascii"))):
        notes.append(f"Read the text as {used}. If letters look wrong, {keyword} names another.")
    if b"\r" in data:  # deleting is several times quicker than replacing
        data = _LONE_RETURN.sub(b"\n", data).replace(b"\r", b"")
    # Fixed-width exports pad their cells with zero bytes.
    return data.replace(b"\0", b"").removeprefix(codecs.BOM_UTF8)
