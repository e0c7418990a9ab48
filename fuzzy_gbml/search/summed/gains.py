"""What a term would gain as the stem's next condition, by one Newton step on its weight."""

import numpy as np

from fuzzy_gbml.search.summed.binning import BinnedRows
from fuzzy_gbml.search.summed.codes import FITTED, GAP_SHIFT, MEAN, unpacked
from fuzzy_gbml.search.summed.conditions import edge_charges
from fuzzy_gbml.search.summed.penalties import Penalties
from fuzzy_gbml.search.summed.workspace import (
    GRADIENT,
    HESSIAN,
    HESSIAN_X2,
    HOLDING,
    OWN,
    TIMES_X,
    Workspace,
)
from fuzzy_gbml.utils.jit import inlined, subroutine

# An untrue term's gain is lowered by this, so that it still shows the way to a true one.
UNTRUE = 1e9
# Over the values: the four channels times the membership, and the Hessian times its square.
TermSums = tuple[float, float, float, float, float]
_SQUARES = 4
_LENIENCY = 0.36  # the share of a true rule's evidence that a screened term must show


@inlined
def _looks_true(
    rows: BinnedRows, costs: Penalties, work: Workspace, n_holding: float, n_own: float
) -> bool:
    """Screen leniently: degrees stand for the rows that hold, and the fit checks exactly."""
    aim = work.aim[0]
    prior, may_turn = rows.priors[aim.label], aim.is_alone and len(rows.priors) == 2
    excess = n_own - prior * n_holding
    n_judged = min(n_holding, aim.totals[HOLDING] - n_holding) if may_turn else n_holding
    least = _LENIENCY * costs.least_evidence[aim.label]
    return excess * abs(excess) > least * prior * (1 - prior) * n_judged


@inlined
def _beyond_stem(
    work: Workspace, gradient: float, linear: float, squares: float
) -> tuple[float, float, float]:
    """Return a term's mean, and its two derivatives without what the stem alone could explain."""
    aim = work.aim[0]
    mean = linear * aim.is_centred / (aim.totals[HESSIAN] + 1e-9)
    return mean, gradient - mean * aim.totals[GRADIENT], max(squares - mean * linear, 0.0)


@inlined
def consider(
    rows: BinnedRows,
    costs: Penalties,
    work: Workspace,
    number: int,
    sums: TermSums,
    charges: tuple[float, float],
) -> None:
    """Keep a term in the aim if it is the best so far. `charges` are its steepness and cost."""
    aim = work.aim[0]
    gaps, totals, has_gaps = aim.missing, aim.totals, aim.missing[HOLDING] > 0
    shrinkage = (aim.shrinkage + costs.shrinkage * charges[0]) * work.state[0].noise
    for gap_code in range(0 if has_gaps and number >= FITTED else MEAN, MEAN + 1):
        degree = np.float64(gap_code)
        if gap_code == MEAN:
            degree = sums[HOLDING] / (totals[HOLDING] - gaps[HOLDING] + 1e-9) if has_gaps else 0.0
        mean, gradient, hessian = _beyond_stem(
            work,
            sums[GRADIENT] + degree * gaps[GRADIENT],
            sums[HESSIAN] + degree * gaps[HESSIAN],
            sums[_SQUARES] + degree * degree * gaps[HESSIAN],
        )
        pull = max(gradient - shrinkage, 0.0)
        weight = pull / (hessian + shrinkage * costs.ridge + 2 * aim.damping * pull + 1e-9)
        gain = pull * weight / 2 - charges[1] - costs.unit * (gap_code != MEAN)
        if gain > aim.gain and aim.needs_truth:
            n_holding, n_own = (
                sums[HOLDING] + degree * gaps[HOLDING],
                sums[OWN] + degree * gaps[OWN],
            )
            gain -= UNTRUE * (not _looks_true(rows, costs, work, n_holding, n_own))
        if gain > aim.gain:
            aim.gain, aim.weight = gain, weight
            aim.number = number | gap_code << GAP_SHIFT if number >= FITTED else number
            aim.offset = (
                aim.is_centred * totals[GRADIENT] / (totals[HESSIAN] + 1e-9) - weight * mean
            )


@inlined
def _side_sums(
    rows: BinnedRows, work: Workspace, column: int, shift: int, a: int, b: int
) -> TermSums:
    """Return the sums of a side that rises from knot a to knot b."""
    low, high = np.float64(rows.knots[column, a]), np.float64(rows.knots[column, b])
    foot, top = work.sums[a >> shift], work.sums[b >> shift]
    end = work.sums[(rows.knots.shape[1] - 1) >> shift]
    low, slope = (low, 1 / (high - low)) if high > low else (0.0, 0.0)

    def on_slope(channel: int) -> float:
        return top[channel] - foot[channel]

    def weighed(channel: int) -> float:
        sloped = slope * (on_slope(TIMES_X + channel) - low * on_slope(channel))
        return end[channel] - top[channel] + sloped

    squares = on_slope(HESSIAN_X2) + low * (
        low * on_slope(HESSIAN) - 2 * on_slope(TIMES_X + HESSIAN)
    )
    squares = end[HESSIAN] - top[HESSIAN] + slope * slope * squares
    return weighed(GRADIENT), weighed(HESSIAN), weighed(HOLDING), weighed(OWN), squares


@subroutine
def consider_knots(
    rows: BinnedRows, costs: Penalties, work: Workspace, column: int, shift: int, payload: int
) -> None:
    """Consider a trapezoid, which is one rising side less another."""
    aim, n = work.aim[0], rows.knots.shape[1] - 1
    a, b, c, d = knots = unpacked(payload, n)
    if a > d:  # no value meets it
        a = b = c = d = n
    up = _side_sums(rows, work, column, shift, a, b)
    down = _side_sums(rows, work, column, shift, c, d) if c < n else (0.0, 0.0, 0.0, 0.0, 0.0)
    squares = up[_SQUARES] - 2 * down[HESSIAN] + down[_SQUARES]
    sums = up[0] - down[0], up[1] - down[1], up[2] - down[2], up[3] - down[3], squares
    # Most terms fall short of the best even before they are charged.
    _, gradient, hessian = _beyond_stem(work, sums[GRADIENT], sums[HESSIAN], squares)
    is_short = gradient * abs(gradient) < 2 * hessian * aim.gain
    if not (is_short and aim.gain > 0 and aim.missing[HOLDING] == 0):
        charges = edge_charges(rows, costs, column, knots[0], knots[1], knots[2], knots[3])
        consider(rows, costs, work, FITTED | payload, sums, charges)
