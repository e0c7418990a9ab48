"""Small, readable fuzzy rule classifiers, evolved along the accuracy/size Pareto front."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Exports load on first use, so that `fuzzy-gbml --help` imports nothing heavy.
_EXPORTS: dict[str, str] = {
    "ControlledElitism": "search.operators.survival",
    "DataWarning": "utils.wording",
    "EvolutionaryFeatureSelection": "selectors.mask_ga",
    "FuzzyGBMLClassifier": "classifier",
    "InformationSelector": "selectors.information",
    "RuleBase": "rules.rule_base",
    "average_ranks": "ranking",
    "load_model": "model_file.read",
    "rank_features": "ranking",
    "read_study": "study",
    "read_table": "readers",
    "run_study": "study",
    "write_report": "study",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
