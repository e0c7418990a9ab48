"""A file's bytes, and those bytes as UTF-8."""

import codecs
from pathlib import Path

import chardet
import numpy as np

from fuzzy_gbml.limits import check_limit, check_memory

# Rarer encodings take an option: among them, one accent in a table of numbers fits too many.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp932", "cp949", "gb18030"),
)
_MEMORY_PER_BYTE = 6
_BLOCK, _WINDOW = 1 << 20, 1 << 16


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
    used = encoding or chardet.detect(_excerpt(data), include_encodings=_ENCODINGS)["encoding"]
    if used is None:
        raise ValueError("This is not text. Save the table as CSV or xlsx, or give --encoding.")
    try:
        text = data.decode(used)
    except LookupError:
        raise ValueError(f"--encoding {used!r} is not a known encoding.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not {used} text. Give the right --encoding.") from None
    if not (encoding or text.isascii() or used.lower().startswith("utf")):
        notes.append(f"Read the text as {used}. If letters look wrong, give --encoding.")
    if used not in ("utf-8", "ascii"):
        data = text.encode()
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in data:  # the padding of fixed-width exports
        data = data.replace(b"\0", b"")
    return data.removeprefix(codecs.BOM_UTF8)


def _excerpt(data: bytes) -> bytes:
    """Return the start, and some passages that are not ASCII, which digits would drown out."""
    starts = range(0, len(data), _WINDOW)
    start = next((i for i in starts if not data[i : i + _WINDOW].isascii()), 0)
    window = data[:64] + data[max(start, 64) : start + 2 * _WINDOW]
    blocks = np.frombuffer(window, np.uint64, len(window) // 8)
    telling = (blocks & np.uint64(0x8080_8080_8080_8080)).astype(bool)
    kept = telling.copy()
    kept[1:] |= telling[:-1]
    kept[:-1] |= telling[1:]
    kept[:8] = kept[-1:] = True
    return blocks[kept].tobytes() + window[blocks.nbytes :]
