"""Writing files so that a failure loses nothing."""

import os
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], data: str | bytes | Iterable[str]) -> None:
    """Replace `path` with `data` (text, whole or in parts, as UTF-8), or leave it as it was."""
    check_writable(path)
    target = Path(path).resolve()
    partial = _partial_beside(target)
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            for part in [data] if isinstance(data, str | bytes) else data:
                file.write(part.encode() if isinstance(part, str) else part)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise OSError, naming the cause, if no file can be written at `path`."""
    target = Path(path).resolve()
    if target.is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a folder.")
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise PermissionError(f"Cannot write {path}: it is read-only or not an ordinary file.")
    try:
        # Not `tempfile`: on Windows before Python 3.13, it retries a refusal two billion times.
        (probe := _partial_beside(target)).touch(exist_ok=False)
        probe.unlink()
    except OSError as error:
        raise type(error)(f"Cannot write {path}: {error.strerror}.") from None


def _partial_beside(target: Path) -> Path:
    return target.with_name(f".{uuid.uuid4().hex}.partial")
