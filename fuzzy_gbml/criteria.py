"""The names of the feature-ranking criteria. This module imports nothing heavy."""

from collections.abc import Iterable

CRITERIA = ("mim", "cmim", "jmi", "disr", "icap", "condred", "cife")


def checked_criteria(criteria: str | Iterable[str] | None) -> tuple[str, ...]:
    """Return one name, several names or None (all seven) as a tuple of distinct names."""
    if criteria is None:
        return CRITERIA
    names = (
        [criteria]
        if isinstance(criteria, str) or not isinstance(criteria, Iterable)
        else [*criteria]
    )
    unknown = [name for name in names if name not in CRITERIA]
    if unknown or not names:
        fault = f"Unknown criterion {unknown[0]!r}" if unknown else "No criterion is given"
        raise ValueError(f"{fault}. Choose from {', '.join(CRITERIA)}.")
    return tuple(dict.fromkeys(names))
