"""The unit that carries timings between machines. Run it to print this machine's."""

import time
import timeit

from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from pymoo.problems import get_problem


def yardstick() -> float:
    """Return the CPU seconds of stock NSGA-II on ZDT1: 100 generations of 200, best of three."""

    def run() -> None:
        minimize(get_problem("zdt1"), NSGA2(pop_size=200), ("n_gen", 100), seed=1)

    # timeit turns the garbage collector off; the peers' yardstick was measured with it on.
    return min(timeit.repeat(run, "gc.enable()", time.process_time, repeat=3, number=1))


if __name__ == "__main__":
    print(f"{yardstick():.3f}")
