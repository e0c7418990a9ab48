"""Kernels that learn rules and classify rows, a tile of rows at a time.

A whole batch is run on each tile, so its memberships and scores are computed once and stay in the
cache. Nothing is kept per row and rule, so memory does not grow with their product.
"""

from typing import Any, NamedTuple

import numpy as np

from fuzzy_gbml.search.arrays import lanes
from fuzzy_gbml.search.arrays.lanes import LANES
from fuzzy_gbml.search.arrays.pool import Pool, RuleSets
from fuzzy_gbml.search.arrays.rows import Rows, tile_blocks_for
from fuzzy_gbml.terms.terms import fill_memberships
from fuzzy_gbml.utils.jit import batch_kernel, inlined

# Up to this size the memberships of all tiles are kept; past it, recomputing beats fetching.
_KEPT_MEMBERSHIP_BYTES = 16_000_000
_SCORED_RULES = 1024
# Ends a list of lines. LLVM would unroll a counted loop, which costs more than it gains on so few.
END = -1


class Workspace(NamedTuple):
    """One thread's scratch arrays."""

    memberships: np.ndarray  # (tiles kept x terms, rows in a tile)
    membership_tiles: np.ndarray  # (tiles kept x terms,) the tile that each line holds now
    scores: np.ndarray  # (lines, rows in a tile) rules' tagged scores on this tile
    scored_rules: np.ndarray  # (lines,) the rule that each line holds
    rule_lines: np.ndarray  # (pool capacity,) the line where a rule's scores were last put
    scored: np.ndarray  # (2,) the tile that `scores` is for, or -1, and its lines in use
    set_lines: np.ndarray  # the lines of one set's rules, and then `END`
    term_lines: np.ndarray  # the lines of one rule's terms, and then `END`


def new_workspace(rows: Rows, pool: Pool, max_rules: int) -> Workspace:
    """Return scratch arrays for these rows and rules."""
    n_terms = len(rows.term_columns)
    width, n_tiles = rows.tile_blocks * LANES, rows.n_tiles
    tiles_kept = n_tiles if 4 * n_terms * n_tiles * width <= _KEPT_MEMBERSHIP_BYTES else 1
    n_lines = _SCORED_RULES + max_rules
    return Workspace(
        memberships=lanes.aligned_empty((tiles_kept * n_terms, width), np.float32),
        membership_tiles=np.full(tiles_kept * n_terms, -1, np.int32),
        scores=lanes.aligned_empty((n_lines, width), np.uint32),
        scored_rules=np.zeros(n_lines, np.int32),
        rule_lines=np.zeros(len(pool.lengths), np.uint32),
        scored=np.array([-1, 0]),
        set_lines=np.zeros(max_rules + 1, np.int64),
        term_lines=np.zeros(pool.terms.shape[1] + 1, np.int64),
    )


def workspace_bytes(n_terms: int, n_rows: int, max_rules: int) -> int:
    """Return an upper estimate of a workspace's size."""
    line = 4 * LANES * tile_blocks_for(n_rows // LANES)
    return max(_KEPT_MEMBERSHIP_BYTES, n_terms * line) + (_SCORED_RULES + max_rules) * line


@inlined
def _find_memberships(rows: Rows, pool: Pool, work: Workspace, rule: int, tile: int) -> None:
    """Point `term_lines` at the rule's memberships on this tile."""
    n_terms = len(rows.term_columns)
    first_line = tile * n_terms if len(work.memberships) > n_terms else 0
    work.term_lines[pool.lengths[rule]] = END
    for i in range(pool.lengths[rule]):
        term = np.int64(pool.terms[rule, i])
        line = work.term_lines[i] = first_line + term
        if work.membership_tiles[line] != tile:
            work.membership_tiles[line] = tile
            start = tile * rows.tile_blocks * LANES
            column = rows.values[rows.term_columns[term]][start : start + rows.tile_blocks * LANES]
            fill_memberships(column, rows.term_shapes, term, work.memberships[line])


@inlined
def _times_compatibility(factor: Any, work: Workspace, start: int) -> Any:
    """Multiply by the memberships that `term_lines` points at, on one block of the tile."""
    i = 0
    while work.term_lines[i] != END:
        factor = lanes.multiply(factor, lanes.load(work.memberships, work.term_lines[i], start))
        i += 1
    return factor


@batch_kernel
def add_coverage(
    work: Workspace,
    first_tile: int,
    stop_tile: int,
    rows: Rows,
    pool: Pool,
    first_rule: int,
    coverage: np.ndarray,
) -> None:
    """Add to ``coverage[i, c]`` rule ``first_rule + i``'s compatibility with class c's rows."""
    for tile in range(first_tile, stop_tile):
        first = tile * rows.tile_blocks
        labels = rows.block_classes[first : first + rows.tile_blocks]
        for i in range(len(coverage)):
            _find_memberships(rows, pool, work, first_rule + i, tile)
            covered = lanes.broadcast(np.float32(0))
            for block in range(len(labels)):
                present = lanes.load(rows.present, 0, (first + block) * LANES)
                covered = lanes.add(covered, _times_compatibility(present, work, block * LANES))
                if block + 1 == len(labels) or labels[block + 1] != labels[block]:
                    coverage[i, labels[block]] += lanes.total(covered)
                    covered = lanes.broadcast(np.float32(0))


@inlined
def _score(rows: Rows, pool: Pool, work: Workspace, rule: int, tile: int, line: int) -> None:
    """Write the rule's weight x compatibility, tagged on the rows of other classes."""
    labels = rows.block_classes[tile * rows.tile_blocks : (tile + 1) * rows.tile_blocks]
    _find_memberships(rows, pool, work, rule, tile)
    weight, label = lanes.broadcast(pool.weights[rule]), pool.classes[rule]
    for block in range(len(labels)):
        score = _times_compatibility(weight, work, block * LANES)
        is_wrong = np.uint32(labels[block] != label)
        lanes.store(work.scores, line, block * LANES, lanes.tagged(score, is_wrong))
    work.scored_rules[line], work.rule_lines[rule] = rule, line


@inlined
def find_scores(
    rows: Rows, pool: Pool, work: Workspace, sets: RuleSets, member: int, tile: int
) -> None:
    """Point `set_lines` at the set's scores on this tile."""
    size, n_lines = sets.sizes[member], work.scored[1]
    if work.scored[0] != tile or n_lines + size > len(work.scores):
        n_lines = 0
    work.set_lines[size] = END
    for place in range(size):
        rule = np.int64(sets.rules[member, place])
        line = np.int64(work.rule_lines[rule])
        if line >= n_lines or work.scored_rules[line] != rule:
            line = n_lines
            _score(rows, pool, work, rule, tile, line)
            n_lines += 1
        work.set_lines[place] = line
    work.scored[0], work.scored[1] = tile, n_lines


@inlined
def _best_scores(work: Workspace, start: int) -> Any:
    """Return the largest tagged score among `set_lines`, on one block of the tile.

    The tag puts a wrong class just above an equal right one, and the start value above a score of
    0, so this one maximum leaves errors, ties and uncovered rows tagged.
    """
    best, place = lanes.broadcast(np.uint32(1)), 0
    while work.set_lines[place] != END:
        best = lanes.maximum(best, lanes.load(work.scores, work.set_lines[place], start))
        place += 1
    return best


@batch_kernel
def classify(
    work: Workspace,
    first_tile: int,
    stop_tile: int,
    rows: Rows,
    pool: Pool,
    sets: RuleSets,
    members: np.ndarray,
    missed: np.ndarray,
    tally: np.ndarray,
) -> None:
    """Classify the rows with each set ``members[i]``.

    If `missed` is empty, add the weight of the rows that the set misses to ``tally[i, 0]``.
    Otherwise write their masks into ``missed[i]``, and add to ``tally[i, j]`` the weight of the
    rows that rule j wins and gets right.
    """
    for tile in range(first_tile, stop_tile):
        blocks = slice(tile * rows.tile_blocks, (tile + 1) * rows.tile_blocks)
        masks, weights = rows.block_masks[blocks], rows.block_weights[blocks]
        for i in range(len(members)):
            find_scores(rows, pool, work, sets, members[i], tile)
            if len(missed) == 0:
                error = 0
                for block in range(len(masks)):
                    wrong = lanes.tags(_best_scores(work, block * LANES)) & masks[block]
                    error += lanes.count(wrong) * weights[block]
                tally[i, 0] += error
                continue
            missed_here, fitness = missed[i][blocks], tally[i]
            for block in range(len(masks)):
                best = _best_scores(work, block * LANES)
                missed_here[block] = wrong = lanes.tags(best) & masks[block]
                unclaimed, place = masks[block] ^ wrong, 0
                while work.set_lines[place] != END:
                    scores = lanes.load(work.scores, work.set_lines[place], block * LANES)
                    won = lanes.equal(scores, best) & unclaimed
                    unclaimed ^= won
                    fitness[place] += lanes.count(won) * weights[block]
                    place += 1
