"""How kernels are compiled and cached."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import numba
from numba.core import event

from fuzzy_gbml.utils.kernel_cache import KernelCache
from fuzzy_gbml.utils.linking import LinkedOnlyCompiler

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
_INNER_OPTIONS: dict[str, Any] = {
    **_OPTIONS,
    "no_cpython_wrapper": True,
    "pipeline_class": LinkedOnlyCompiler,
}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and cache it where a folder is writable.

    It may not allocate, and so needs no reference counts.
    """
    dispatcher: Any = numba.njit(function, **_OPTIONS)
    dispatcher._cache = KernelCache(function)
    return dispatcher


def batch_kernel(function: Callable[..., Any]) -> Any:
    """Like `kernel`, for one that the search calls each generation with the same types.

    Only the first call looks at the types, which takes longer than a small batch's work. So never
    pass it an array from a user, or one whose dtype or memory order may vary.
    """
    dispatcher, compiled = kernel(function), None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            compiled = dispatcher.compile(tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    return call


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call. It may not allocate."""
    return numba.njit(function, **_INNER_OPTIONS)


def inlined(function: Callable[..., Any]) -> Any:
    """Like `subroutine`, for a small function in an inner loop."""
    return numba.njit(function, forceinline=True, **_INNER_OPTIONS)


def spliced(function: Callable[..., Any]) -> Any:
    """Like `inlined`, for one that returns a view, which numba allows only within the caller."""
    return numba.njit(function, inline="always", **_INNER_OPTIONS)


class _FirstCompile(event.Listener):
    def __init__(self, callback: Callable[[], object]) -> None:
        self._pending = [callback]

    def on_start(self, _: event.Event) -> None:
        if self._pending:
            self._pending.pop()()

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def on_first_compile(callback: Callable[[], object]) -> Iterator[None]:
    """Call `callback` once, if code in the block needs a kernel that is not in the cache."""
    with event.install_listener("numba:compile", _FirstCompile(callback)):
        yield


@contextmanager
def stopwatch() -> Iterator[Callable[[], float]]:
    """Give a function that returns the seconds since the block began, compilation aside."""
    compiling = _CompileTime()
    start = time.perf_counter()
    with event.install_listener("numba:compiler_lock", compiling):
        yield lambda: time.perf_counter() - start - compiling.seconds


class _CompileTime(event.Listener):
    """Adds up the time that its own thread spends compiling, or waiting for another to."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._thread = threading.get_ident()
        self._starts: list[float] = []

    def on_start(self, _: event.Event) -> None:
        if threading.get_ident() == self._thread:
            self._starts.append(time.perf_counter())

    def on_end(self, _: event.Event) -> None:
        if threading.get_ident() == self._thread and self._starts:
            start = self._starts.pop()
            if not self._starts:
                self.seconds += time.perf_counter() - start
