"""Non-dominated sorting, crowding and controlled elitism (Deb and Goel, 2001)."""

from typing import NamedTuple

import numpy as np

from fuzzy_gbml.search.arrays.draws import draw_to_front, mixed
from fuzzy_gbml.search.arrays.lanes import keep_loops_plain
from fuzzy_gbml.search.arrays.sorting import counting_sort, merge_sort
from fuzzy_gbml.utils.jit import batch_kernel, inlined, subroutine


class Survivors(NamedTuple):
    """Where `select_survivors` writes."""

    positions: np.ndarray  # by front; within one, the least crowded first and copies last
    ranks: np.ndarray  # of the survivors; 0 is the first front
    crowding: np.ndarray  # of the survivors
    scratch: np.ndarray
    distances: np.ndarray
    buckets: np.ndarray


def new_survivors(n_survivors: int, most_points: int) -> Survivors:
    """Return room for choosing `n_survivors` from up to `most_points`."""
    return Survivors(
        positions=np.empty(n_survivors, np.intp),
        ranks=np.empty(n_survivors, np.int32),
        crowding=np.empty(n_survivors),
        scratch=np.empty((8, most_points + 1), np.int32),
        distances=np.empty((most_points, 1)),
        buckets=np.empty(2 << most_points.bit_length(), np.int32),
    )


@subroutine
def _find_copies(
    points: np.ndarray, order: np.ndarray, buckets: np.ndarray, originals: np.ndarray
) -> int:
    """Write the first point in `order` that each equals; move those to its front; count them."""
    keep_loops_plain()
    n_distinct = 0
    for i in range(len(order)):
        point, digest = order[i], np.int64(0)
        for objective in range(points.shape[1]):
            digest = mixed(digest, np.float64(points[point, objective] + 0.0).view(np.int64))
        while True:
            digest &= len(buckets) - 1
            if buckets[digest] == 0:
                buckets[digest] = point + 1
                order[i], order[n_distinct] = order[n_distinct], point
                n_distinct += 1
            original, differences = buckets[digest] - 1, 0
            for objective in range(points.shape[1]):
                differences |= points[original, objective] != points[point, objective]
            if differences == 0:
                originals[point] = original
                break
            digest += 1
    return n_distinct


@inlined
def _is_dominated(points: np.ndarray, point: int, member: int, earlier: np.ndarray) -> bool:
    """Tell whether a front, given by its last member, beats a point that sorts after it."""
    while member >= 0:
        is_beaten = True
        for objective in range(1, points.shape[1]):
            is_beaten &= points[member, objective] <= points[point, objective]
        # With two objectives a front's last member has its lowest second one.
        if is_beaten or points.shape[1] == 2:
            return is_beaten
        member = np.int64(earlier[member])
    return False


@subroutine
def _rank(
    points: np.ndarray, order: np.ndarray, last: np.ndarray, earlier: np.ndarray, ranks: np.ndarray
) -> int:
    """Write the fronts of the distinct points in sorted `order`, and count the fronts."""
    keep_loops_plain()
    n_fronts = 0
    for point in order:
        front, stop = 0, n_fronts
        while front < stop:
            middle = (front + stop) >> 1
            if _is_dominated(points, point, np.int64(last[middle]), earlier):
                front = middle + 1
            else:
                stop = middle
        earlier[point] = last[front] if front < n_fronts else -1
        last[front], ranks[point] = point, front
        n_fronts = max(n_fronts, front + 1)
    return n_fronts


@subroutine
def _order_by_crowding(
    points: np.ndarray, front: np.ndarray, line: np.ndarray, spare: np.ndarray, crowding: np.ndarray
) -> None:
    """Write a sorted front's crowding distances, and put the largest first.

    The sort is stable, so the best point in the first objective stays at the head.
    """
    keep_loops_plain()
    if len(front) <= 2:
        crowding[front[0], 0] = crowding[front[-1], 0] = np.inf
        return
    for i in range(len(front)):
        line[i] = front[i]
    crowding[front[0], 0] = -np.inf
    for objective in range(points.shape[1]):
        # A front of two objectives that is sorted by one is sorted by the other too, backwards.
        if objective > 0 and points.shape[1] > 2:
            merge_sort(line, points, objective, objective + 1, spare)
        span = points[line[-1], objective] - points[line[0], objective]
        if span != 0:
            crowding[line[0], 0] = crowding[line[-1], 0] = -np.inf
            for i in range(1, len(line) - 1):
                gap = points[line[i + 1], objective] - points[line[i - 1], objective]
                crowding[line[i], 0] -= gap / span
    # Distances were summed as negatives, because the sort is ascending.
    merge_sort(front, crowding, np.int64(0), np.int64(1), spare)
    for point in front:
        crowding[point, 0] = -crowding[point, 0]


@subroutine
def fill_quotas(starts: np.ndarray, n: int, ratio: float, quotas: np.ndarray) -> None:
    """Write how many survive from each front; front i is ``starts[i]`` to ``starts[i + 1]``."""
    share, total = 1.0, 0.0
    for _ in range(len(quotas)):
        total += share
        share *= ratio
    share, allowed, taken = n / total, 0.0, 0
    for front in range(len(quotas)):
        # Running totals pass unfilled places and rounding remainders on to the next front.
        allowed += share
        share *= ratio
        places = max(int(allowed + 1e-9), 1)
        quotas[front] = min(starts[front + 1] - starts[front], places - taken)
        taken += quotas[front]
    for front in range(len(quotas)):
        extra = min(starts[front + 1] - starts[front] - quotas[front], n - taken)
        quotas[front] += extra
        taken += extra


@batch_kernel
def select_survivors(points: np.ndarray, ratio: float, state: np.ndarray, out: Survivors) -> int:
    """Choose among points whose objectives are all minimised; count the distinct best survivors.

    Each front may keep `ratio` times as many as the one before it; 0 is plain NSGA-II.

    Of equal points, a random one gets their crowding distance and the rest get 0. Those copies
    survive evenly, every point's second before any point's third. Drawn at random, the point that
    is easiest to copy (a set of one rule) would take over the population.
    """
    keep_loops_plain()
    n, zero, scratch, crowding = len(points), np.int64(0), out.scratch, out.distances
    order, grouped, originals, ranks = scratch[0][:n], scratch[1][:n], scratch[2], scratch[3]
    copy_numbers, starts, line, spare = scratch[4], scratch[5], scratch[6], scratch[7]
    for point in range(n):
        order[point], crowding[point, 0] = point, 0.0
    out.buckets[:] = 0
    draw_to_front(state, order, zero, n, n)
    distinct = order[: _find_copies(points, order, out.buckets, originals)]
    merge_sort(distinct, points, zero, points.shape[1], spare)
    n_fronts = _rank(points, distinct, line, spare, ranks)

    for point in distinct:
        spare[point] = 0
    for point in order:
        ranks[point], copy_numbers[point] = ranks[originals[point]], spare[originals[point]]
        spare[originals[point]] += 1
    counting_sort(order, copy_numbers, starts[: n + 1 - len(distinct)], line)
    counting_sort(line[:n], ranks, starts[: n_fronts + 1], grouped)
    quotas, taken, n_best = originals[:n_fronts], 0, 0
    fill_quotas(starts, len(out.positions), ratio, quotas)
    for front in range(n_fronts):
        start = stop = starts[front]
        while stop < starts[front + 1] and copy_numbers[grouped[stop]] == 0:
            stop += 1
        n_best = n_best if front else min(stop - start, quotas[0])
        if quotas[front]:
            _order_by_crowding(points, grouped[start:stop], line[: stop - start], spare, crowding)
        for i in range(quotas[front]):
            point = out.positions[taken] = grouped[starts[front] + i]
            out.ranks[taken], out.crowding[taken] = front, crowding[point, 0]
            taken += 1
    return n_best
