"""Non-dominated sorting, crowding and controlled elitism (Deb and Goel, 2001)."""

from typing import NamedTuple

import numpy as np

from fuzzy_gbml.compiling import inlined, lean_kernel, subroutine
from fuzzy_gbml.search.draws import draw_to_front, mixed


class Selection(NamedTuple):
    """The outcome of `select_survivors`."""

    survivors: np.ndarray  # by front; within one, the least crowded first and copies last
    front_size: int  # the first this many survivors are the distinct non-dominated points
    ranks: np.ndarray  # of all points; 0 is the first front
    crowding: np.ndarray  # of all points


def select_survivors(points: np.ndarray, n: int, ratio: float, state: np.ndarray) -> Selection:
    """Choose `n` of the points, whose objectives are all minimised.

    Each front may keep `ratio` times as many as the one before it; 0 is plain NSGA-II.

    Of equal points, a random one gets their crowding distance and the rest get 0. Those copies
    survive evenly, every point's second before any point's third. Drawn at random, the point that
    is easiest to copy (a set of one rule) would take over the population.
    """
    ranks, survivors = np.empty(len(points), np.int32), np.empty(n, np.int32)
    crowding = np.zeros((len(points), 1))
    scratch = np.empty((7, len(points) + 1), np.int32)
    buckets = np.zeros(2 << len(points).bit_length(), np.int32)
    front_size = _select(
        points, points.view(np.int64), ratio, state, scratch, buckets, ranks, crowding, survivors
    )
    return Selection(survivors, front_size, ranks, crowding[:, 0])


@subroutine
def _find_copies(
    bits: np.ndarray, order: np.ndarray, buckets: np.ndarray, originals: np.ndarray
) -> int:
    """Write the first point in `order` that each equals, move those to its front, and count them."""
    n_distinct = 0
    for i in range(len(order)):
        point, digest = order[i], np.int64(0)
        for objective in range(bits.shape[1]):
            digest = mixed(digest, bits[point, objective])
        while True:
            digest &= len(buckets) - 1
            if buckets[digest] == 0:
                buckets[digest] = point + 1
                order[i], order[n_distinct] = order[n_distinct], point
                n_distinct += 1
            original, differences = buckets[digest] - 1, 0
            for objective in range(bits.shape[1]):
                differences |= bits[original, objective] ^ bits[point, objective]
            if differences == 0:
                originals[point] = original
                break
            digest += 1
    return n_distinct


@subroutine
def _group(items: np.ndarray, keys: np.ndarray, starts: np.ndarray, out: np.ndarray) -> None:
    """Sort items stably by their small whole keys; key k's then begin at ``out[starts[k]]``."""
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
def _sort(
    items: np.ndarray, keys: np.ndarray, first_key: int, stop_key: int, spare: np.ndarray
) -> None:
    """Merge-sort items, stably, by their rows of ``keys[:, first_key:stop_key]``."""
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
    for i in range(len(front)):
        line[i] = front[i]
    crowding[front[0], 0] = -np.inf
    for objective in range(points.shape[1]):
        _sort(line, points, objective, objective + 1, spare)
        span = points[line[-1], objective] - points[line[0], objective]
        if span > 0:
            crowding[line[0], 0] = crowding[line[-1], 0] = -np.inf
            for i in range(1, len(line) - 1):
                gap = points[line[i + 1], objective] - points[line[i - 1], objective]
                crowding[line[i], 0] -= gap / span
    # Distances were summed as negatives, because the sort is ascending.
    _sort(front, crowding, np.int64(0), np.int64(1), spare)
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


@lean_kernel
def _select(
    points: np.ndarray,
    bits: np.ndarray,
    ratio: float,
    state: np.ndarray,
    scratch: np.ndarray,
    buckets: np.ndarray,
    ranks: np.ndarray,
    crowding: np.ndarray,
    survivors: np.ndarray,
) -> int:
    n, zero = len(points), np.int64(0)
    order, grouped, originals = scratch[0][:n], scratch[1][:n], scratch[2]
    copy_numbers, starts, line, spare = scratch[3], scratch[4], scratch[5], scratch[6]
    for point in range(n):
        order[point] = point
    draw_to_front(state, order, zero, n, n)
    distinct = order[: _find_copies(bits, order, buckets, originals)]
    _sort(distinct, points, zero, points.shape[1], spare)
    n_fronts = _rank(points, distinct, line, spare, ranks)

    for point in distinct:
        spare[point] = 0
    for point in order:
        ranks[point], copy_numbers[point] = ranks[originals[point]], spare[originals[point]]
        spare[originals[point]] += 1
    _group(order, copy_numbers, starts[: n + 1 - len(distinct)], line)
    _group(line[:n], ranks, starts[: n_fronts + 1], grouped)
    for front in range(n_fronts - 1, -1, -1):
        start = stop = starts[front]
        while stop < starts[front + 1] and copy_numbers[grouped[stop]] == 0:
            stop += 1
        front_size = stop - start  # the first front's, once the loop ends
        _order_by_crowding(points, grouped[start:stop], line[:front_size], spare, crowding)

    quotas, taken = spare[:n_fronts], 0
    fill_quotas(starts, len(survivors), ratio, quotas)
    for front in range(n_fronts):
        for i in range(quotas[front]):
            survivors[taken] = grouped[starts[front] + i]
            taken += 1
    return min(front_size, quotas[0])
