"""What the benchmarks share."""

import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor

from sklearn.datasets import make_classification


def seconds_of(function, *arguments, repeats=1):
    """Return the least wall-clock time of a call."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes():
    """Return the most memory that this process has held (Linux)."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def in_new_process(function, *arguments):
    """Return the call's result from a fresh process, whose peak memory is then its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def made_up_table(n_rows, n_features=20, n_classes=2):
    return make_classification(
        n_rows, n_features, n_informative=8, n_classes=n_classes, random_state=0
    )
