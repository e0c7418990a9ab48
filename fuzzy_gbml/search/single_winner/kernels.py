"""Kernels that learn rules and classify rows, a tile of rows at a time.

A whole batch is run on each tile, so its memberships and scores are computed once and stay in the
cache. Nothing is kept per row and rule, so memory does not grow with their product.
"""

from typing import Any

import numpy as np

from fuzzy_gbml.search.arrays import lanes
from fuzzy_gbml.search.arrays.lanes import LANES, keep_loops_plain
from fuzzy_gbml.search.arrays.pool import COLUMN_SHIFT, NUMBER_BITS, Pool, RuleSets
from fuzzy_gbml.search.single_winner.tiles import Rows, Workspace
from fuzzy_gbml.terms.membership import fill_memberships
from fuzzy_gbml.utils.jit import batch_kernel, inlined

# Ends a list of slots. LLVM would unroll a counted loop, which costs more than it gains on so few.
END = -1


@inlined
def _find_memberships(rows: Rows, pool: Pool, work: Workspace, rule: int, tile: int) -> None:
    """Point `term_slots` at the rule's memberships on this tile."""
    n_terms = len(rows.term_shapes)
    first_slot = tile * n_terms if len(work.memberships) > n_terms else 0
    work.term_slots[pool.lengths[rule]] = END
    for i in range(pool.lengths[rule]):
        column = pool.conditions[rule, i] >> COLUMN_SHIFT
        term = rows.column_starts[column] + (pool.conditions[rule, i] & NUMBER_BITS) - 1
        slot = work.term_slots[i] = first_slot + term
        if work.membership_tiles[slot] != tile:
            work.membership_tiles[slot] = tile
            start = tile * rows.tile_blocks * LANES
            values = rows.values[column][start : start + rows.tile_blocks * LANES]
            fill_memberships(values, rows.term_shapes, term, work.memberships[slot])


@inlined
def _times_compatibility(factor: Any, work: Workspace, start: int) -> Any:
    """Multiply by the memberships that `term_slots` points at, on one block of the tile."""
    i = 0
    while work.term_slots[i] != END:
        factor = factor * lanes.load(work.memberships, work.term_slots[i], start)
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
    keep_loops_plain()
    for tile in range(first_tile, stop_tile):
        first = tile * rows.tile_blocks
        labels = rows.block_classes[first : first + rows.tile_blocks]
        for i in range(len(coverage)):
            _find_memberships(rows, pool, work, first_rule + i, tile)
            covered = lanes.broadcast(np.float32(0))
            for block in range(len(labels)):
                shares = lanes.load(rows.shares, 0, (first + block) * LANES)
                covered = covered + _times_compatibility(shares, work, block * LANES)
                if block + 1 == len(labels) or labels[block + 1] != labels[block]:
                    coverage[i, labels[block]] += lanes.total(covered)
                    covered = lanes.broadcast(np.float32(0))


@inlined
def _score(rows: Rows, pool: Pool, work: Workspace, rule: int, tile: int, slot: int) -> None:
    """Write the rule's weight x compatibility, tagged on the rows of other classes."""
    labels = rows.block_classes[tile * rows.tile_blocks : (tile + 1) * rows.tile_blocks]
    _find_memberships(rows, pool, work, rule, tile)
    weight, label = lanes.broadcast(pool.weights[rule]), pool.classes[rule]
    for block in range(len(labels)):
        score = _times_compatibility(weight, work, block * LANES)
        is_wrong = np.uint32(labels[block] != label)
        lanes.store(work.scores, slot, block * LANES, lanes.tagged(score, is_wrong))
    work.scored_rules[slot], work.rule_slots[rule] = rule, slot


@inlined
def find_scores(
    rows: Rows, pool: Pool, work: Workspace, sets: RuleSets, member: int, tile: int
) -> None:
    """Point `set_slots` at the set's scores on this tile."""
    size, n_slots = sets.sizes[member], work.scored[1]
    if work.scored[0] != tile or n_slots + size > len(work.scores):
        n_slots = 0
    work.set_slots[size] = END
    for place in range(size):
        rule = np.int64(sets.rules[member, place])
        slot = np.int64(work.rule_slots[rule])
        if slot >= n_slots or work.scored_rules[slot] != rule:
            slot = n_slots
            _score(rows, pool, work, rule, tile, slot)
            n_slots += 1
        work.set_slots[place] = slot
    work.scored[0], work.scored[1] = tile, n_slots


@inlined
def _best_scores(work: Workspace, start: int) -> Any:
    """Return the largest tagged score among `set_slots`, on one block of the tile.

    The tag puts a wrong class just above an equal right one, and the start value above a score of
    0, so this one maximum leaves errors, ties and uncovered rows tagged.
    """
    best, place = lanes.broadcast(np.uint32(1)), 0
    while work.set_slots[place] != END:
        best = lanes.maximum(best, lanes.load(work.scores, work.set_slots[place], start))
        place += 1
    return best


@inlined
def _weight(rows: Rows, block: int, mask: int) -> int:
    """Return the weight of some of a block's rows."""
    if rows.row_weights.shape[1] == 0:
        return lanes.count(mask) * rows.block_weights[block]
    return lanes.total(lanes.where(mask, lanes.load(rows.row_weights, 0, block * LANES), 0))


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
    """Classify the rows with each set i of `members`.

    If `missed` is empty, add the weight of the rows that the set misses to ``tally[i, 0]``.
    Otherwise write their masks into ``missed[i]``, and add to ``tally[i, j]`` the weight of the
    rows that rule j wins and gets right.
    """
    keep_loops_plain()
    for tile in range(first_tile, stop_tile):
        blocks = slice(tile * rows.tile_blocks, (tile + 1) * rows.tile_blocks)
        masks = rows.block_masks[blocks]
        for i in members:
            find_scores(rows, pool, work, sets, i, tile)
            if len(missed) == 0:
                error = 0
                for block in range(len(masks)):
                    wrong = lanes.tags(_best_scores(work, block * LANES)) & masks[block]
                    error += _weight(rows, blocks.start + block, wrong)
                tally[i, 0] += error
                continue
            missed_here, fitness = missed[i][blocks], tally[i]
            for block in range(len(masks)):
                best = _best_scores(work, block * LANES)
                missed_here[block] = wrong = lanes.tags(best) & masks[block]
                unclaimed, place = masks[block] ^ wrong, 0
                while work.set_slots[place] != END:
                    scores = lanes.load(work.scores, work.set_slots[place], block * LANES)
                    won = lanes.equal(scores, best) & unclaimed
                    unclaimed ^= won
                    fitness[place] += _weight(rows, blocks.start + block, won)
                    place += 1


@inlined
def _group_by_class(pool: Pool, work: Workspace, size: int) -> None:
    """Sort `set_slots` by their rules' classes, and write those into `set_classes`."""
    slots, classes = work.set_slots, work.set_classes
    for unsorted in range(size):
        slot, place = slots[unsorted], unsorted
        label = pool.classes[work.scored_rules[slot]]
        while place and classes[place - 1] > label:
            slots[place], classes[place] = slots[place - 1], classes[place - 1]
            place -= 1
        slots[place], classes[place] = slot, label
    classes[size] = END


@batch_kernel
def predict(
    work: Workspace,
    first_tile: int,
    stop_tile: int,
    rows: Rows,
    pool: Pool,
    sets: RuleSets,
    else_class: int,
    classes: np.ndarray,
    rejected: np.ndarray,
    _: np.ndarray,
) -> None:
    """Write each set's class for each row, and the masks of those that it rejects.

    The rows have no class, so every score has the same tag.
    """
    for tile in range(first_tile, stop_tile):
        first = tile * rows.tile_blocks
        for i in range(len(sets.sizes)):
            find_scores(rows, pool, work, sets, i, tile)
            _group_by_class(pool, work, sets.sizes[i])
            for block in range(min(rows.tile_blocks, len(rows.block_classes) - first)):
                best = own = lanes.broadcast(np.uint32(1))
                labels, undecided = lanes.broadcast(np.int32(0)), -1
                for place in range(sets.sizes[i]):
                    slot, label = work.set_slots[place], work.set_classes[place]
                    own = lanes.maximum(own, lanes.load(work.scores, slot, block * LANES))
                    if work.set_classes[place + 1] != label:
                        is_tied, best = lanes.equal(own, best), lanes.maximum(own, best)
                        leads = lanes.equal(own, best)
                        labels = lanes.where(leads, lanes.broadcast(label), labels)
                        undecided, own = undecided & ~leads | is_tied, lanes.broadcast(np.uint32(1))
                rejected[i, first + block] = undecided
                lanes.store(
                    classes, i, (first + block) * LANES, lanes.where(undecided, else_class, labels)
                )
