"""Making any scikit-learn estimator repeatable."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state


def seeded_copy(estimator: Any, seed: int) -> Any:
    """Return an unfitted copy with `seed` in each `random_state` that is None, at any depth."""
    unseeded = (
        name
        for name, value in estimator.get_params().items()
        if value is None and name.rpartition("__")[2] == "random_state"
    )
    return clone(estimator).set_params(**dict.fromkeys(unseeded, seed))


def seed_of(random_state: Any) -> int:
    """Draw a seed. For None it comes from the system, so numpy's global state is left alone."""
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    return int(check_random_state(random_state).randint(2**31))
