"""Fronts and histories, averaged over the runs of one method on one data set."""

import numpy as np
import pandas as pd

_ERRORS = ["training_error", "test_error"]


def mean_front(fronts: pd.DataFrame, sizes: list[str]) -> pd.DataFrame:
    """Return the mean errors at each size that some member has.

    At a size, each run gives its member with the lowest training error among those no larger, so
    test rows choose nothing. A size is left out if some run has no member that small: every mean
    is then over all runs. So is one that fewer than half of the runs reach. Columns that end in
    "_low" and "_high" hold the quartiles over the runs.

    Parameters
    ----------
    fronts : DataFrame
        Rows of a study's `fronts`.
    sizes : list of str
        "n_rules", "n_conditions" or both.
    """
    budgets = np.unique(fronts[sizes].to_numpy(), axis=0)
    runs = fronts.sort_values(["training_error", *sizes]).groupby(["repeat", "fold"])
    errors, reached = [], np.zeros(len(budgets))
    for _, members in runs:
        fits = (members[sizes].to_numpy() <= budgets[:, None]).all(axis=2)
        best = members[_ERRORS].to_numpy()[fits.argmax(axis=1)]
        errors.append(np.where(fits.any(axis=1, keepdims=True), best, np.nan))
        reached += (members[sizes].max().to_numpy() >= budgets).all(axis=1)
    front = pd.DataFrame(budgets, columns=sizes)
    front[_ERRORS] = np.mean(errors, axis=0)
    for side, share in ("low", 0.25), ("high", 0.75):
        front[[f"{name}_{side}" for name in _ERRORS]] = np.quantile(errors, share, axis=0)
    return front[2 * reached >= runs.ngroups].dropna()


def mean_history(history: pd.DataFrame) -> pd.DataFrame:
    """Return the means by generation. A run that ended early keeps its last values."""
    columns = ["best_error", "hypervolume"]
    by_run = history.pivot(index="generation", columns=["repeat", "fold"], values=columns)
    # Histories are thinned, so one run's last generation is a gap in those that went on.
    has_gap = (by_run.isna() & by_run.bfill().notna()).any(axis="columns")
    by_run = by_run.ffill()[~has_gap]
    # Under summed votes, the set with the fewest errors can lose its place to one with less loss.
    parts = {"best_error": by_run["best_error"].cummin(), "hypervolume": by_run["hypervolume"]}
    return pd.DataFrame({name: part.mean(axis="columns") for name, part in parts.items()})
