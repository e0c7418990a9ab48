"""Stable sorts of positions for kernels; numba's own allocate, and take seconds to compile."""

import numpy as np

from fuzzy_gbml.search.arrays.lanes import keep_loops_plain
from fuzzy_gbml.utils.jit import inlined, subroutine


@subroutine
def counting_sort(items: np.ndarray, keys: np.ndarray, starts: np.ndarray, out: np.ndarray) -> None:
    """Sort items by their small whole ``keys[item]``; key k's then begin at ``out[starts[k]]``."""
    for key in range(len(starts)):
        starts[key] = 0
    for item in items:
        starts[keys[item]] += 1
    for key in range(1, len(starts)):
        starts[key] += starts[key - 1]
    for i in range(len(items) - 1, -1, -1):
        starts[keys[items[i]]] -= 1
        out[starts[keys[items[i]]]] = items[i]


@inlined
def _precedes(keys: np.ndarray, a: int, b: int, first_key: int, stop_key: int) -> bool:
    is_less = False
    for key in range(stop_key - 1, first_key - 1, -1):
        is_less = (keys[a, key] < keys[b, key]) | ((keys[a, key] == keys[b, key]) & is_less)
    return is_less


@subroutine
def merge_sort(
    items: np.ndarray, keys: np.ndarray, first_key: int, stop_key: int, spare: np.ndarray
) -> None:
    """Sort items in place by their rows of ``keys[:, first_key:stop_key]``."""
    keep_loops_plain()
    run = 1
    while run < len(items):
        for start in range(0, len(items) - run, 2 * run):
            for i in range(run):
                spare[i] = items[start + i]
            left, right, stop = 0, start + run, min(start + 2 * run, len(items))
            while left < run:
                take_right = right < stop and _precedes(
                    keys, items[right], spare[left], first_key, stop_key
                )
                items[left + right - run] = items[right] if take_right else spare[left]
                left, right = left + 1 - take_right, right + take_right
        run *= 2
