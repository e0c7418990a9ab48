"""Columns that would leak the label or mean nothing: row ids, dates and free text."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fuzzy_gbml.limits import LIMITS

_FEWEST_ROWS = 10  # with fewer, anything can look like an id
_CHANCE = 1e-4  # the most that a measured feature may risk being taken for an id
_ID_NAME = re.compile(
    r"(?i:(?:.*[\W_])?(?:id|uuid|guid|identifier)(?:[\W_].*)?"
    r"|index|idx|row|row.?names?|row.?(?:no|num|number|id)|no\.?|nr\.?|#|key|unnamed: 0)"
    r"|.*[a-z](?:Id|ID)"
)
_NUMBER_NAME = re.compile(r"(?i:.*[\W_](?:no|nr|number|code)\.?)|.*[a-z](?:No|Nr|Number|Code)")
_DATE_NAME = re.compile(r"(?i)(?:.*[\W_])?(?:date|datum|timestamp)(?:[\W_].*)?|.*(?-i:Date)")
_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m|z|utc|[-+]\d\d:?\d\d)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
    r"|(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])|\d{4}年\d\d?月\d\d?日"
    rf"|\d\d?\.?[- ]?{_MONTH}[- ,]*\d\d(?:\d\d)?|{_MONTH}[- ](?:\d\d?,? )?\d{{4}}"
)
_DATE = re.compile(rf"(?:[a-z]+,? )?(?:{_DAY})(?:[ T,]+{_TIME})?|\d\d?:\d\d:\d\d", re.IGNORECASE)
_SAMPLED_VALUES = 200


def why_uninformative(name: str, column: pd.Series, labels: np.ndarray) -> str | None:
    """Return what the column holds, if that is nothing to learn from."""
    if column.dtype.kind == "O":
        return _why_text(name, column.dropna().unique(), column.count())
    values = column.to_numpy(dtype=float)
    present = values[~np.isnan(values)]
    if not present.size:
        return "no values"
    if (present[:_SAMPLED_VALUES] % 1).any() or (present % 1).any():
        return None
    if _is_id(name, np.unique(present), len(present)) or _counts_rows(values, labels):
        return "row ids"
    # As 20240131, or as seconds since 1970.
    return "dates" if _DATE_NAME.fullmatch(name) and present.min() > 19_000_000 else None


def _why_text(name: str, distinct: Sequence[object], n_cells: int) -> str | None:
    if not n_cells:
        return "no values"
    sample = [str(value) for value in distinct[:: len(distinct) // _SAMPLED_VALUES + 1]]
    if np.mean([bool(_DATE.fullmatch(text)) for text in sample]) >= 0.8:
        return "dates"
    share = len(distinct) / n_cells
    if share > 0.5 and _ID_NAME.fullmatch(name):
        return "row ids"
    if n_cells < _FEWEST_ROWS:
        return None
    if share > 0.5 and np.mean([len(text.split()) for text in sample]) >= 5:
        return "free text"
    # A few dozen rows may well show most of a real feature's categories only once.
    if (
        share >= (0.7 if n_cells >= 100 else 0.9)
        or len(distinct) > LIMITS["categories in a column"]
    ):
        return "ids or free text: few values repeat"
    return None


def _is_id(name: str, distinct: np.ndarray, n_cells: int) -> bool:
    share = len(distinct) / n_cells
    if share > 0.5 and _ID_NAME.fullmatch(name):
        return True
    if share > 0.9 and n_cells >= _FEWEST_ROWS and _NUMBER_NAME.fullmatch(name):
        return distinct[0] >= 1000  # shorter ones, such as an atomic number, mean something
    if share < 1 or n_cells < _FEWEST_ROWS:
        return False
    # Measured whole numbers this close together would repeat (the birthday problem). The range
    # comes from the typical gap, so that ids in blocks, 1001... and 2001..., are seen too.
    span = n_cells * np.quantile(np.diff(distinct), 0.75, method="higher")
    chance_of_no_repeat = np.prod(1 - np.arange(n_cells) / span)
    return bool(chance_of_no_repeat < _CHANCE) or len(set(np.diff(distinct))) == 1


def _counts_rows(values: np.ndarray, labels: np.ndarray) -> bool:
    """Return whether the values count up through each class of a file sorted by class."""
    same_class = labels[1:] == labels[:-1]
    is_sorted = (~same_class).sum() == labels.max()
    is_long = len(values) >= _FEWEST_ROWS * (labels.max() + 1)
    return bool(is_sorted and is_long and (np.diff(values)[same_class] == 1).all())
