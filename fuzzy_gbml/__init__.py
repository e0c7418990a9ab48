"""Small, readable fuzzy rule classifiers, evolved along the accuracy/size Pareto front."""

from typing import TYPE_CHECKING

from fuzzy_gbml.utils.exports import load_on_first_use

__version__ = "0.2.0"

if TYPE_CHECKING:
    from fuzzy_gbml.classifier import FuzzyGBMLClassifier, load_model
    from fuzzy_gbml.ranking import average_ranks, rank_features
    from fuzzy_gbml.readers import read_table
    from fuzzy_gbml.review.estimating import fit_and_estimate
    from fuzzy_gbml.review.evaluation import evaluate
    from fuzzy_gbml.review.refitting import refit
    from fuzzy_gbml.rules.rule_base import RuleBase
    from fuzzy_gbml.search.operators.survival import ControlledElitism
    from fuzzy_gbml.selectors.information import InformationSelector
    from fuzzy_gbml.selectors.mask_ga import EvolutionaryFeatureSelection
    from fuzzy_gbml.study import read_study, run_study, write_report
    from fuzzy_gbml.utils.wording import DataWarning
else:
    __getattr__, __dir__ = load_on_first_use(__name__)

__all__ = [
    "ControlledElitism",
    "DataWarning",
    "EvolutionaryFeatureSelection",
    "FuzzyGBMLClassifier",
    "InformationSelector",
    "RuleBase",
    "average_ranks",
    "evaluate",
    "fit_and_estimate",
    "load_model",
    "rank_features",
    "read_study",
    "read_table",
    "refit",
    "run_study",
    "write_report",
]
