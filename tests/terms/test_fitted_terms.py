"""Knots, and the words for terms."""

from math import inf

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzzy_gbml import FuzzyGBMLClassifier
from fuzzy_gbml.terms.knots import knots_of
from fuzzy_gbml.terms.naming import Spread, name_categories, name_numeric
from fuzzy_gbml.terms.terms import Term, Terms

WORDS = ["very low", "low", "medium", "high", "very high"]


@st.composite
def columns(draw):
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    n_values, skew = draw(st.sampled_from([2, 3, 5, 12, 10**6])), draw(st.sampled_from([1, 8]))
    return np.floor(random.random(150) ** skew * n_values) * 10.0 ** draw(st.integers(-12, 12))


def test_the_coarsest_knots_are_round_numbers_near_the_quartiles():
    assert knots_of(np.arange(1001) + 0.123, 16)[4::4].tolist() == [250, 500, 750, np.inf]


@given(columns())
def test_knots_ascend_and_are_whole_in_a_whole_column(column):
    knots = knots_of(column, 64)[1:-1]
    assert (np.diff(knots) >= 0).all() and column.min() <= knots[0] and knots[-1] <= column.max()
    assert (column % 1).any() or not (knots % 1).any()


@given(columns(), st.lists(st.lists(st.integers(0, 16), min_size=4, max_size=4), max_size=8))
def test_words_are_unique_in_order_and_true(column, corners):
    spread, knots = Spread(column), knots_of(column, 16)
    valid = [(a, b * (a > 0), c if d < 16 else 16, d) for a, b, c, d in map(sorted, corners)]
    points = {spread.with_slopes(knots[[*each]]) for each in valid if each[1] < 16 and each[2] > 0}
    terms = Terms(tuple(name_numeric([Term(0, "", each, 0.0) for each in sorted(points)], spread)))
    degrees = {
        term.name: terms.memberships(i, np.sort(column)) for i, term in enumerate(terms.items)
    }
    assert len(degrees) == len(terms)
    middles = [np.flatnonzero(degrees[word] >= 0.5).mean() for word in WORDS if word in degrees]
    assert middles == sorted(middles)
    for word in degrees.keys() & {*WORDS} - {"medium"}:
        assert (degrees[word] >= 0.5).mean() < 0.5
        assert (degrees[word][0] > degrees[word][-1]) == word.endswith("low")
        if f"not {word}" in degrees:
            assert degrees[word] + degrees[f"not {word}"] == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    ("points", "gaps", "names"),
    [
        (
            [(-inf, -inf, 9, 11), (-inf, -inf, 9, 9)],
            [0, 0],
            ["at most 9, fading to 11", "at most 9"],
        ),
        ([(-inf, -inf, 0, 0)], [0], ["0"]),
        ([(50, 50, inf, inf)] * 2, [0, 1], ["at least 50"] * 2),
        ([(5, 45, inf, inf), (0, 40, inf, inf)], [0, 0], ["not low", "roughly 20 or more"]),
        ([(-inf, -inf, 5, 45), (-inf, -inf, 0, 40)], [0, 0], ["low", "roughly 20 or less"]),
        ([(50, 70, 80, 100)], [0], ["roughly 60 to 90"]),
    ],
)
def test_terms_that_want_one_name(points, gaps, names):
    terms = [Term(0, "", each, gap) for each, gap in zip(points, gaps, strict=True)]
    spread = Spread(np.append(np.zeros(10), np.arange(100.0)))
    assert [term.name for term in name_numeric(terms, spread)] == names


@pytest.mark.parametrize(
    ("codes", "order", "name"),
    [
        ([0, 1], None, "A or B"),
        ([0, 1, 3, 4], None, "not C"),
        ([0, 1, 4], None, "none of C and D"),
        ([0, 1], [4, 3, 2, 1, 0], "at least B"),
        ([2, 3], [4, 3, 2, 1, 0], "from D to C"),
        ([], None, "missing"),
    ],
)
def test_sets_of_categories(codes, order, name):
    assert name_categories(codes, "ABCDE", order) == name


@pytest.mark.parametrize(
    ("column", "last_low", "text"),
    [
        (np.arange(400) % 10, 6, "x is at least 7"),
        (np.arange(400) % 3 // 2, 0, "x is 1"),
        (np.arange(400) % 10, 0, "x is 0"),
        (np.arange(400) % 10 - 1, 0, "x is at most 0"),
        (1e9 + np.arange(400) % 10, 1e9 + 2, "x is at most 1000000002"),
    ],
)
def test_a_threshold_on_whole_numbers_reads_as_one(column, last_low, text):
    model = FuzzyGBMLClassifier(random_state=0).fit(pd.DataFrame({"x": column}), column > last_low)
    assert model.rule_base_.to_frame()["conditions"].tolist() == [text, "ELSE"]


def test_a_number_at_the_end_of_the_floats_is_refused():
    with pytest.raises(ValueError, match="'x0' holds a number beyond"):
        FuzzyGBMLClassifier().fit([[np.finfo(float).min], [np.nan], [1], [2]], [0, 0, 1, 1])
