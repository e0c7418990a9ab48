"""Time the seven rankers on tables of several shapes: python benchmarks/ranking.py"""

import timeit
import tracemalloc

import numpy as np
import pandas as pd
from yardstick import yardstick

from fuzzy_gbml import average_ranks

FEAST_YARDSTICKS = 6.7  # FEAST 2.0.0 (C, -O2) on 2,000 x 300 random features, measured once

# rows, columns, classes, categories per column (0 is numeric)
SHAPES = [
    (2_000, 300, 2, 0),
    (2_000, 300, 200, 0),
    (100, 5_000, 2, 0),
    (1_000_000, 20, 2, 0),
    (100_000, 20, 5, 500),
]


def random_table(n_rows, n_columns, n_classes, n_categories):
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, n_columns))
    if n_categories:
        X = pd.DataFrame((X * n_categories).astype(int)).astype("category")
    return X, rng.integers(n_classes, size=n_rows)


def measure(X, y):
    """Return the best seconds of two runs, and the peak megabytes of a third."""
    seconds = min(timeit.repeat(lambda: average_ranks(X, y), repeat=2, number=1))
    tracemalloc.start()
    average_ranks(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


if __name__ == "__main__":
    average_ranks(*random_table(10, 2, 2, 0))  # compiles
    unit = yardstick()
    table = pd.DataFrame(
        [(*shape, *measure(*random_table(*shape))) for shape in SHAPES],
        columns=["rows", "columns", "classes", "categories", "seconds", "peak MB"],
    )
    table["yardsticks"] = table["seconds"] / unit
    print(table.round(3).to_string(index=False))
    speedup = FEAST_YARDSTICKS / table["yardsticks"][0]
    print(f"One yardstick is {unit:.2f} s. The first row is {speedup:.0f} times as fast as FEAST.")
