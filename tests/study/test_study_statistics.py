"""The tests and the averages, against arithmetic."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats

from fuzzy_gbml.study import significance
from fuzzy_gbml.study.report import tables
from fuzzy_gbml.study.report.averaging import mean_front, mean_history
from fuzzy_gbml.study.report.figures import _groups_within
from fuzzy_gbml.study.significance import wilcoxon_p


def results_of(**errors):
    """Take per method a list with each data set's error, or with a list of its folds' errors."""
    rows = [
        (f"d{dataset}", method, 0, fold, error)
        for method, by_dataset in errors.items()
        for dataset, by_fold in enumerate(by_dataset)
        for fold, error in enumerate(np.atleast_1d(by_fold))
    ]
    return pd.DataFrame(rows, columns=["dataset", "method", "repeat", "fold", "error"])


def test_holm():
    assert significance.holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert significance.holm([0.7, 0.8]).tolist() == [1, 1]


def test_the_corrected_t_test_widens_the_plain_one():
    differences = np.random.default_rng(0).normal(0.5, size=30)
    t, p = significance.corrected_t_test(differences, folds=10)
    assert t == pytest.approx(stats.ttest_1samp(differences, 0).statistic / np.sqrt(1 + 30 / 9))
    assert p == pytest.approx(2 * stats.t.sf(t, 29))
    assert significance.corrected_t_test([0.1 + 0.2 - 0.3] * 5, folds=5) == (0, 1)


def test_a_few_equal_differences_prove_nothing():
    assert significance.corrected_t_test([1, 1], folds=2) == (np.inf, 0.5)
    assert significance.corrected_t_test([-1] * 10, folds=10) == (-np.inf, 2 / 2**10)


def test_friedman_on_a_clean_sweep():
    ranking = significance.friedman(results_of(c=[3] * 6, a=[1] * 6, b=[2] * 6), "error")
    assert ranking.mean_ranks.to_dict() == {"a": 1, "b": 2, "c": 3}
    assert (ranking.statistic, ranking.p) == pytest.approx((12, np.exp(-6)))
    # The tabulated q for three methods is 2.343.
    assert ranking.critical_difference == pytest.approx(2.343 * np.sqrt(12 / 36), abs=1e-3)
    flipped = significance.friedman(results_of(c=[3] * 6, a=[1] * 6, b=[2] * 6), "error", True)
    assert flipped.mean_ranks.index[0] == "c"


def test_friedman_needs_enough_and_survives_ties():
    assert significance.friedman(results_of(a=[1] * 4, b=[2] * 4, c=[3] * 4), "error") is None
    assert significance.friedman(results_of(a=[1] * 9, b=[2] * 9), "error") is None
    assert significance.friedman(results_of(a=[1] * 6, b=[1] * 6, c=[1] * 6), "error").p == 1


@pytest.mark.parametrize(("n", "verdict"), [(6, "too few data sets"), (7, "worse")])
def test_wilcoxon_says_when_it_cannot_tell(n, verdict):
    steps = np.arange(1, n + 1)
    tests = significance.wilcoxon_tests(results_of(a=steps, b=2 * steps, c=4 * steps), "error")
    assert tests["p_holm"].tolist() == pytest.approx([3 * 2 / 2**n] * 3)
    assert set(tables.wilcoxon_table(tests, tables.MEASURES[0]).cells["Verdict"]) == {verdict}


def test_wilcoxon_is_exact_with_ties():
    results = results_of(a=[0] * 9, b=[1, 1, 2, 2, 3, 0, 4, -1, 5])
    # Of the 256 ways to sign eight ranks, 8 are as lopsided. The normal approximation says 0.024.
    assert significance.wilcoxon_tests(results, "error")["p"].item() == pytest.approx(8 / 256)


def test_a_verdict_follows_the_ranks_and_not_an_outlier():
    tests = significance.wilcoxon_tests(results_of(a=[0] * 20, b=[*range(-19, 0), 999]), "error")
    assert tables.wilcoxon_table(tests, tables.MEASURES[0]).cells["Verdict"].item() == "better"


def test_only_shared_folds_are_compared():
    results = results_of(a=[[1, 2, 100]], b=[[2, 4]])
    assert significance.wilcoxon_tests(results, "error")["difference"].item() == 1.5
    within = significance.corrected_t_tests(results, "error", folds=3)
    assert within[["runs", "difference"]].to_numpy().tolist() == [[2, 1.5]]


def test_bars_join_the_ranks_within_the_critical_difference():
    assert _groups_within(np.array([1, 1.5, 2, 2.8, 5]), 1) == [(1, 2), (2, 2.8)]


MEMBERS = st.tuples(st.integers(1, 5), st.integers(0, 5), st.integers(0, 9), st.integers(0, 9))


@given(st.lists(st.lists(MEMBERS, min_size=1, unique_by=lambda m: m[:2]), min_size=1, max_size=4))
def test_the_mean_front_equals_a_naive_one(runs):
    sizes = ["n_rules", "n_conditions"]
    rows = [(0, fold, *member) for fold, members in enumerate(runs) for member in members]
    fronts = pd.DataFrame(rows, columns=["repeat", "fold", *sizes, "training_error", "test_error"])
    expected = []
    for rules, conditions in sorted({row[2:4] for row in rows}):
        allowed = [[m for m in run if m[0] <= rules and m[1] <= conditions] for run in runs]
        reach = [
            max(m[0] for m in run) >= rules and max(m[1] for m in run) >= conditions for run in runs
        ]
        if all(allowed) and np.mean(reach) >= 0.5:
            best = [min(members, key=lambda m: (m[2], m[0], m[1])) for members in allowed]
            quartiles = np.quantile(best, [0.25, 0.75], axis=0)[:, 2:].ravel()
            expected.append([rules, conditions, *np.mean(best, axis=0)[2:], *quartiles])
    np.testing.assert_allclose(mean_front(fronts, sizes), np.reshape(expected, (-1, 8)))


def test_the_lowest_error_so_far_never_rises():
    history = pd.DataFrame({"repeat": 0, "fold": 0, "generation": range(3), "hypervolume": 0.5})
    assert mean_history(history.assign(best_error=[4, 1, 2]))["best_error"].tolist() == [4, 1, 1]


def test_iman_and_davenport_as_in_demsars_paper():
    results = results_of(a=[1, 1, 2, 1, 3, 1], b=[2, 3, 1, 2, 1, 2], c=[3, 2, 3, 3, 2, 3])
    ranking = significance.friedman(results, "error")
    f = 5 * ranking.statistic / (6 * 2 - ranking.statistic)
    assert ranking.statistic == pytest.approx(13 / 3)
    assert ranking[-2:] == pytest.approx((f, stats.f.sf(f, 2, 10)))


def test_a_control_is_corrected_for_its_own_comparisons_only():
    steps = np.arange(1, 8)
    results = results_of(a=steps, b=2 * steps, c=4 * steps, d=5 * steps)
    tests = significance.wilcoxon_tests(results, "error", control="b")
    assert tests[["method", "other"]].to_numpy().tolist() == [["a", "b"], ["c", "b"], ["d", "b"]]
    assert tests["p_holm"].tolist() == pytest.approx([3 * 2 / 2**7] * 3)


@pytest.mark.parametrize(("control", "marks"), [(None, ["", " ○", " ○"]), ("b", [" ●", "", ""])])
def test_tables_mark_the_best_and_significant_differences(control, marks):
    noise = np.random.default_rng(0).normal(0, 0.01, (3, 10))
    results = results_of(a=[1 + noise[0]], b=[2 + noise[1]], c=[2 + noise[2]])
    tests = significance.corrected_t_tests(results, "error", 10, control)
    table = tables.measure_table(results, tables.Measure("error", "Error", 0), tests, control)
    assert table.rows()[1][1:] == [f"{n} ± 0{mark}" for n, mark in zip("122", marks, strict=True)]
    assert table.best == {(0, 1)}
    assert r"& \textbf{1 $\pm$ 0" in table.to_latex()


def test_a_run_that_ends_early_stays_in_the_mean_history():
    history = pd.DataFrame({"repeat": 0, "fold": [0, 0, 1, 1], "generation": [0, 20, 0, 13]})
    means = mean_history(history.assign(best_error=[4, 1, 6, 5], hypervolume=0.5))
    assert means["best_error"].to_dict() == {0: 5, 20: 3}


@given(st.lists(st.integers(-4, 4), max_size=18).filter(lambda each: np.count_nonzero(each) < 13))
@example([1] * 5 + [0] * 9)
def test_wilcoxons_p_equals_enumeration(differences):
    values = np.array([value for value in differences if value])
    ranks = stats.rankdata(abs(values))
    sums = [abs(ranks @ signs) for signs in product([-1, 1], repeat=len(values))]
    assert wilcoxon_p(differences) == pytest.approx(np.mean(sums >= abs(ranks @ np.sign(values))))
