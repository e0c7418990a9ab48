"""What a rule's conditions mean and cost."""

import math
from typing import Any

import numpy as np

from fuzzy_gbml.search.arrays import lanes
from fuzzy_gbml.search.arrays.pool import COLUMN_SHIFT, NUMBER_BITS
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
from fuzzy_gbml.search.summed.penalties import (
    CATEGORY_STEEPNESS,
    USUAL_TERMS,
    Penalties,
    steepness_of,
)
from fuzzy_gbml.search.summed.workspace import DROPPED, UNPLACED, Workspace
from fuzzy_gbml.utils.jit import inlined, subroutine

UPRIGHT = 1e30  # the slope of a step


@inlined
def set_cost(costs: Penalties, n_categories: int, n_members: float) -> float:
    """Return what it costs to pick and to list some of a column's categories, or the others."""
    n_listed = min(n_members, n_categories - n_members)
    if n_listed < 1:
        return 0.0
    choices = (
        math.lgamma(n_categories + 1)
        - math.lgamma(n_listed + 1)
        - math.lgamma(n_categories - n_listed + 1)
    )
    surprise = max(choices - math.log(min(n_categories, USUAL_TERMS)), 0.0)
    return costs.unit * surprise + costs.member_cost * (n_listed - 1)


@inlined
def edge_charges(
    rows: BinnedRows, costs: Penalties, column: int, a: int, b: int, c: int, d: int
) -> tuple[float, float]:
    """Return the steepness and the cost of the term with these knots."""
    about, n = rows.columns[column], rows.knots.shape[1] - 1
    if a > d or (a == 0 and d == n):
        return CATEGORY_STEEPNESS, 0.0
    if about.n_categories:
        n_members = min(rows.knots[column, d], about.n_categories - 1) - max(
            rows.knots[column, a], -1
        )
        return CATEGORY_STEEPNESS, set_cost(costs, about.n_categories, n_members)
    by_knot = costs.knot_costs
    cost = (
        max(by_knot[a], by_knot[b]) + max(by_knot[c], by_knot[d]) + costs.unit * (a > 0 and d < n)
    )
    narrowest = min(b - a if a > 0 else n, d - c if d < n else n)
    return steepness_of(narrowest / n) if about.kind == NUMERIC else CATEGORY_STEEPNESS, cost


@inlined
def goes_with_sign(sign: int, label: int, rises: bool, falls: bool) -> bool:
    """Tell whether a term of a constrained column may be in a rule for this class."""
    return sign == 0 or not (falls if (sign > 0) == (label == 1) else rises)


@inlined
def _share_above(rows: BinnedRows, column: int, a: int, b: int) -> float:
    """Return the mean membership of a side that rises from knot a to knot b."""
    running, low, high = rows.cumulative[column], rows.knots[column, a], rows.knots[column, b]
    share = 1 - running[b, 0]
    if high > low:
        share += (running[b, 1] - running[a, 1] - low * (running[b, 0] - running[a, 0])) / (
            high - low
        )
    return share


@subroutine
def _describe_condition(rows: BinnedRows, costs: Penalties, rule: Any, i: int) -> float:
    """Write a condition's shape, add its charges to the rule's, and return its mean membership."""
    column, number = rule.conditions[i] >> COLUMN_SHIFT, rule.conditions[i] & NUMBER_BITS
    about, n = rows.columns[column], rows.knots.shape[1] - 1
    if number < FITTED:
        if number > about.n_terms:
            rule.status = DROPPED
            return 0.0
        term = rows.terms[about.first_term + number - 1]
        number = term.number
    gap_code = min(number >> GAP_SHIFT & 3, MEAN) if about.gap_share > 0 else MEAN
    is_valid, mean, cost, steepness = (
        (number < FITTED) == (about.kind == LISTED),
        0.0,
        0.0,
        CATEGORY_STEEPNESS,
    )
    left = start = end = right = np.float32(0)
    if number < FITTED:
        term = rows.terms[about.first_term + number - 1]
        left, start, end, right = term.points[0], term.points[1], term.points[2], term.points[3]
        mean, steepness, gap_code = np.float64(term.mean), np.float64(term.steepness), MEAN
    elif about.kind == SET:
        number &= (1 << about.n_categories) - 1
        for code in range(about.n_categories):
            mean += (number >> code & 1) * (
                rows.cumulative[column, code + 1, 0] - rows.cumulative[column, code, 0]
            )
        cost = set_cost(costs, about.n_categories, lanes.count(number))
    else:
        a, b, c, d = unpacked(number, n)
        is_never = number & PAYLOAD == never(n)
        is_valid &= is_never or (
            a <= b <= c <= d and (a > 0 or b == 0) and (d < n or c == n) and b < n and c > 0
        )
        if is_valid:
            knots = rows.knots[column]
            left, start, end, right = knots[a], knots[b], knots[c], knots[d]
            mean = max(_share_above(rows, column, a, b) - _share_above(rows, column, c, d), 0.0)
            steepness, cost = edge_charges(rows, costs, column, a, b, c, d)
    if about.kind != LISTED:
        rule.conditions[i] = (
            column << COLUMN_SHIFT | FITTED | gap_code << GAP_SHIFT | number & PAYLOAD
        )
    has_sides = left <= right and rule.status != UNPLACED
    if not is_valid or (
        has_sides and not goes_with_sign(about.sign, rule.label, left > -np.inf, right < np.inf)
    ):
        rule.status = DROPPED
    when_missing, shape = mean if gap_code == MEAN else gap_code, rule.shapes[i]
    shape[0], shape[1] = left, 1 / (start - left) if start > left else UPRIGHT
    shape[2], shape[3], shape[4] = end, 1 / (right - end) if right > end else UPRIGHT, when_missing
    rule.cost += cost + costs.unit * (gap_code != MEAN)
    rule.shrinkage += costs.shrinkage * steepness
    return mean + about.gap_share * (when_missing - mean)


@inlined
def _opposite(rows: BinnedRows, condition: int) -> int:
    """Return the condition whose membership is 1 less this one's, or 0 if there is none."""
    about, n = rows.columns[condition >> COLUMN_SHIFT], rows.knots.shape[1] - 1
    a, b, c, d = unpacked(condition, n)
    if about.kind == SET:
        payload = ~condition & ((1 << about.n_categories) - 1)
    elif a > d:
        payload = 0
    elif about.kind == LISTED or (a > 0 and d < n):
        return 0
    else:
        payload = packed(0, 0, a, b, n) if a > 0 else packed(c, d, n, n, n) if d < n else never(n)
    gap_code = condition >> GAP_SHIFT & 3
    return (
        condition & ~(FITTED - 1)
        | (gap_code if gap_code == MEAN else 1 - gap_code) << GAP_SHIFT
        | payload
    )


@inlined
def _contrary_members(rows: BinnedRows, rule: Any) -> int:
    """Return the categories that a rule of one condition would list, and which belie its class."""
    column, members = rule.conditions[0] >> COLUMN_SHIFT, rule.conditions[0] & PAYLOAD
    is_list = 2 * lanes.count(members) <= rows.columns[column].n_categories  # or it reads "is not"
    return members & rows.contrary[column, rule.label] if is_list else 0


@subroutine
def describe(
    rows: BinnedRows, costs: Penalties, work: Workspace, slot: int, may_turn: bool
) -> None:
    """Bring a rule's shapes and charges up to date, and mark it if it is not allowed.

    Between two classes, a vote for one where a condition holds is a vote for the other where it
    fails. Such a rule is turned to hold for the fewer rows, which keeps the base votes small.
    "A or B" is read as a claim about each, so a category that belies the class is struck out.
    """
    rule = work.rules[slot]
    while True:
        rule.cost, rule.shrinkage, mean = costs.joining_cost * max(rule.length - 1, 0), 0.0, 0.0
        for i in range(rule.length):
            mean = _describe_condition(rows, costs, rule, i)
        is_stem = slot == len(work.rules) - 1
        if rule.length != 1 or is_stem or rule.status == DROPPED or rule.status == UNPLACED:
            return
        may_turn &= len(rows.priors) == 2 and mean > 0.5 + 1e-6
        opposite = _opposite(rows, rule.conditions[0]) if may_turn else 0
        contrary = _contrary_members(rows, rule)
        if opposite:
            work.rules[rule.label].weight += rule.weight
            rule.conditions[0], rule.label, may_turn = opposite, 1 - rule.label, False
        elif contrary:
            rule.conditions[0] ^= contrary
        else:
            return


@inlined
def add_condition(rule: Any, condition: int) -> None:
    """Put a condition in its place among the rule's, which ascend."""
    place = rule.length
    while place and rule.conditions[place - 1] > condition:
        rule.conditions[place] = rule.conditions[place - 1]
        place -= 1
    rule.conditions[place] = condition
    rule.length += 1


@inlined
def remove_condition(rule: Any, place: int) -> int:
    """Take a condition out of the rule, and return it."""
    removed = rule.conditions[place]
    rule.length -= 1
    for i in range(place, rule.length):
        rule.conditions[i] = rule.conditions[i + 1]
    return removed
