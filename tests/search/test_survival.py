import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.indicators.igd import IGD
from pymoo.optimize import minimize
from pymoo.problems import get_problem

from fuzzy_gbml import ControlledElitism
from fuzzy_gbml.search.operators.nondominated import new_survivors, select_survivors
from fuzzy_gbml.search.pareto import hypervolume, non_dominated, reference_point


def select(points, n, ratio):
    points = np.array(points, dtype=float)
    selection = new_survivors(n, len(points))
    return selection, select_survivors(points, ratio, np.ones(1, np.uint64), selection)


@st.composite
def point_lists(draw):
    rng = np.random.default_rng(draw(st.integers(0, 9999)))
    shape = draw(st.integers(1, 80)), draw(st.integers(1, 3))
    return rng.integers(0, draw(st.sampled_from([2, 6, 100])), shape).astype(float)


@pytest.mark.parametrize(
    ("sizes", "n", "ratio", "expected"),
    [
        ([20, 20, 20], 14, 0.5, [8, 4, 2]),  # 14 x 0.5 / (1 - 0.125) = 8
        ([3, 20, 20], 14, 0.5, [3, 9, 2]),  # five unfilled places pass on
        ([20, 20, 1], 14, 0.5, [9, 4, 1]),  # the place left at the end goes to the best
        ([20, 20, 20], 10, 0.5, [5, 3, 2]),  # 5.71, 2.86 + 0.71, 1.43 + 0.57
        ([100] * 4, 200, 0.65, [85, 55, 36, 24]),  # 85.2, 55.4, 36.0, 23.4
        ([5, 5, 5], 8, 0.0, [5, 3, 0]),  # NSGA-II
        ([2] * 10, 2, 0.99, [1, 0, 0, 0, 0, 0, 0, 0, 0, 1]),  # the best is never left out
    ],
)
def test_quotas(sizes, n, ratio, expected):
    points = [(1000 * f + i, 1000 * f - i) for f, size in enumerate(sizes) for i in range(size)]
    selection, _ = select(points, n, ratio)
    assert np.bincount(selection.ranks, minlength=len(sizes)).tolist() == expected


@given(point_lists())
def test_ranks_and_crowding_equal_the_naive_ones(points):
    selection, front_size = select(points, len(points), 0.65)
    ordered = points[selection.positions]
    assert (selection.ranks == naive.ranks(ordered)).all()
    assert front_size == non_dominated(points).sum() == non_dominated(ordered[:front_size]).sum()
    for rank in set(selection.ranks):
        front, crowding = (
            ordered[selection.ranks == rank],
            selection.crowding[selection.ranks == rank],
        )
        distinct, first = np.unique(front, axis=0, return_index=True)
        assert crowding[first] == pytest.approx(naive.crowding(distinct))
        assert not crowding[len(distinct) :].any()
        assert (crowding[:-1] >= crowding[1:]).all()


@given(point_lists(), st.floats(0, 0.999), st.data())
def test_exactly_n_survive_and_the_most_accurate_is_first(points, ratio, data):
    n = data.draw(st.integers(1, len(points)))
    selection, _ = select(points, n, ratio)
    assert len(set(selection.positions) & set(range(len(points)))) == n
    assert points[selection.positions[0], 0] == points[:, 0].min()


def test_copies_push_out_no_extreme_and_survive_evenly():
    points = np.array([(0, 9)] * 50 + [(4, 4)] * 3 + [(9, 0)])
    assert points[select(points, 2, 0.0)[0].positions, 0].tolist() == [0, 9]
    assert sorted(points[select(points, 7, 0.0)[0].positions, 0]) == [0, 0, 0, 4, 4, 4, 9]


def test_controlled_elitism_solves_zdt1():
    problem = get_problem("zdt1", n_var=10)
    algorithm = NSGA2(pop_size=60, survival=ControlledElitism())
    result = minimize(problem, algorithm, ("n_gen", 150), seed=1)
    assert IGD(problem.pareto_front())(result.F) < 0.03
    assert len(result.pop) == 60
    assert result.pop.get("rank").max() > 0


def test_hypervolume_by_arithmetic():
    points = np.array([(0.5, 1, 1), (0.2, 11, 101), (0, 50, 300)])
    far = reference_point(["error", "rules", "conditions"], 5)
    assert hypervolume(points[:, :2], far[:2]) == pytest.approx((20 + 0.3 * 30) / 41)
    assert hypervolume(points[:, ::2], far[::2]) == pytest.approx(130 / 201)
    expected = (0.5 * 40 * 200 + 0.3 * 30 * 100) / (41 * 201)
    assert hypervolume(points, far) == pytest.approx(expected)
