"""Random draws for kernels, from a SplitMix64 state that the caller owns, and hashing."""

import math

import numpy as np

from fuzzy_gbml.utils.jit import inlined, subroutine


def new_state(generator: np.random.Generator) -> np.ndarray:
    """Return a state seeded from the generator."""
    return generator.integers(2**64, size=1, dtype=np.uint64)


@inlined
def mixed(digest: int, value: int) -> int:
    """Return a hash of both, whose low bits are fit to index a table."""
    digest = (digest + (value ^ (value >> 32)) + 1) * 0x2545F4914F6CDD1D
    return digest ^ (digest >> 32)


@inlined
def uniform(state: np.ndarray) -> float:
    """Draw from [0, 1)."""
    bits = state[0] + np.uint64(0x9E3779B97F4A7C15)
    state[0] = bits
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@inlined
def below(state: np.ndarray, bound: int) -> int:
    """Draw from 0 to `bound` - 1."""
    return int(uniform(state) * bound)


@inlined
def exponential(state: np.ndarray) -> float:
    """Draw from the exponential distribution with mean 1."""
    return -math.log(1.0 - uniform(state))


@subroutine
def draw_to_front(state: np.ndarray, items: np.ndarray, start: int, stop: int, n: int) -> None:
    """Move `n` of ``items[start:stop]``, drawn without replacement, to the front of that range."""
    for place in range(start, start + n):
        drawn = place + below(state, stop - place)
        items[place], items[drawn] = items[drawn], items[place]
