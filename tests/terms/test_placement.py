import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzzy_gbml.data.validation import training_data
from fuzzy_gbml.terms.placement import place_terms


def vocabulary_of(column, y):
    data = training_data(np.reshape(column, (-1, 1)), y)
    return place_terms(data, np.ones(len(data.classes)), "ramps_and_cuts", seed=0)


def cuts_of(column, y):
    terms, _, is_cut = vocabulary_of(column, y)
    return [name for name, wanted in zip(terms.names, is_cut, strict=True) if wanted]


def test_ramps_lie_between_round_numbers_near_the_quartiles():
    terms = vocabulary_of(np.arange(1001) + 0.123, np.arange(1001) % 2).terms
    points = dict(zip(terms.names, terms.breakpoints.tolist(), strict=True))
    assert len(points) == 20
    assert points["very low"] == [-np.inf, -np.inf, 0, 300]
    assert points["in the upper half"] == [300, 700, np.inf, np.inf]
    assert points["very high"] == [700, 1000, np.inf, np.inf]


@pytest.mark.parametrize(
    ("column", "last_low", "names"),
    [
        (np.arange(400) % 100, 36, ["at most 36", "at least 37"]),
        (np.arange(100) / 10, 1.2, ["at most 1.2", "at least 1.3"]),
        (np.arange(100) * 1e30, 5.5e30, ["at most 5e+30", "at least 6e+30"]),
        (1e9 + np.arange(100), 1e9 + 6, ["at most 1000000006", "at least 1000000007"]),
        (np.r_[np.linspace(0, 1.93, 50), np.linspace(3.17, 9, 90)], 2, ["at most 2", "at least 3"]),
    ],
)
def test_a_cut_is_the_roundest_pair_in_the_gap_between_the_classes(column, last_low, names):
    assert cuts_of(column, column > last_low) == names


def test_a_number_at_the_end_of_the_floats_is_refused():
    with pytest.raises(ValueError, match="'x0' holds a number beyond"):
        vocabulary_of([np.finfo(float).min, np.nan, 1, 2], [0, 0, 1, 1])


def test_gaps_alone_make_no_cut():
    column = np.where(np.arange(100) % 2, np.nan, np.arange(100))
    assert cuts_of(column, np.isnan(column)) == []


@given(
    st.integers(0, 1000),
    st.integers(-12, 12),
    st.sampled_from([2, 3, 5, 12, 10**6]),
    st.sampled_from([1, 8]),
)
def test_terms_are_distinct_ramps_whose_names_keep_their_order(seed, exponent, n_values, skew):
    random = np.random.default_rng(seed)
    column = np.floor(random.random(150) ** skew * n_values) * 10.0**exponent
    terms = vocabulary_of(column, column > np.median(column)).terms
    assert len(set(terms.names)) == len(terms)
    assert len({points.tobytes() for points in terms.breakpoints}) == len(terms)
    degrees = {name: terms.memberships(i, np.sort(column)) for i, name in enumerate(terms.names)}
    for name, degree in degrees.items():
        says_low = any(word in name for word in ("low", "at most")) != name.startswith("not")
        assert (degree[0] > degree[-1]) == says_low
    for names in ("very low", "low", "fairly low"), ("very high", "high", "fairly high"):
        nested = [degrees[name] for name in names if name in degrees]
        assert (np.diff(nested, axis=0) >= 0).all()
