"""Whether methods differ: across data sets (Demšar 2006), and within one (Nadeau and Bengio 2003).

The functions take a study's `results` for one choice of objectives, or any table with its columns
dataset, method, repeat and fold. Methods are compared only on the folds that they all finished.
"""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

ALPHA = 0.05
# With fewer data sets, the chi-squared approximation of Friedman's test is too coarse.
FRIEDMAN_LEAST_DATASETS = 5
_DIGITS = 12  # equal means that were added up in another order must still tie


class Ranking(NamedTuple):
    """Friedman's test, the mean ranks (1 is best), Nemenyi's difference and Iman-Davenport's F."""

    mean_ranks: pd.Series
    n_datasets: int
    statistic: float
    p: float
    critical_difference: float
    iman_davenport_f: float
    iman_davenport_p: float


def ranks_by_dataset(results: pd.DataFrame, measure: str, higher_is_better: bool) -> pd.DataFrame:
    """Return the methods' ranks, 1 being best, on each data set that they all ran on."""
    means = _by_fold(results, measure).dropna().groupby("dataset").mean().round(_DIGITS)
    return means.rank(axis="columns", ascending=not higher_is_better)


def friedman(results: pd.DataFrame, measure: str, higher_is_better: bool = False) -> Ranking | None:
    """Rank the methods on each data set, or return None if there are too few of either."""
    ranks = ranks_by_dataset(results, measure, higher_is_better)
    n, k = ranks.shape
    if k < 3 or n < FRIEDMAN_LEAST_DATASETS:
        return None
    all_tie = (ranks == (k + 1) / 2).all(axis=None)
    statistic, p = (0.0, 1.0) if all_tie else stats.friedmanchisquare(*ranks.to_numpy().T)
    difference = stats.studentized_range.ppf(1 - ALPHA, k, np.inf) * math.sqrt(k * (k + 1) / 12 / n)
    rest = round(n * (k - 1) - statistic, 9)
    f = (n - 1) * statistic / rest if rest > 0 else math.inf
    # Where all data sets agree, F is infinite. The chance of that is known exactly.
    p_of_f = max(stats.f.sf(f, k - 1, (k - 1) * (n - 1)), math.exp((1 - n) * math.lgamma(k + 1)))
    return Ranking(ranks.mean().sort_values(kind="stable"), n, statistic, p, difference, f, p_of_f)


def wilcoxon_tests(results: pd.DataFrame, measure: str, control: str | None = None) -> pd.DataFrame:
    """Compare each pair of methods by the signed ranks of their differences on the data sets.

    Returns a row per pair: `difference` is the mean of method minus other, `higher` and `lower`
    count data sets, `statistic` is the sum of the signed ranks, and `p_holm` is corrected for the
    number of pairs. With a `control`, the pairs are each other method against it.
    """
    rows = []
    for method, other, differences in _pairs(_by_fold(results, measure), control):
        means = differences.groupby("dataset").mean().round(_DIGITS)
        counts = len(means), means.mean(), sum(means > 0), sum(means < 0)
        signed_ranks = (np.sign(means) * means[means != 0].abs().rank()).sum()
        rows.append((method, other, *counts, signed_ranks, wilcoxon_p(means)))
    columns = ["method", "other", "datasets", "difference", "higher", "lower", "statistic", "p"]
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(p_holm=holm(table["p"]))


def wilcoxon_p(differences: ArrayLike) -> float:
    """Return the signed-rank test's exact two-sided p. Zeros are dropped, and ties share ranks."""
    values = np.asarray(differences, dtype=float)
    values = values[values != 0]
    doubled_ranks = (2 * stats.rankdata(abs(values))).astype(int)  # shared ranks may be halves
    lesser = min(doubled_ranks[values > 0].sum(), doubled_ranks[values < 0].sum())
    chances = np.eye(1, lesser + 1)[0]  # of each sum of ranks up to the one observed
    for rank in doubled_ranks:
        chances = (chances + np.pad(chances, (rank, 0))[: lesser + 1]) / 2
    return min(1.0, 2 * float(chances.sum()))


def wilcoxon_least_datasets(n_pairs: int) -> int:
    """Return the fewest data sets on which even a clean sweep survives Holm's first step."""
    return math.floor(math.log2(2 * n_pairs / ALPHA)) + 1


def corrected_t_tests(
    results: pd.DataFrame,
    measure: str,
    folds: float | Mapping[str, float],
    control: str | None = None,
) -> pd.DataFrame:
    """Compare each pair of methods within each data set, allowing for overlapping training folds.

    Returns a row per data set and pair; `p_holm` is corrected for the pairs on that data set.
    `folds` may be given by data set, as 1 over the share of test rows; one that it lacks is left
    out.
    """
    by_name = folds if isinstance(folds, Mapping) else dict.fromkeys(results["dataset"], folds)
    rows = [
        (
            dataset,
            method,
            other,
            len(paired),
            paired.mean(),
            *corrected_t_test(paired, by_name[dataset]),
        )
        for dataset, on_dataset in results.groupby("dataset", sort=False)
        if dataset in by_name
        for method, other, paired in _pairs(_by_fold(on_dataset, measure), control)
        if len(paired) > 1
    ]
    columns = ["dataset", "method", "other", "runs", "difference", "statistic", "p"]
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(p_holm=table.groupby("dataset")["p"].transform(holm))


def corrected_t_test(differences: ArrayLike, folds: float) -> tuple[float, float]:
    """Return t and the two-sided p for the paired differences of a repeated cross-validation."""
    values = np.asarray(differences, dtype=float)
    mean = round(float(values.mean()), _DIGITS)
    error = math.sqrt((1 / len(values) + 1 / (folds - 1)) * values.var(ddof=1))
    if round(error, _DIGITS) == 0:
        # Counts often differ by the same amount on every fold. Then only the sign test is left.
        return (math.copysign(math.inf, mean), 2 * 0.5 ** len(values)) if mean else (0.0, 1.0)
    return mean / error, float(2 * stats.t.sf(abs(mean / error), len(values) - 1))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Return p-values corrected by Holm's step-down method."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)
    corrected = np.empty_like(p)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1.0)


def _by_fold(results: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Return a column per method that has the measure."""
    table = results.pivot(index=["dataset", "repeat", "fold"], columns="method", values=measure)
    return table[results["method"].unique()].dropna(axis="columns", how="all")


def _pairs(table: pd.DataFrame, control: str | None) -> Iterator[tuple[Any, Any, pd.Series]]:
    against_control = [(control, name) for name in table if name != control and control in table]
    for other, method in combinations(table.columns, 2) if control is None else against_control:
        if len(differences := (table[method] - table[other]).dropna()):
            yield method, other, differences
