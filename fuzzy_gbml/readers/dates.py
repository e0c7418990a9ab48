"""Knowing dates, and putting a column of times in order."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_TIME = r"(?:[ T,]+\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m|z|utc|[-+]\d\d:?\d\d)?)?"
_YEAR, _PART = r"(?:1[89]|2[01])\d\d", r"(?:0?[1-9]|[12]\d|3[01])"
_CLEAR = re.compile(
    rf"(?:[a-z]+,? )?(?:{_YEAR}[-/.]{_PART}[-/.]{_PART}|{_PART}[-/.]{_PART}[-/.]{_YEAR}"
    rf"|{_YEAR}[-/](?:0[1-9]|1[0-2])|\d{{4}}年\d\d?月\d\d?日"
    rf"|\d\d?\.?[- ]?{_MONTH}[- ,]*\d\d(?:\d\d)?|{_MONTH}[- ](?:\d\d?,? )?\d{{4}}){_TIME}",
    re.IGNORECASE,
)
# These may as well be mixtures such as 10-20-10, or versions.
_SHORT = re.compile(rf"\d\d?[-/.]{_PART}[-/.]\d\d{_TIME}", re.IGNORECASE)
_MOST_CODES = 20
_DATE_WORDS = {"date", "datum", "timestamp", "datetime", "dob"}
# Whole numbers that stand for a day or a moment: as 20240131, and seconds or ms since 1970.
_NUMERIC_DATES = ((1900_01_01, 2100_12_31), (6e8, 4e9), (6e11, 4e12))


def are_dates(words: list[str], sample: Sequence[str]) -> bool:
    """Tell from a column's name, as words, and some of its distinct texts."""
    may_be_short = _names_a_date(words) or len(sample) > _MOST_CODES
    matches = [
        _CLEAR.fullmatch(text) or (may_be_short and _SHORT.fullmatch(text)) for text in sample
    ]
    return 5 * sum(map(bool, matches)) >= 4 * len(sample)


def are_numeric_dates(words: list[str], values: np.ndarray) -> bool:
    """Tell from a column's name, as words, and its whole numbers."""
    return _names_a_date(words) and any(
        low <= values.min() and values.max() <= high for low, high in _NUMERIC_DATES
    )


def _names_a_date(words: list[str]) -> bool:
    return bool(_DATE_WORDS.intersection(words)) and not {"to", "since"}.intersection(words)


def time_order(texts: list[str]) -> np.ndarray:
    """Return the rank of each date or time.

    Raises
    ------
    ValueError
        If they are not written in one way, or if day and month could be swapped to another order.
    """
    readings = [_ranks(texts, "ISO8601")]
    if readings[0] is None:
        with warnings.catch_warnings(action="ignore"):  # it warns where only one order fits
            guess = pd.tseries.api.guess_datetime_format
            forms = {guess(texts[0], dayfirst=first) for first in (True, False)} - {None}
        short = [f"{a}{s}{b}{s}%y" for a, b in (("%d", "%m"), ("%m", "%d")) for s in "/.-"]
        readings = [_ranks(texts, form) for form in forms or [*short, "%d-%b-%y", "%b %Y"]]
    orders = [ranks for ranks in readings if ranks is not None]
    if not orders:
        raise ValueError(f"holds neither numbers nor dates that are all written as {texts[0]!r} is")
    if any((ranks != orders[0]).any() for ranks in orders):
        raise ValueError(f"holds dates such as {texts[0]!r}, with either day or month first")
    return orders[0]


def _ranks(texts: list[str], form: str) -> np.ndarray | None:
    times = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    return None if times.hasnans else pd.factorize(times, sort=True)[0]
