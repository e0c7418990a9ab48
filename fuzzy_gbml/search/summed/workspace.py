"""One thread's scratch arrays, which hold the set that it is working on."""

from typing import NamedTuple

import numpy as np

from fuzzy_gbml.search.arrays.lanes import LANES, aligned_empty
from fuzzy_gbml.search.summed.binning import ROUGH_BINS, BinnedRows

LONGEST_RULE = 8
TILE = 16 * LANES
# A rule is in the set; is tried for it; is in it, but has no class yet; or is about to go.
KEPT, CANDIDATE, UNPLACED, DROPPED = range(4)

# The first entries of `Workspace.rules`, one per class, have no conditions: they are base votes.
RULE = np.dtype(
    [
        ("conditions", np.int64, LONGEST_RULE),
        *((name, np.int64) for name in ("length", "label", "status", "is_free")),
        ("coupled_to", np.int64),  # the last rule before it that shares a Hessian entry, or -1
        *(
            (name, np.float64)
            for name in ("weight", "previous", "gradient", "cost", "shrinkage", "n_holding")
        ),
        # Per condition: where it starts to rise and how fast, the same for its fall, and a gap's
        # degree.
        ("shapes", np.float32, (LONGEST_RULE, 5)),
    ]
)
SET_STATE = np.dtype(
    [
        *((name, np.int64) for name in ("size", "else_class")),
        *((name, np.float64) for name in ("loss", "error", "noise")),
    ]
)
# What a term is sought for, and the best so far.
AIM = np.dtype(
    [
        *(
            (name, np.int64)
            for name in ("label", "n_picked", "first_bin", "is_centred", "needs_truth", "is_alone")
        ),
        ("totals", np.float64, 4),
        ("missing", np.float64, 4),  # the channels of the rows that lack a value
        *((name, np.float64) for name in ("damping", "shrinkage", "gain", "weight", "offset")),
        ("number", np.int64),
    ]
)
# The channels of a histogram.
GRADIENT, HESSIAN, HOLDING, OWN = range(4)
# Its running sums hold those, those times x from here on, and then the Hessian times x^2.
TIMES_X, HESSIAN_X2 = 4, 8
_COLUMNS_AT_ONCE = 32


class Workspace(NamedTuple):
    """After `score_rows`, these describe the set in `rules`."""

    rules: np.ndarray  # of `RULE`; the last is scratch
    state: np.ndarray  # (1,) of `SET_STATE`
    aim: np.ndarray  # (1,) of `AIM`
    random: np.ndarray  # (1,) the state of the draws
    probabilities: np.ndarray  # (classes, places)
    holds: np.ndarray  # (rules, blocks) masks of the rows for which each holds
    matrix: np.ndarray  # (rules + 1, rules + 1) the Hessian
    firing: np.ndarray  # (rules, TILE)
    per_tile_row: np.ndarray  # (3, TILE)
    per_row: np.ndarray  # (4, places)
    picked_rows: np.ndarray
    picked: np.ndarray  # (places, 4) their channels
    columns: np.ndarray  # those that are being screened
    histogram: np.ndarray  # (bins, 4) of one column, or the rough ones of several
    sums: np.ndarray  # (knots + 1, 9)


def n_slots(n_classes: int, max_rules: int) -> int:
    """Return the entries of `rules`: the base votes, a full set, candidates and a stem."""
    return n_classes + max_rules + max_rules // 2 + LONGEST_RULE + 2


def workspace_bytes(rows: BinnedRows, max_rules: int) -> int:
    """Return about the size of a workspace."""
    n, n_places = n_slots(len(rows.priors), max_rules), rows.values.shape[1]
    return n_places * (4 * len(rows.priors) + 36 + n // 8) + 4 * n * (2 * n + TILE)


def new_workspace(rows: BinnedRows, max_rules: int) -> Workspace:
    """Return scratch arrays for these rows."""
    n_classes, n_places, n_edges = len(rows.priors), rows.values.shape[1], rows.knots.shape[1]
    n = n_slots(n_classes, max_rules)
    workspace = Workspace(
        rules=np.zeros(n, RULE),
        state=np.zeros(1, SET_STATE),
        aim=np.zeros(1, AIM),
        random=np.zeros(1, np.uint64),
        probabilities=aligned_empty((n_classes, n_places), np.float32),
        holds=np.zeros((n, n_places // LANES), np.uint32),
        matrix=np.zeros((n + 1, n + 1)),
        firing=aligned_empty((n, TILE), np.float32),
        per_tile_row=aligned_empty((3, TILE), np.float32),
        per_row=aligned_empty((4, n_places), np.float32),
        picked_rows=np.empty(n_places, np.uint32),
        picked=aligned_empty((n_places, 4), np.float32),
        columns=np.empty(_COLUMNS_AT_ONCE, np.uint32),
        histogram=aligned_empty((max(n_edges, _COLUMNS_AT_ONCE * ROUGH_BINS), 4), np.float32),
        sums=np.zeros((n_edges, 9)),
    )
    workspace.holds[:n_classes] = 0xFFFFFFFF  # the base votes
    return workspace
