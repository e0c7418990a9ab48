"""Kernels that learn rules and classify rows, a tile of rows at a time.

A whole batch is run on each tile, so its memberships and scores are computed once and stay in the
cache. Nothing is kept per row and rule, so memory does not grow with their product.
"""

from typing import Any, NamedTuple

import numpy as np

from fuzzy_gbml.compiling import inlined, lean_kernel
from fuzzy_gbml.search import lanes
from fuzzy_gbml.search.lanes import LANES
from fuzzy_gbml.search.pool import Pool, RuleSets
from fuzzy_gbml.search.rows import Rows
from fuzzy_gbml.terms import fill_memberships

TILE_BLOCKS = 16
# Up to this size the memberships of all tiles are kept; past it, recomputing beats fetching.
_KEPT_MEMBERSHIP_BYTES = 16_000_000
_SCORED_RULES = 1024


class Workspace(NamedTuple):
    """One thread's scratch arrays."""

    memberships: np.ndarray  # (tiles kept x terms, rows in a tile)
    membership_tiles: np.ndarray  # (tiles kept x terms,) the tile that each line holds now
    scores: np.ndarray  # (lines, rows in a tile) rules' tagged scores on this tile
    scored_rules: np.ndarray  # (lines,) the rule that each line holds
    rule_lines: np.ndarray  # (pool capacity,) the line where a rule's scores were last put
    set_lines: np.ndarray  # (max rules,) the lines of one set's rules
    term_lines: np.ndarray  # (longest rule,) the lines of one rule's terms


def new_workspace(rows: Rows, pool: Pool, max_rules: int) -> Workspace:
    """Return scratch arrays for these rows and rules."""
    n_terms, n_blocks = len(rows.term_columns), len(rows.block_classes)
    width = min(TILE_BLOCKS, n_blocks) * LANES
    n_tiles = -(-n_blocks // TILE_BLOCKS)
    tiles_kept = n_tiles if 4 * n_terms * n_tiles * width <= _KEPT_MEMBERSHIP_BYTES else 1
    n_lines = _SCORED_RULES + max_rules
    return Workspace(
        memberships=lanes.aligned_empty((tiles_kept * n_terms, width), np.float32),
        membership_tiles=np.full(tiles_kept * n_terms, -1, np.int32),
        scores=lanes.aligned_empty((n_lines, width), np.uint32),
        scored_rules=np.zeros(n_lines, np.int32),
        rule_lines=np.zeros(len(pool.lengths), np.uint32),
        set_lines=np.zeros(max_rules, np.uint32),
        term_lines=np.zeros(pool.terms.shape[1], np.uint32),
    )


def workspace_bytes(n_terms: int, n_rows: int, max_rules: int) -> int:
    """Return an upper estimate of a workspace's size."""
    line = 4 * min(TILE_BLOCKS * LANES, n_rows)
    return max(_KEPT_MEMBERSHIP_BYTES, n_terms * line) + (_SCORED_RULES + max_rules) * line


@inlined
def _find_memberships(rows: Rows, pool: Pool, work: Workspace, rule: int, tile: int) -> int:
    """Point `term_lines` at the rule's memberships on this tile, and return its length."""
    n_terms = len(rows.term_columns)
    first_line = tile * n_terms if len(work.memberships) > n_terms else 0
    length = pool.lengths[rule]
    for i in range(length):
        term = np.int64(pool.terms[rule, i])
        line = work.term_lines[i] = np.uint32(first_line + term)
        if work.membership_tiles[line] != tile:
            work.membership_tiles[line] = tile
            start = tile * TILE_BLOCKS * LANES
            column = rows.values[rows.term_columns[term]][start : start + TILE_BLOCKS * LANES]
            fill_memberships(column, rows.term_shapes, term, work.memberships[line])
    return length


@inlined
def _times_compatibility(factor: Any, work: Workspace, length: int, start: int) -> Any:
    """Multiply by the memberships that `term_lines` points at, on one block of the tile."""
    for i in range(length):
        factor = lanes.multiply(factor, lanes.load(work.memberships, work.term_lines[i], start))
    return factor


@inlined
def _blocks_of(rows: Rows, tile: int) -> tuple[int, int]:
    """Return a tile's first block and its number of blocks."""
    first = tile * TILE_BLOCKS
    return first, min(TILE_BLOCKS, len(rows.block_classes) - first)


@lean_kernel
def add_coverage(
    work: Workspace,
    first_tile: int,
    stop_tile: int,
    rows: Rows,
    pool: Pool,
    first_rule: int,
    coverage: np.ndarray,
) -> None:
    """Add to ``coverage[i, c]`` the compatibility of rule ``first_rule + i`` with class c's rows."""
    for tile in range(first_tile, stop_tile):
        first, n_blocks = _blocks_of(rows, tile)
        for i in range(len(coverage)):
            length = _find_memberships(rows, pool, work, first_rule + i, tile)
            covered = lanes.broadcast(np.float32(0))
            for block in range(n_blocks):
                present = lanes.load(rows.present, 0, (first + block) * LANES)
                covered = lanes.add(
                    covered, _times_compatibility(present, work, length, block * LANES)
                )
                label = rows.block_classes[first + block]
                if block + 1 == n_blocks or rows.block_classes[first + block + 1] != label:
                    coverage[i, label] += lanes.total(covered)
                    covered = lanes.broadcast(np.float32(0))


@inlined
def _score(rows: Rows, pool: Pool, work: Workspace, rule: int, tile: int, line: int) -> None:
    """Write the rule's weight x compatibility, tagged on the rows of other classes."""
    first, n_blocks = _blocks_of(rows, tile)
    length = _find_memberships(rows, pool, work, rule, tile)
    weight, label = lanes.broadcast(pool.weights[rule]), pool.classes[rule]
    for block in range(n_blocks):
        score = _times_compatibility(weight, work, length, block * LANES)
        is_wrong = np.uint32(rows.block_classes[first + block] != label)
        lanes.store(work.scores, line, block * LANES, lanes.tagged(score, is_wrong))
    work.scored_rules[line], work.rule_lines[rule] = rule, line


@lean_kernel
def add_errors(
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
    """Add to ``tally[i, 0]`` the weight of the rows that set ``members[i]`` misses.

    If `tally` has more columns, add to ``tally[i, 1 + j]`` the weight of the rows that its rule j
    wins and gets right, and write the masks of the missed rows into ``missed[i]``.

    One maximum over tagged scores settles a row. The tag puts a wrong class just above an equal
    right one, and the start value above a score of 0, so ties and uncovered rows end up tagged.
    """
    is_detailed = tally.shape[1] > 1
    for tile in range(first_tile, stop_tile):
        first, n_blocks = _blocks_of(rows, tile)
        n_lines = 0
        for i in range(len(members)):
            size = sets.sizes[members[i]]
            if n_lines + size > len(work.scores):
                n_lines = 0
            for place in range(size):
                rule = np.int64(sets.rules[members[i], place])
                line = work.rule_lines[rule]
                if line >= n_lines or work.scored_rules[line] != rule:
                    _score(rows, pool, work, rule, tile, n_lines)
                    n_lines += 1
                work.set_lines[place] = work.rule_lines[rule]

            error = 0
            for block in range(n_blocks):
                start, weight = block * LANES, rows.block_weights[first + block]
                best = lanes.broadcast(np.uint32(1))
                for place in range(size):
                    best = lanes.maximum(
                        best, lanes.load(work.scores, work.set_lines[place], start)
                    )
                wrong = lanes.tags(best) & rows.block_masks[first + block]
                error += lanes.count(wrong) * weight
                if is_detailed:
                    missed[i, first + block] = wrong
                    unclaimed = wrong ^ rows.block_masks[first + block]
                    for place in range(size):
                        scores = lanes.load(work.scores, work.set_lines[place], start)
                        won = lanes.equal(scores, best) & unclaimed
                        unclaimed ^= won
                        tally[i, 1 + place] += lanes.count(won) * weight
            tally[i, 0] += error
