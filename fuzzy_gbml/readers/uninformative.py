"""Columns that would leak the label or mean nothing: ids, dates and free text."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from fuzzy_gbml.readers.dates import are_dates, are_numeric_dates
from fuzzy_gbml.utils.limits import LIMITS

IDS = "ids"
_FEWEST = 10  # with fewer rows anything can look like an id, and fewer ids are a category
_CHANCE = 1e-4  # the most that a measured feature may risk being taken for an id
_SAMPLED_VALUES = 200
_SUBJECT = (
    "(?:patient|subject|subj|participant|person|user|customer|client|employee|member|student"
    "|account|respondent|donor|animal|speaker)"
)
_NUMBER = "(?:no|nr|nbr|num|number|nummer|numero|code|key|#)"
# These are matched with a name's words, in lower case and with single spaces between.
_SUBJECT_ID = re.compile(rf"(?:.* )?{_SUBJECT} ?(?:id|no|nr|nbr|#)|subject|patient|participant|id")
_ID = re.compile(rf"(?:.* )?(?:id|uuid|guid|identifier)(?: ?{_NUMBER})?|id .*|.*{_SUBJECT}id|mrn")
_SUBJECT_NUMBER = re.compile(rf"(?:.* )?{_SUBJECT} ?{_NUMBER}")
_ROW = re.compile(rf"index|idx|unnamed|row ?(?:names?|id|{_NUMBER})?")
_SERIAL = re.compile(rf"(?:.* )?{_NUMBER}|n|{_SUBJECT}|case|sample|record|obs|observation")


def words_of(name: str) -> list[str]:
    """Return the words in a column's name, as in "patient_id" or "PatientID"."""
    return re.findall(r"[^\W\d_]+|#", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def may_name_an_id(name: str) -> bool:
    """Return whether a column of this name is an id if it holds enough different values."""
    phrase = " ".join(words_of(name))
    return any(pattern.fullmatch(phrase) for pattern in (_SUBJECT_ID, _ID, _SUBJECT_NUMBER))


def why_uninformative(name: str, column: pd.Series, labels: np.ndarray) -> str | None:
    """Return what the column holds, if that is nothing to learn from."""
    if column.dtype.kind == "O":
        return _why_text(name, column) if column.count() else "no values"
    values = column.to_numpy(dtype=float)
    present = values[~np.isnan(values)]
    if not present.size:
        return "no values"
    if (present[:_SAMPLED_VALUES] % 1).any() or (present % 1).any():
        return None
    if _is_numeric_id(name, present) or _counts_rows(values, labels):
        return IDS
    return "dates" if are_numeric_dates(words_of(name), present) else None


def subject_column(ids: Iterable[pd.Series]) -> pd.Series | None:
    """Return the one among columns of ids that says whose row each is, if any has repeats."""

    def claim(column: pd.Series) -> tuple[bool, bool, int]:
        names_subjects = re.search(_SUBJECT, str(column.name).lower()) is not None
        return names_subjects, column.count() > 1.1 * column.nunique(), column.nunique()

    named = (column for column in ids if may_name_an_id(str(column.name)))
    return max((c for c in named if 1 < c.nunique() < c.count()), key=claim, default=None)


def _why_text(name: str, column: pd.Series) -> str | None:
    distinct, n_cells, words = column.dropna().unique(), column.count(), words_of(name)
    sample = [str(value) for value in distinct[:: len(distinct) // _SAMPLED_VALUES + 1]]
    if are_dates(words, sample):
        return "dates"
    share, phrase = len(distinct) / n_cells, " ".join(words)
    are_codes = all(re.search(r"\d", text) for text in sample)  # a subject may also be Maths
    is_named = may_name_an_id(name) and (are_codes or phrase != "subject")
    if (is_named and _are_many(phrase, len(distinct), share)) or (
        share > 0.5 and _ROW.fullmatch(phrase)
    ):
        return IDS
    if n_cells < _FEWEST:
        return None
    if share > 0.5 and np.mean([len(text.split()) for text in sample]) >= 5:
        return "free text"
    # A few dozen rows may well show most of a real feature's categories only once.
    is_varied = share >= (0.7 if n_cells >= 100 else 0.9)
    if is_varied or len(distinct) > LIMITS["categories in a column"]:
        return "ids or free text: few values repeat"
    return None


def _are_many(phrase: str, n_distinct: int, share: float) -> bool:
    """Tell ids from a category such as ward_id. Subjects are ids however few they are."""
    return share > 0.5 or n_distinct >= (3 if _SUBJECT_ID.fullmatch(phrase) else _FEWEST)


def _is_numeric_id(name: str, values: np.ndarray) -> bool:
    phrase = " ".join(words_of(name))
    if not (may_name_an_id(name) or _ROW.fullmatch(phrase) or _SERIAL.fullmatch(phrase)):
        return False
    distinct = np.unique(values)
    share, is_long = len(distinct) / len(values), distinct[0] >= 1000
    if _SUBJECT_ID.fullmatch(phrase) or _ID.fullmatch(phrase):
        return _are_many(phrase, len(distinct), share)
    if _ROW.fullmatch(phrase):
        return share > 0.5
    # What is left may be a count or a measurement, such as an atomic number.
    n_runs = 1 + np.count_nonzero(np.diff(values))
    if len(distinct) < _FEWEST or share <= 0.9:
        is_in_blocks = is_long or n_runs == len(distinct)
        return len(distinct) >= _FEWEST and is_in_blocks and may_name_an_id(name)
    return bool(is_long) or (share == 1 and _would_repeat(distinct))


def _would_repeat(distinct: np.ndarray) -> bool:
    """Tell whether measured whole numbers this close together would (the birthday problem)."""
    # The range comes from the typical gap, so that ids in blocks, 1... and 501..., are seen too.
    span = len(distinct) * np.quantile(np.diff(distinct), 0.75, method="higher")
    return bool(np.prod(1 - np.arange(len(distinct)) / span) < _CHANCE)


def _counts_rows(values: np.ndarray, labels: np.ndarray) -> bool:
    """Return whether the values count the rows, or those of each class in a file sorted by it."""
    # A count that starts elsewhere, as at 20 degrees, is a sweep.
    if len(values) < _FEWEST or not (
        values[0] in (0, 1) or values[0] % 100 == 1 or values[0] >= 1000
    ):
        return False
    counts_on, same_class = np.diff(values) == 1, labels[1:] == labels[:-1]
    is_sorted = (~same_class).sum() == labels.max() and len(values) >= _FEWEST * (labels.max() + 1)
    return bool(counts_on[same_class if is_sorted else ...].all())
