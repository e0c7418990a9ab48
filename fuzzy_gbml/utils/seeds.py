"""Making any scikit-learn estimator repeatable."""

from typing import Any

from sklearn.base import clone


def seeded_copy(estimator: Any, seed: int) -> Any:
    """Return an unfitted copy with `seed` in each `random_state` that is None, at any depth."""
    unseeded = (
        name
        for name, value in estimator.get_params().items()
        if value is None and name.rpartition("__")[2] == "random_state"
    )
    return clone(estimator).set_params(**dict.fromkeys(unseeded, seed))
