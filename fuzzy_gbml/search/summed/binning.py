"""The rows as the summed scorer's kernels read them: scaled, and binned between the knots."""

from typing import NamedTuple

import numpy as np

from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.search.arrays.lanes import aligned_empty
from fuzzy_gbml.search.arrays.rows import RowOrder
from fuzzy_gbml.search.summed.axes import Axes
from fuzzy_gbml.search.summed.codes import (
    FITTED,
    GAP_SHIFT,
    LISTED,
    MEAN,
    MOST_MEMBERS,
    NUMERIC,
    RANKED,
    SET,
    packed,
)
from fuzzy_gbml.search.summed.penalties import LEAST_Z, MOST_LISTED_STEEPNESS
from fuzzy_gbml.terms.knots import SCALE
from fuzzy_gbml.utils.limits import check_memory

COLUMN = np.dtype(
    [
        *((name, np.int64) for name in ("kind", "sign", "first_term", "n_terms", "rough_shift")),
        ("n_categories", np.int64),  # 0 unless they have no order, and sets of them have a cost
        ("gap_share", np.float64),
    ]
)
# A listed term. `number` is its fitted twin's, or its own in a `LISTED` column.
TERM = np.dtype(
    [
        ("number", np.int64),
        ("points", np.float32, 4),
        ("mean", np.float32),
        ("steepness", np.float32),
    ]
)
ROUGH_BINS = MOST_MEMBERS + 1
_FARTHEST = 1e15  # in float32, a square of this is still finite


class BinnedRows(NamedTuple):
    """The rows in a `RowOrder`. Bin i is above knot i - 1 and up to knot i; bin 0 is missing."""

    values: np.ndarray  # (columns, places) scaled, or a category's code or rank
    bins: np.ndarray  # (columns, places) in a `SET` column, 1 + the code
    rough_bins: np.ndarray  # (places, columns) each spans 2^rough_shift of the bins
    weights: np.ndarray  # (2, places) in the loss, and as evidence of a rule's truth
    block_classes: np.ndarray
    priors: np.ndarray  # (classes,) shares of the evidence
    knots: np.ndarray  # (columns, knots + 1) scaled
    cumulative: (
        np.ndarray
    )  # (columns, knots + 1, 2) up to each knot: the share of values, their sum
    columns: np.ndarray  # of `COLUMN`
    contrary: np.ndarray  # (columns, classes) masks of the categories in which each is rare
    searched: np.ndarray  # the columns that can tell rows apart
    terms: np.ndarray  # of `TERM`
    luck: np.ndarray  # (1, places + 1024) uniform draws


def bin_rows(
    data: TrainingData, axes: Axes, loss_weights: np.ndarray, evidence: np.ndarray
) -> BinnedRows:
    """Lay a table out."""
    order, (n_columns, n_edges) = RowOrder.of(data.labels), axes.knots.shape
    n_places = len(order.source)
    check_memory(
        n_columns * (7 * n_places + 24 * n_edges), f"Binning {n_places:,} x {n_columns:,} values"
    )
    centres, scales = _scaling(axes)
    knots = _scaled(axes.knots, centres[:, None], scales[:, None])
    values, bins = (
        aligned_empty((n_columns, n_places), np.float32),
        np.empty((n_columns, n_places), np.uint16),
    )
    weights, cumulative = (
        aligned_empty((2, n_places), np.float32),
        np.zeros((n_columns, n_edges, 2)),
    )
    weights[:] = order.weights(loss_weights), order.weights(evidence)
    columns, starts = np.zeros(n_columns, COLUMN), axes.terms.column_starts(n_columns)
    columns["kind"], columns["sign"] = axes.kinds, axes.signs
    columns["first_term"], columns["n_terms"] = starts[:-1], np.diff(starts)
    n_rough = np.where(axes.kinds == LISTED, min(32, axes.n_knots), 16)
    columns["rough_shift"] = np.where(axes.kinds == SET, 0, np.log2(axes.n_knots // n_rough))
    rough_bins = np.empty((n_places, n_columns), np.uint8)
    for i, column in enumerate(data.values.T):
        values[i] = _scaled(column, centres[i], scales[i])[order.source]
        is_gap = np.isnan(values[i])
        if i in axes.ranks:
            values[i, ~is_gap] = axes.ranks[i][values[i, ~is_gap].astype(int)]
        present = np.where(is_gap, 0, values[i])
        bins[i] = (
            present + 1 if axes.kinds[i] == SET else knots[i].searchsorted(present)
        ) * ~is_gap
        rough_bins[:, i] = -(-bins[i].astype(np.int16) >> int(columns["rough_shift"][i]))
        shares = np.bincount(bins[i], weights[1], n_edges)
        sums = np.bincount(
            bins[i], weights[1] * present.clip(knots[i, 1], knots[i, -2]).astype(float), n_edges
        )
        cumulative[i, 1:] = np.column_stack([shares[1:], sums[1:]]).cumsum(axis=0) / (
            shares[1:].sum() or 1
        )
        columns["gap_share"][i] = shares[0] / shares.sum()
        is_nominal = i not in data.columns.orders and not axes.signs[i]
        columns["n_categories"][i] = len(data.columns.categories[i] or ()) * is_nominal
    # A column of ticks and blanks has no terms, and yet tells rows apart.
    has_gaps = (columns["gap_share"] > 0) & (columns["gap_share"] < 1) & (axes.kinds != LISTED)
    totals = np.bincount(data.labels, evidence)
    priors = totals / totals.sum()
    return BinnedRows(
        values,
        bins,
        rough_bins,
        weights,
        order.block_classes,
        priors,
        knots,
        cumulative,
        columns,
        _contrary_categories(data, axes, evidence, priors),
        np.flatnonzero((columns["n_terms"] > 0) | has_gaps),
        _listed_terms(axes, centres, scales, knots),
        np.random.default_rng(0).random((1, n_places + 1024), np.float32),
    )


def _contrary_categories(
    data: TrainingData, axes: Axes, evidence: np.ndarray, priors: np.ndarray
) -> np.ndarray:
    """Mark the categories in which a class is rarer than in the table, by more than chance."""
    n_classes = len(priors)
    masks = np.zeros((len(axes.kinds), n_classes), np.int64)
    for i in np.flatnonzero(axes.kinds == SET):
        codes = np.nan_to_num(data.values[:, i], nan=-1).astype(int) + 1
        counts = np.bincount(codes * n_classes + data.labels, evidence, ROUGH_BINS * n_classes)
        counts = counts.reshape(ROUGH_BINS, n_classes)[1:]
        expected = counts.sum(axis=1, keepdims=True) * priors
        is_rare = expected - counts > LEAST_Z * np.sqrt(expected * (1 - priors))
        masks[i] = (1 << np.arange(MOST_MEMBERS)) @ is_rare
    return masks


def _scaling(axes: Axes) -> tuple[np.ndarray, np.ndarray]:
    """Return centres and scales under which float32 tells each column's knots apart."""
    n, is_numeric = axes.n_knots, np.isin(axes.kinds, [NUMERIC, LISTED])
    inner, whole = (axes.knots[:, n - at] - axes.knots[:, at] for at in (n // 4, 1))
    scales = np.where(inner > 0, inner, np.where(whole > 0, whole, 1))
    return np.where(is_numeric, axes.knots[:, n // 2], 0), np.where(is_numeric, scales, 1)


def _scaled(values: np.ndarray, centres: np.ndarray, scales: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        scaled = ((values - centres) / scales).clip(-_FARTHEST, _FARTHEST)
    return np.where(np.isinf(values), values, scaled).astype(np.float32)


def _listed_terms(
    axes: Axes, centres: np.ndarray, scales: np.ndarray, knots: np.ndarray
) -> np.ndarray:
    terms, n, starts = (
        np.zeros(len(axes.terms), TERM),
        axes.n_knots,
        axes.terms.column_starts(len(knots)),
    )
    on_scale = [packed.py_func(*corners, n) for corners in (SCALE * (n // 16)).tolist()]
    for i, kind in enumerate(axes.kinds.tolist()):
        own, items = terms[starts[i] : starts[i + 1]], axes.terms.items[starts[i] : starts[i + 1]]
        if not items:
            continue
        if kind == LISTED:
            points = _scaled(np.array([term.breakpoints for term in items]), centres[i], scales[i])
            # In the kernels a step lies just above its point, and a user's term includes its foot.
            is_upright = (points[:, 0] == points[:, 1]) & np.isfinite(points[:, 0])
            points[is_upright, :2] = np.nextafter(points[is_upright, :2], np.float32(-np.inf))
            with np.errstate(divide="ignore", invalid="ignore"):
                narrowest = np.fmin(points[:, 1] - points[:, 0], points[:, 3] - points[:, 2])
                own["steepness"] = np.nan_to_num((knots[i, -2] - knots[i, 1]) / narrowest).clip(
                    1, MOST_LISTED_STEEPNESS
                )
            own["number"], own["points"] = np.arange(1, len(own) + 1), points
            own["mean"] = [term.when_missing for term in items]
            continue
        if kind == RANKED:
            above = knots[i].searchsorted(axes.ranks[i])
            payloads = packed.py_func(above - 1, above - 1, above, above, n)
        else:
            payloads = np.array(on_scale) if kind == NUMERIC else 1 << np.arange(len(own))
        own["number"] = FITTED | MEAN << GAP_SHIFT | payloads
    return terms
