"""Cross-validated comparisons of methods, kept in a folder and reported with statistics."""

from fuzzy_gbml.study.baselines import NumericColumns
from fuzzy_gbml.study.contenders import Sized
from fuzzy_gbml.study.folder import read_study
from fuzzy_gbml.study.kept import KeptRun
from fuzzy_gbml.study.own_measures import add_measures
from fuzzy_gbml.study.records import Study
from fuzzy_gbml.study.report.page import write_report
from fuzzy_gbml.study.runner import FailedRunsError, run_study

__all__ = [
    "FailedRunsError",
    "KeptRun",
    "NumericColumns",
    "Sized",
    "Study",
    "add_measures",
    "read_study",
    "run_study",
    "write_report",
]
