"""Compiled kernels on disk.

numba's own cache watches only a kernel's own file, trusts whatever it reads, and raises where it
cannot write.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

from fuzzy_gbml.utils.files import write_atomically

_PACKAGE = Path(__file__).parents[1]
_CHECKSUM_BYTES = 32


class KernelCache(NullCache):
    """One kernel's machine code: a checksummed file per signature, in the first writable folder."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba's own cache loads the whole compiler here, which is a third of a command's start.
        rtsys.initialize(context)
        for path in self._paths(signature, context.codegen()):
            with suppress(OSError):
                content = path.read_bytes()
                checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
                if hashlib.sha256(payload).digest() == checksum:
                    return CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        payload = dumps(result._reduce())
        for path in self._paths(signature, result.codegen):
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, hashlib.sha256(payload).digest() + payload)
                for other in path.parent.glob(f"{self._name}-*.kernel"):
                    if _source_digest() not in other.name:
                        other.unlink(missing_ok=True)
                return

    def _paths(self, signature: Any, codegen: Any) -> list[Path]:
        arguments = numba.core.sigutils.normalize_signature(signature)[0]
        target = _digest(repr([arguments, codegen.magic_tuple()]).encode())
        return [
            folder / f"{self._name}-{_source_digest()}-{target}.kernel" for folder in _folders()
        ]


def _folders() -> list[Path]:
    own = f"fuzzy_gbml-{_digest(bytes(_PACKAGE))}"  # installs must not clear each other's files
    shared = Path(user_cache_dir("numba", appauthor=False), own)
    chosen = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    return [Path(chosen, own) if chosen else _PACKAGE / "__pycache__", shared]


@cache
def _source_digest() -> str:
    """Return a hash of the compiler's version and of every module: a kernel may use any of them."""
    sources = [path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py"))]
    return _digest(b"\0".join([f"{numba.__version__} {sys.version}".encode(), *sources]))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
