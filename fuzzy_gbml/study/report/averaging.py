"""Fronts and histories, averaged over the runs of one method on one data set."""

import numpy as np
import pandas as pd

_ERRORS = ["training_error", "test_error"]


def mean_front(fronts: pd.DataFrame, sizes: list[str]) -> pd.DataFrame:
    """Return the mean errors at each size that some member has.

    At a size, each run gives its member with the lowest training error among those no larger, so
    test rows choose nothing. A size is left out if some run has no member that small: every mean
    is then over all runs.

    Parameters
    ----------
    fronts : DataFrame
        Rows of a study's `fronts`.
    sizes : list of str
        "n_rules", "n_conditions" or both.
    """
    budgets = np.unique(fronts[sizes].to_numpy(), axis=0)
    runs = fronts.sort_values(["training_error", *sizes]).groupby(["repeat", "fold"])
    totals = np.zeros((len(budgets), len(_ERRORS)))
    for _, members in runs:
        fits = (members[sizes].to_numpy() <= budgets[:, None]).all(axis=2)
        best = members[_ERRORS].to_numpy()[fits.argmax(axis=1)]
        totals += np.where(fits.any(axis=1, keepdims=True), best, np.nan)
    front = pd.DataFrame(budgets, columns=sizes)
    front[_ERRORS] = totals / runs.ngroups
    return front.dropna()


def mean_history(history: pd.DataFrame) -> pd.DataFrame:
    """Return the means by generation. A run that ended early keeps its last values."""
    columns = ["best_error", "hypervolume"]
    by_run = history.pivot(index="generation", columns=["repeat", "fold"], values=columns)
    # Histories are thinned, so one run's last generation is a gap in those that went on.
    has_gap = (by_run.isna() & by_run.bfill().notna()).any(axis="columns")
    by_run = by_run.ffill()[~has_gap]
    return pd.DataFrame({column: by_run[column].mean(axis="columns") for column in columns})
