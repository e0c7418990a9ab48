"""Where a generation's time goes, and how near evaluation comes to the cache's bandwidth."""

import time
from collections import Counter
from pathlib import Path

import numba
import numpy as np
from measuring import made_up_table, seconds_of

from fuzzy_gbml import read_table
from fuzzy_gbml.search import HybridGBML, RuleSetProblem
from fuzzy_gbml.search.arrays import lanes
from fuzzy_gbml.search.arrays.lanes import LANES
from fuzzy_gbml.search.progress import Budget, History

DIABETES = Path(__file__).parents[1] / "datasets" / "diabetes.csv"


def clocked(spent, part, function):
    """Return the function, adding its time to `spent[part]`, less that of clocked ones inside."""

    def call(*arguments):
        start, inside = time.perf_counter(), spent.total()
        result = function(*arguments)
        spent[part] += time.perf_counter() - start - (spent.total() - inside)
        return result

    return call


def run(X, y, generations):
    """Return the algorithm after a run of `original`, and the seconds per part."""
    problem, search, spent = RuleSetProblem(X, y), HybridGBML(), Counter()
    budget, history = Budget(generations, 0, lambda: True), History(problem, time.perf_counter, [])
    search.setup(problem, termination=budget, callback=history, seed=0)
    search.next()
    for part, owner, name in [
        ("classifying the children", search.scoring, "measure"),
        ("rule fitness for the Michigan step", search.scoring, "details"),
        ("learning new rules", search.scoring, "settle"),
        ("selection, crossover and mutation", search, "_breed"),
        ("the Michigan step's new rules", search.scoring, "michigan_step"),
        ("survival", search, "_survive"),
        ("pymoo's loop and the history", search, "next"),
    ]:
        setattr(owner, name, clocked(spent, part, getattr(owner, name)))
    while search.has_next():
        search.next()
    return search, spent.copy()


@numba.njit
def read_lines(lines, repeats):
    """Do nothing but load vectors, as fast as the cache that holds `lines` allows."""
    first = second = lanes.broadcast(np.uint32(0))
    for _ in range(repeats):
        for line in range(len(lines)):
            for start in range(0, lines.shape[1], 2 * LANES):
                first = lanes.maximum(first, lanes.load(lines, line, start))
                second = lanes.maximum(second, lanes.load(lines, line, start + LANES))
    return lanes.equal(first, second)


def bandwidth(n_bytes):
    lines, repeats = lanes.aligned_empty((n_bytes // 4096, 1024), np.uint32), 10**9 // n_bytes
    lines[:] = 1
    return n_bytes * repeats / seconds_of(read_lines, lines, repeats, repeats=4)


def kernel_traffic(search):
    """Return the bytes per second that classifying the parents moves, and its working set."""
    scoring, sets = search.scoring, search.parents
    pool, rows, rules = scoring.pool, scoring.rows, np.unique(sets.rules[sets.in_use()])
    terms = np.unique(np.concatenate([pool.conditions[i, : pool.lengths[i]] for i in rules]))
    # Per row: a term is read as float64 and written; a distinct rule reads its terms and is
    # written; a set reads its rules.
    floats = 3 * len(terms) + pool.lengths[rules].sum() + len(rules) + sets.sizes.sum()
    seconds = seconds_of(scoring.measure, sets, repeats=10)
    working_set = 4 * (len(terms) + len(rules)) * rows.tile_blocks * LANES
    return 4 * int(floats) * rows.values.shape[1] / seconds, working_set


def main():
    run(*made_up_table(100), 1)  # compile
    tables = {
        "diabetes": (*read_table(DIABETES), 1000),
        "100,000 x 20": (*made_up_table(10**5), 50),
    }
    for name, (X, y, generations) in tables.items():
        search, spent = run(X, y, generations)
        print(f"{name}: {1000 * spent.total() / generations:.2f} ms per generation")
        for part, seconds in spent.most_common():
            print(f"  {seconds / spent.total():4.0%}  {part}")
    traffic, working_set = kernel_traffic(search)
    limit = bandwidth(working_set)
    print(
        f"The kernel moves {traffic / 1e9:.0f} GB/s within {working_set / 1e3:.0f} kB. A loop that "
        f"only reads as much reaches {limit / 1e9:.0f} GB/s, and {bandwidth(10**9) / 1e9:.0f} GB/s "
        f"from main memory. That is {traffic / limit:.0%} of the limit."
    )


if __name__ == "__main__":
    main()
