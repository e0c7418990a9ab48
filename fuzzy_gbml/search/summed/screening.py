"""Finding the condition that best fits what a set still gets wrong.

Some columns are screened with a few shapes on rough histograms, and the best is then fitted.
"""

import numpy as np

from fuzzy_gbml.search.arrays.draws import below
from fuzzy_gbml.search.arrays.pool import COLUMN_SHIFT, NUMBER_BITS
from fuzzy_gbml.search.summed.binning import ROUGH_BINS, BinnedRows
from fuzzy_gbml.search.summed.codes import (
    FITTED,
    LISTED,
    NUMERIC,
    PAYLOAD,
    SET,
    never,
    packed,
    unpacked,
)
from fuzzy_gbml.search.summed.conditions import goes_with_sign, set_cost
from fuzzy_gbml.search.summed.gains import UNTRUE, consider, consider_knots
from fuzzy_gbml.search.summed.gathering import (
    add_up,
    fill_histogram,
    fill_rough_histograms,
    mean_in_bin,
)
from fuzzy_gbml.search.summed.penalties import CATEGORY_STEEPNESS, Penalties
from fuzzy_gbml.search.summed.workspace import GRADIENT, HESSIAN, HOLDING, OWN, Workspace
from fuzzy_gbml.utils.jit import subroutine

# The shapes that screen a column, in sixteenths of its knots.
_SIDES = [(1, 1), (1, 4), (1, 8), (4, 8), (4, 12), (1, 15), (8, 12), (8, 15), (12, 15), (15, 15)]
_BANDS = [(1, 4, 4, 8), (4, 8, 8, 12), (8, 12, 12, 15), (1, 4, 12, 15)]
ROUGH_SHAPES = np.array([*((*s, 16, 16) for s in _SIDES), *((0, 0, *s) for s in _SIDES), *_BANDS])


@subroutine
def _try_rough_shapes(
    rows: BinnedRows, costs: Penalties, work: Workspace, column: int, shift: int
) -> None:
    about, n = rows.columns[column], rows.knots.shape[1] - 1
    for shape in ROUGH_SHAPES:
        a, b, c, d = shape[0], shape[1], shape[2], shape[3]
        if about.kind != NUMERIC:
            a = b = (a + b) // 2
            c = d = (c + d) // 2
        if goes_with_sign(about.sign, work.aim[0].label, a > 0, d < 16):
            payload = packed(a << shift, b << shift, c << shift, d << shift, n)
            consider_knots(rows, costs, work, column, shift, payload)


@subroutine
def _fit_side(
    rows: BinnedRows, costs: Penalties, work: Workspace, column: int, is_falling: bool
) -> None:
    """Move one side of the best term so far over ever finer knots, or leave it open."""
    aim, about, n, shift = work.aim[0], rows.columns[column], rows.knots.shape[1] - 1, np.int64(0)
    a, b, c, d = unpacked(aim.number, n)
    if a > d or not goes_with_sign(about.sign, aim.label, not is_falling, is_falling):
        return
    if a > 0 and d < n:
        opened = packed(a, b, n, n, n) if is_falling else packed(0, 0, c, d, n)
        consider_knots(rows, costs, work, column, shift, opened)
    first, last = (max(b, 1), n - 1) if is_falling else (1, min(c, n - 1))
    foot, top = (c, d) if is_falling else (a, b)
    step = n // 4
    while step:
        margin, reach = min(step, n // 16), 2 * step
        if top in (0, n):
            foot = top = (first + last + 1) // 2
        foot, top = (foot + step // 2) // step * step, (top + step // 2) // step * step
        for low in range(max(foot - reach, 0), foot + reach + 1, step):
            for high in range(max(low, top - reach), min(top + reach, n) + 1, step):
                one, two = min(max(low, margin), n - margin), min(max(high, margin), n - margin)
                if first <= one and two <= last and (about.kind == NUMERIC or one == two):
                    payload = packed(a, b, one, two, n) if is_falling else packed(one, two, c, d, n)
                    consider_knots(rows, costs, work, column, shift, payload)
        best = unpacked(aim.number, n)
        foot, top = (best[2], best[3]) if is_falling else (best[0], best[1])
        step //= 2


@subroutine
def _try_sets(rows: BinnedRows, costs: Penalties, work: Workspace, column: int) -> None:
    """Try no category, the best one, the best two and so on."""
    aim, n_categories = work.aim[0], rows.columns[column].n_categories
    histogram, members = work.histogram[aim.first_bin + 1 :], 0
    level = aim.is_centred * aim.totals[GRADIENT] / (aim.totals[HESSIAN] + 1e-9)
    gradient = hessian = holding = own = 0.0
    for size in range(n_categories + 1):
        if aim.missing[HOLDING] > 0 or 0 < size < n_categories:
            charges = CATEGORY_STEEPNESS, set_cost(costs, n_categories, size)
            sums = gradient, hessian, holding, own, hessian
            consider(rows, costs, work, FITTED | members, sums, charges)
        best, most = 0, -np.inf
        for code in range(n_categories):
            each = histogram[code]
            effect = (each[GRADIENT] - level * each[HESSIAN]) / (each[HESSIAN] + 1)
            if effect > most and not members >> code & 1:
                best, most = code, effect
        members, each = members | 1 << best, histogram[best]
        gradient, hessian = gradient + each[GRADIENT], hessian + each[HESSIAN]
        holding, own = holding + each[HOLDING], own + each[OWN]


@subroutine
def _try_listed(
    rows: BinnedRows, costs: Penalties, work: Workspace, column: int, shift: int
) -> None:
    aim, about = work.aim[0], rows.columns[column]
    for number in range(1, about.n_terms + 1):
        term = rows.terms[about.first_term + number - 1]
        left, start, end, right = term.points[0], term.points[1], term.points[2], term.points[3]
        if not goes_with_sign(about.sign, aim.label, left > -np.inf, right < np.inf):
            continue
        gradient = hessian = holding = own = squares = 0.0
        for i in range(1, ((rows.knots.shape[1] - 1) >> shift) + 1):
            x, each = mean_in_bin(rows, column, shift, i), work.histogram[aim.first_bin + i]
            up = (x - left) / (start - left) if start > left else np.float64(x > left)
            down = (right - x) / (right - end) if right > end else np.float64(x <= end)
            degree = max(min(up, down, 1.0), 0.0)
            gradient, hessian = gradient + degree * each[GRADIENT], hessian + degree * each[HESSIAN]
            holding, own = holding + degree * each[HOLDING], own + degree * each[OWN]
            squares += degree * degree * each[HESSIAN]
        sums = gradient, hessian, holding, own, squares
        consider(rows, costs, work, number, sums, (np.float64(term.steepness), 0.0))


@subroutine
def best_term(
    rows: BinnedRows, costs: Penalties, work: Workspace, column: int, start: int, least: float
) -> float:
    """Write the column's best term for the gathered rows into the aim, and return its gain.

    It must pass `least`. With no term to `start` from, the aim's rough histogram is screened.
    """
    aim, about, n = work.aim[0], rows.columns[column], rows.knots.shape[1] - 1
    shift = 0 if start else about.rough_shift
    if start:
        aim.first_bin = 0
        fill_histogram(rows, work, column)
    add_up(rows, work, column, shift, about.n_categories if about.kind == SET else n >> shift)
    aim.gain, aim.number = least, 0
    if about.kind == SET:
        _try_sets(rows, costs, work, column)
    elif about.kind == LISTED:
        _try_listed(rows, costs, work, column, shift)
    else:
        if start:
            consider_knots(rows, costs, work, column, shift, start & PAYLOAD)
            a, _, _, d = unpacked(start, n)
            is_falling = d < n and (a == 0 or below(work.random, 2) == 1)
            for turn in range(2):
                _fit_side(rows, costs, work, column, is_falling != (turn == 1))
        else:
            _try_rough_shapes(rows, costs, work, column, shift)
        if aim.missing[HOLDING] > 0:
            for payload in never(n), np.int64(0):
                consider_knots(rows, costs, work, column, shift, payload)
    return aim.gain


@subroutine
def _draw_columns(rows: BinnedRows, work: Workspace, first: int, n_drawn: int, offset: int) -> int:
    """Fill `work.columns`: one from each of equal stretches, unless the stem has it."""
    stem, searched, size = work.rules[-1], rows.searched, 0
    for i in range(first, min(first + len(work.columns), n_drawn)):
        low, high = i * len(searched) // n_drawn, (i + 1) * len(searched) // n_drawn
        column = searched[(offset + low + below(work.random, high - low)) % len(searched)]
        is_free = True
        for place in range(stem.length):
            is_free &= stem.conditions[place] >> COLUMN_SHIFT != column
        work.columns[size], size = column, size + is_free
    return size


@subroutine
def best_condition(rows: BinnedRows, costs: Penalties, work: Workspace, start: int) -> int:
    """Return the best condition near `start`, or on some random columns if that is 0; or else 0."""
    aim, offset = work.aim[0], below(work.random, len(rows.searched))
    n_drawn, most = 0 if start else min(len(rows.searched), costs.candidate_columns), -UNTRUE / 2
    for first in range(0, n_drawn, len(work.columns)):
        n_columns = _draw_columns(rows, work, first, n_drawn, offset)
        fill_rough_histograms(rows, work, n_columns)
        for place in range(n_columns):
            column, aim.first_bin = np.int64(work.columns[place]), place * ROUGH_BINS
            gain = best_term(rows, costs, work, column, np.int64(0), most)
            if gain > most:
                start, most = column << COLUMN_SHIFT | aim.number, gain
    column = start >> COLUMN_SHIFT
    number = start & NUMBER_BITS
    is_found = start and best_term(rows, costs, work, column, number, -np.inf) > -UNTRUE / 2
    return column << COLUMN_SHIFT | aim.number if is_found and aim.weight > 0 else 0
