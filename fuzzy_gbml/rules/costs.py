"""The cost of missing each class."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from fuzzy_gbml.data.validation import by_label
from fuzzy_gbml.utils.wording import named


def checked_costs(costs: Any, labels: list[Any], shares: Any) -> tuple[float, ...] | None:
    """Return a cost per class, or None if they are all equal."""
    if costs is None:
        return None
    if isinstance(costs, str) and costs == "balanced":
        # Three digits are what the model prints.
        values: Sequence[Any] = [float(f"{max(shares) / (s or 1):.3g}") for s in shares]
    elif isinstance(costs, Mapping):
        given = by_label(costs, labels, "costs")
        values = [given.get(label, 1) for label in labels]
    else:
        raise ValueError(f"{named('costs')} must be 'balanced' or a dict; got {costs!r}.")
    if not all(isinstance(value, Real) and 0 < float(value) < math.inf for value in values):
        raise ValueError(f"{named('costs')} must be finite numbers above 0.")
    return tuple(map(float, values)) if len({*values}) > 1 else None
