"""The rows on which a new condition is judged, and their histograms."""

import numpy as np

from fuzzy_gbml.search.arrays import lanes
from fuzzy_gbml.search.arrays.draws import below
from fuzzy_gbml.search.arrays.lanes import LANES, ZERO
from fuzzy_gbml.search.summed.binning import ROUGH_BINS, BinnedRows
from fuzzy_gbml.search.summed.penalties import Penalties
from fuzzy_gbml.search.summed.votes import fire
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

_NEED = 3  # the row of `per_row` that says how much each is needed
_DAMPING = 0.15  # of a new rule's Newton step, which would overshoot on a small group
_LEAST_HESSIAN = 0.003


@subroutine
def _write_channels(rows: BinnedRows, costs: Penalties, work: Workspace, replaced: int) -> float:
    """Write each row's gradient, Hessian, evidence and need under the stem; return all the need."""
    stem, per_row, n_places = work.rules[-1], work.per_row, rows.values.shape[1]
    weights, probabilities, block_classes = rows.weights, work.probabilities, rows.block_classes
    for slot in range(2):
        fire(rows, work.rules[replaced] if slot else stem, np.int64(0), n_places, per_row, slot)
    weight = work.rules[replaced].weight if replaced >= len(probabilities) else 0.0
    work.aim[0].damping = 0.0 if weight else _DAMPING
    # Where a row is fitted exactly the loss is flat, and a side could wander over it unseen.
    least_hessian = _LEAST_HESSIAN if weight else 0.0
    least_need, needs = 0.3 * work.state[0].loss / costs.total_weight, lanes.broadcast(ZERO)
    label = stem.label
    for start in range(0, n_places, LANES):
        fired, old_vote = lanes.load(per_row, 0, start), weight * lanes.load(per_row, 1, start)
        p = lanes.load(probabilities, label, start)
        gradient = np.float32(block_classes[start // LANES] == label) - p
        hessian = p * (1 - p) + least_hessian
        share = lanes.load(weights, 0, start) * fired
        holding = lanes.load(weights, 1, start) * fired
        need = share * (lanes.maximum(gradient, 0 - gradient) + 2 * hessian) + holding * least_need
        lanes.store(per_row, GRADIENT, start, share * (gradient + hessian * old_vote))
        lanes.store(per_row, HESSIAN, start, share * fired * hessian)
        lanes.store(per_row, HOLDING, start, holding)
        lanes.store(per_row, _NEED, start, need)
        needs = needs + need
    return np.float64(lanes.total(needs))


@subroutine
def gather(
    rows: BinnedRows, costs: Penalties, work: Workspace, replaced: int, n_wanted: float
) -> None:
    """Pick the rows on which the stem fires, and write their channels.

    The stem is the last of `work.rules`. If it is to become rule `replaced`, that rule's votes are
    added to what is sought. Of more than `n_wanted` rows, the better fitted are thinned out.
    """
    aim, stem, per_row, picked = work.aim[0], work.rules[-1], work.per_row, work.picked
    need, n_places = _write_channels(rows, costs, work, replaced), rows.values.shape[1]
    rate = np.float32(min(n_wanted / (need + 1e-9), 1e20) if n_wanted < n_places else 1e20)
    offset, n_picked, picked_rows, luck = below(work.random, 1024), 0, work.picked_rows, rows.luck
    for start in range(0, n_places, LANES):
        is_own = np.float32(rows.block_classes[start // LANES] == stem.label)
        chances = lanes.minimum(lanes.load(per_row, _NEED, start) * rate, 1)
        lanes.store(per_row, _NEED, start, 1 / chances)
        mask = lanes.greater(chances, lanes.load(luck, 0, start + offset))
        while mask:
            row, place = np.uint64(start + lanes.lowest(mask)), np.uint64(n_picked)
            for channel in range(OWN):
                picked[place, channel] = per_row[channel, row] * per_row[_NEED, row]
            picked[place, OWN] = picked[place, HOLDING] * is_own
            picked_rows[place], n_picked, mask = row, n_picked + 1, mask & (mask - 1)
    aim.n_picked, aim.label, aim.shrinkage = n_picked, stem.label, stem.shrinkage
    aim.is_alone = stem.length == 0


@inlined
def _clear(histogram: np.ndarray, n_bins: int) -> None:
    for i in range(n_bins):
        for channel in range(4):
            histogram[i, channel] = 0


@subroutine
def fill_rough_histograms(rows: BinnedRows, work: Workspace, n_columns: int) -> None:
    """Add the picked rows up for each of `work.columns`, at multiples of `ROUGH_BINS`.

    Going through the columns of one row keeps an addition from waiting for the one before.
    """
    histogram, picked, picked_rows, columns = (
        work.histogram,
        work.picked,
        work.picked_rows,
        work.columns,
    )
    _clear(histogram, n_columns * ROUGH_BINS)
    for i in range(work.aim[0].n_picked):
        bins, channels = rows.rough_bins[picked_rows[np.uint64(i)]], lanes.load_four(picked, i)
        for place in range(n_columns):
            lanes.add_four(
                histogram, place * ROUGH_BINS + bins[columns[np.uint64(place)]], channels
            )


@subroutine
def fill_histogram(rows: BinnedRows, work: Workspace, column: int) -> None:
    """Add the picked rows up in one column's finest bins."""
    histogram, picked, picked_rows, bins = (
        work.histogram,
        work.picked,
        work.picked_rows,
        rows.bins[column],
    )
    _clear(histogram, rows.knots.shape[1])
    for i in range(work.aim[0].n_picked):
        lanes.add_four(
            histogram, np.int64(bins[picked_rows[np.uint64(i)]]), lanes.load_four(picked, i)
        )


@inlined
def mean_in_bin(rows: BinnedRows, column: int, shift: int, i: int) -> float:
    """Return the mean of the values in bin i, where a bin spans 2^shift knots."""
    low, high = rows.cumulative[column, (i - 1) << shift], rows.cumulative[column, i << shift]
    return (high[1] - low[1]) / (high[0] - low[0] + 1e-300)


@subroutine
def add_up(rows: BinnedRows, work: Workspace, column: int, shift: int, n_bins: int) -> None:
    """Write the running sums and the totals of the aim's histogram."""
    aim, sums, middle = work.aim[0], work.sums, n_bins // 2
    histogram = work.histogram[aim.first_bin :]
    for channel in range(sums.shape[1]):
        sums[middle, channel] = 0
    # Summing outwards from the middle keeps an outlier's large squares away from all other bins.
    for step in range(n_bins):
        is_above = step >= middle
        i = step + 1 if is_above else middle - step
        target, source, sign = (i, i - 1, 1.0) if is_above else (i - 1, i, -1.0)
        x, new, old = mean_in_bin(rows, column, shift, i), sums[target], sums[source]
        for channel in range(4):
            new[channel] = old[channel] + sign * histogram[i, channel]
            new[TIMES_X + channel] = old[TIMES_X + channel] + sign * histogram[i, channel] * x
        new[HESSIAN_X2] = old[HESSIAN_X2] + sign * histogram[i, HESSIAN] * x * x
    for channel in range(4):
        aim.missing[channel] = histogram[0, channel]
        aim.totals[channel] = sums[n_bins, channel] - sums[0, channel] + histogram[0, channel]
