"""Finding the term that best fits what a set still gets wrong, from a histogram per column."""

import numpy as np

from fuzzy_gbml.search.arrays import lanes
from fuzzy_gbml.search.arrays.draws import below
from fuzzy_gbml.search.arrays.lanes import LANES
from fuzzy_gbml.search.summed.binning import BinnedRows
from fuzzy_gbml.search.summed.codes import (
    FITTED,
    GAP_SHIFT,
    LISTED,
    MEAN,
    NUMERIC,
    PAYLOAD,
    SET,
    never,
    packed,
    unpacked,
)
from fuzzy_gbml.search.summed.conditions import (
    CATEGORY_STEEPNESS,
    edge_charges,
    goes_with_sign,
    set_cost,
)
from fuzzy_gbml.search.summed.penalties import Penalties
from fuzzy_gbml.search.summed.votes import ZERO, fire
from fuzzy_gbml.search.summed.workspace import GRADIENT, HESSIAN, HOLDING, OWN, Workspace
from fuzzy_gbml.utils.jit import inlined, spliced, subroutine

# An untrue term's gain is lowered by this, so that it still shows the way to a true one.
UNTRUE = 1e9
_TIMES_X, _HESSIAN_X2 = 4, 8
_LISTED_BINS = 64


@subroutine
def gather(
    rows: BinnedRows, costs: Penalties, work: Workspace, replaced: int, n_wanted: float
) -> None:
    """Pick the rows on which the stem fires, and write their channels.

    The stem is the last of `work.rules`. If it is to become rule `replaced`, that rule's votes are
    added to what is sought. Of more than `n_wanted` rows, the better fitted are thinned out.
    """
    aim, stem, per_row, n_places = work.aim[0], work.rules[-1], work.per_row, rows.values.shape[1]
    weights, probabilities, block_classes, luck = (
        rows.weights,
        work.probabilities,
        rows.block_classes,
        rows.luck,
    )
    for slot in range(2):
        fire(rows, work.rules[replaced] if slot else stem, np.int64(0), n_places, per_row, slot)
    weight, label = (
        work.rules[replaced].weight if replaced >= len(probabilities) else 0.0,
        stem.label,
    )
    # Where a row is fitted exactly the loss is flat, and a side could wander over it unseen.
    least_curvature = costs.k[0].floor if weight else 0.0
    least_need, needs = 0.3 * work.state[0].loss / costs.total_weight, lanes.broadcast(ZERO)
    for start in range(0, n_places, LANES):
        fired, p = lanes.load(per_row, 0, start), lanes.load(probabilities, label, start)
        curvature = p * (1 - p) + least_curvature
        gradient = np.float32(block_classes[start // LANES] == label) - p
        share, holding = (
            lanes.load(weights, 0, start) * fired,
            lanes.load(weights, 1, start) * fired,
        )
        need = (
            share * (lanes.maximum(gradient, 0 - gradient) + 2 * curvature) + holding * least_need
        )
        lanes.store(
            per_row,
            GRADIENT,
            start,
            share * (gradient + curvature * weight * lanes.load(per_row, 1, start)),
        )
        lanes.store(per_row, HESSIAN, start, share * fired * curvature)
        lanes.store(per_row, HOLDING, start, holding)
        lanes.store(per_row, 3, start, need)
        needs = needs + need
    rate = np.float32(
        min(n_wanted / (lanes.total(needs) + 1e-9), 1e20) if n_wanted < n_places else 1e20
    )
    offset, n_picked, picked, picked_rows = (
        below(work.random, 1024),
        0,
        work.picked,
        work.picked_rows,
    )
    for start in range(0, n_places, LANES):
        is_own = np.float32(block_classes[start // LANES] == label)
        chances = lanes.minimum(lanes.load(per_row, 3, start) * rate, 1)
        lanes.store(per_row, 3, start, 1 / chances)
        mask = lanes.greater(chances, lanes.load(luck, 0, start + offset))
        while mask:
            row, place = np.uint64(start + lanes.lowest(mask)), np.uint64(n_picked)
            scale = per_row[3, row]
            picked[place, GRADIENT], picked[place, HESSIAN] = (
                per_row[GRADIENT, row] * scale,
                per_row[HESSIAN, row] * scale,
            )
            picked[place, HOLDING], picked[place, OWN] = (
                per_row[HOLDING, row] * scale,
                per_row[HOLDING, row] * scale * is_own,
            )
            picked_rows[place], n_picked, mask = row, n_picked + 1, mask & (mask - 1)
    aim.n_picked, aim.label, aim.shrinkage, aim.is_alone = (
        n_picked,
        label,
        stem.shrinkage,
        stem.length == 0,
    )
    aim.damping = 0.0 if weight else costs.k[0].damping


@spliced
def _fill_histogram(
    rows: BinnedRows, work: Workspace, column: int, shift: int, n_bins: int
) -> None:
    """Add the picked rows up in bins of 2^shift knots, and write the running sums."""
    histogram, bins, picked, picked_rows, sums = (
        work.histogram,
        rows.bins[column],
        work.picked,
        work.picked_rows,
        work.sums,
    )
    for i in range(n_bins + 1):
        for channel in range(4):
            histogram[i, channel] = 0
    rounding = (1 << shift) - 1
    for i in range(work.aim[0].n_picked):
        lanes.add_four(histogram, (bins[picked_rows[np.uint64(i)]] + rounding) >> shift, picked, i)
    running, middle = rows.cumulative[column], n_bins // 2
    for channel in range(9):
        sums[middle, channel] = 0
    # Summing outwards from the middle keeps an outlier's large squares away from all other bins.
    for step in range(n_bins):
        is_above = step >= middle
        i = step + 1 if is_above else middle - step
        target, source, sign = (i, i - 1, 1.0) if is_above else (i - 1, i, -1.0)
        low, high = (i - 1) << shift, i << shift
        x = (running[high, 1] - running[low, 1]) / (running[high, 0] - running[low, 0] + 1e-300)
        for channel in range(4):
            sums[target, channel] = sums[source, channel] + sign * histogram[i, channel]
            sums[target, _TIMES_X + channel] = (
                sums[source, _TIMES_X + channel] + sign * histogram[i, channel] * x
            )
        sums[target, _HESSIAN_X2] = sums[source, _HESSIAN_X2] + sign * histogram[i, HESSIAN] * x * x
    for channel in range(4):
        work.aim[0].totals[channel] = (
            sums[n_bins, channel] - sums[0, channel] + histogram[0, channel]
        )


@inlined
def _consider(
    rows: BinnedRows,
    costs: Penalties,
    work: Workspace,
    number: int,
    sums: tuple[float, float, float, float, float],
    charges: tuple[float, float],
    may_choose_gaps: bool,
) -> None:
    """Keep a term if it is the best so far.

    `sums` are over the values: the four channels times the membership, and the Hessian times its
    square. `charges` are its steepness and cost.
    """
    aim, gaps = work.aim[0], work.histogram[0]
    shrinkage, prior = aim.shrinkage + costs.shrinkage * charges[0], rows.priors[aim.label]
    for gap_code in range(0 if may_choose_gaps and gaps[HOLDING] > 0 else MEAN, MEAN + 1):
        degree = np.float64(gap_code)
        if gap_code == MEAN:
            degree = (
                sums[HOLDING] / (aim.totals[HOLDING] - gaps[HOLDING] + 1e-9)
                if gaps[HOLDING] > 0
                else 0.0
            )
        gradient, linear = (
            sums[GRADIENT] + degree * gaps[GRADIENT],
            sums[HESSIAN] + degree * gaps[HESSIAN],
        )
        # What the stem alone could explain is taken out, so that a term is judged on what it adds.
        mean = linear * aim.is_centred / (aim.totals[HESSIAN] + 1e-9)
        pull = max(gradient - mean * aim.totals[GRADIENT] - shrinkage, 0.0)
        curvature = max(sums[4] + degree * degree * gaps[HESSIAN] - mean * linear, 0.0)
        weight = pull / (curvature + shrinkage * costs.ridge + 2 * aim.damping * pull + 1e-9)
        gain = pull * weight / 2 - charges[1] - costs.gap_cost * (gap_code != MEAN)
        if gain > aim.gain and aim.needs_truth:
            n_holding = sums[HOLDING] + degree * gaps[HOLDING]
            excess = sums[OWN] + degree * gaps[OWN] - prior * n_holding
            n_judged = (
                min(n_holding, aim.totals[HOLDING] - n_holding)
                if aim.is_alone and len(rows.priors) == 2
                else n_holding
            )
            least = (
                costs.k[0].z_scan ** 2
                * costs.least_evidence[aim.label]
                * prior
                * (1 - prior)
                * n_judged
            )
            gain -= UNTRUE * (excess * abs(excess) <= least)
        if gain > aim.gain:
            aim.gain, aim.number, aim.weight = gain, number | gap_code << GAP_SHIFT, weight
            aim.offset = (
                aim.is_centred * aim.totals[GRADIENT] / (aim.totals[HESSIAN] + 1e-9) - weight * mean
            )


@inlined
def _side_sums(
    rows: BinnedRows, work: Workspace, column: int, shift: int, a: int, b: int
) -> tuple[float, float, float, float, float]:
    """Return the `sums` of a side that rises from knot a to knot b."""
    low, high = np.float64(rows.knots[column, a]), np.float64(rows.knots[column, b])
    foot, top, end = (
        work.sums[a >> shift],
        work.sums[b >> shift],
        work.sums[(rows.knots.shape[1] - 1) >> shift],
    )
    low, slope = (low, 1 / (high - low)) if high > low else (0.0, 0.0)

    def weighed(channel: int) -> float:
        on_slope = (
            top[_TIMES_X + channel]
            - foot[_TIMES_X + channel]
            - low * (top[channel] - foot[channel])
        )
        return end[channel] - top[channel] + slope * on_slope

    squares = (
        top[_HESSIAN_X2]
        - foot[_HESSIAN_X2]
        - 2 * low * (top[_TIMES_X + HESSIAN] - foot[_TIMES_X + HESSIAN])
    )
    squares = (
        end[HESSIAN]
        - top[HESSIAN]
        + slope * slope * (squares + low * low * (top[HESSIAN] - foot[HESSIAN]))
    )
    return weighed(GRADIENT), weighed(HESSIAN), weighed(HOLDING), weighed(OWN), squares


@subroutine
def _consider_knots(
    rows: BinnedRows, costs: Penalties, work: Workspace, column: int, shift: int, payload: int
) -> None:
    n = rows.knots.shape[1] - 1
    a, b, c, d = unpacked(payload, n)
    up, down = (
        _side_sums(rows, work, column, shift, a if a <= d else n, b if a <= d else n),
        _side_sums(rows, work, column, shift, c if a <= d else n, d if a <= d else n),
    )
    sums = (
        up[0] - down[0],
        up[1] - down[1],
        up[2] - down[2],
        up[3] - down[3],
        up[4] - 2 * down[1] + down[4],
    )
    charges = edge_charges(rows, costs, column, a, b, c, d)
    _consider(rows, costs, work, FITTED | payload, sums, charges, True)


@subroutine
def _fit_side(
    rows: BinnedRows, costs: Penalties, work: Workspace, column: int, shift: int, is_falling: bool
) -> None:
    """Move one side of the best term so far over ever finer knots, or leave it open."""
    aim, about, n = work.aim[0], rows.columns[column], rows.knots.shape[1] - 1
    a, b, c, d = unpacked(aim.number, n)
    if a > d or not goes_with_sign(about.sign, aim.label, not is_falling, is_falling):
        return
    if a > 0 and d < n:
        _consider_knots(
            rows,
            costs,
            work,
            column,
            shift,
            packed(a, b, n, n, n) if is_falling else packed(0, 0, c, d, n),
        )
    first, last = (max(b, 1), n - 1) if is_falling else (1, min(c, n - 1))
    foot, top = (c, d) if is_falling else (a, b)
    step = n // 4
    while step >> shift:
        margin = min(step, n // 16)
        if top in (0, n):
            foot = top = (first + last + 1) // 2
        foot, top = (foot + step // 2) // step * step, (top + step // 2) // step * step
        reach = 2 * step
        for low in range(foot - reach, foot + reach + 1, step):
            for high in range(max(low, top - reach), top + reach + 1, step):
                one, two = min(max(low, margin), n - margin), min(max(high, margin), n - margin)
                if (
                    first <= one
                    and two <= last
                    and low >= 0
                    and high <= n
                    and (about.kind == NUMERIC or one == two)
                ):
                    payload = packed(a, b, one, two, n) if is_falling else packed(one, two, c, d, n)
                    _consider_knots(rows, costs, work, column, shift, payload)
        best = unpacked(aim.number, n)
        foot, top = (best[2], best[3]) if is_falling else (best[0], best[1])
        step //= 2


@spliced
def _fit_sides(
    rows: BinnedRows,
    costs: Penalties,
    work: Workspace,
    column: int,
    shift: int,
    start: int,
    rival: float,
) -> None:
    aim, n = work.aim[0], rows.knots.shape[1] - 1
    if start:
        _consider_knots(rows, costs, work, column, shift, start & PAYLOAD)
        is_falling = below(work.random, 2) == 1
        _fit_side(rows, costs, work, column, shift, is_falling)
    else:
        _fit_side(rows, costs, work, column, shift, np.bool_(False))
        rising = aim.gain, aim.number, aim.weight, aim.offset
        aim.gain, aim.number = -np.inf, 0
        _fit_side(rows, costs, work, column, shift, np.bool_(True))
        is_falling = aim.gain > rising[0]
        if not is_falling:
            aim.gain, aim.number, aim.weight, aim.offset = rising
    if aim.gain > rival / 3 or start:
        _fit_side(rows, costs, work, column, shift, not is_falling)
    if work.histogram[0, HOLDING] > 0:
        for payload in never(n), np.int64(0):
            _consider_knots(rows, costs, work, column, shift, payload)


@spliced
def _choose_members(
    rows: BinnedRows, costs: Penalties, work: Workspace, column: int, shift: int
) -> None:
    """Try the best category, the best two and so on; in a `LISTED` column, try each term."""
    aim, about, histogram, n_bins = (
        work.aim[0],
        rows.columns[column],
        work.histogram,
        (rows.knots.shape[1] - 1) >> shift,
    )
    is_listed, members = about.kind == LISTED, 0
    level = aim.is_centred * aim.totals[GRADIENT] / (aim.totals[HESSIAN] + 1e-9)
    gradient = linear = holding = own = square = 0.0
    for i in range(about.n_terms if is_listed else about.n_categories + 1):
        if is_listed:
            term = rows.terms[about.first_term + i]
            left, start, end, right = term.points[0], term.points[1], term.points[2], term.points[3]
            if not goes_with_sign(about.sign, aim.label, left > -np.inf, right < np.inf):
                continue
            gradient = linear = holding = own = square = 0.0
            running = rows.cumulative[column]
            for j in range(1, n_bins + 1):
                low, high = (j - 1) << shift, j << shift
                x = (running[high, 1] - running[low, 1]) / (
                    running[high, 0] - running[low, 0] + 1e-300
                )
                up = (x - left) / (start - left) if start > left else np.float64(x > left)
                down = (right - x) / (right - end) if right > end else np.float64(x <= end)
                degree = max(min(up, down, 1.0), 0.0)
                gradient, linear = (
                    gradient + degree * histogram[j, GRADIENT],
                    linear + degree * histogram[j, HESSIAN],
                )
                holding, own = (
                    holding + degree * histogram[j, HOLDING],
                    own + degree * histogram[j, OWN],
                )
                square += degree * degree * histogram[j, HESSIAN]
            number, charges = term.number, (np.float64(term.steepness), 0.0)
        else:
            best, most = 0, -np.inf
            for j in range(1, (about.n_categories + 1) * (i > 0)):
                effect = (histogram[j, GRADIENT] - level * histogram[j, HESSIAN]) / (
                    histogram[j, HESSIAN] + 1
                )
                if effect > most and not members >> (j - 1) & 1:
                    best, most = j, effect
            if best:
                members |= 1 << (best - 1)
                gradient, linear = (
                    gradient + histogram[best, GRADIENT],
                    linear + histogram[best, HESSIAN],
                )
                holding, own, square = (
                    holding + histogram[best, HOLDING],
                    own + histogram[best, OWN],
                    linear,
                )
            if histogram[0, HOLDING] == 0 and i in (0, about.n_categories):
                continue
            number, charges = (
                FITTED | members,
                (CATEGORY_STEEPNESS, set_cost(costs, about.n_categories, i)),
            )
        _consider(
            rows,
            costs,
            work,
            number,
            (gradient, linear, holding, own, square),
            charges,
            not is_listed,
        )
    if is_listed:
        aim.number &= PAYLOAD


@subroutine
def best_term(
    rows: BinnedRows, costs: Penalties, work: Workspace, column: int, start: int, rival: float
) -> float:
    """Write the column's best term for the gathered rows into the aim, and return its gain.

    A search from a term `start` goes down to the finest knots. One from 0 is rough, and gives up on
    a band if it is far behind the gain `rival`.
    """
    aim, about, n = work.aim[0], rows.columns[column], rows.knots.shape[1] - 1
    n_bins = (
        min(n, _LISTED_BINS)
        if about.kind == LISTED
        else n
        if start
        else min(n, int(costs.k[0].scan_bins))
    )
    shift = 0 if about.kind == SET else lanes.lowest(n // n_bins)
    _fill_histogram(rows, work, column, shift, about.n_categories if about.kind == SET else n_bins)
    aim.gain, aim.number = -np.inf, 0
    if about.kind in (SET, LISTED):
        _choose_members(rows, costs, work, column, shift)
    else:
        _fit_sides(rows, costs, work, column, shift, start, rival)
    return aim.gain
