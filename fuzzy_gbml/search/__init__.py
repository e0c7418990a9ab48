"""The search, as ordinary pymoo parts. Only this package imports pymoo."""

from typing import TYPE_CHECKING

from fuzzy_gbml.utils.exports import load_on_first_use

if TYPE_CHECKING:
    from fuzzy_gbml.search.algorithm import HybridGBML
    from fuzzy_gbml.search.objectives import RuleSetBatch
    from fuzzy_gbml.search.operators.crossover import PittsburghCrossover
    from fuzzy_gbml.search.operators.michigan import MichiganStep
    from fuzzy_gbml.search.operators.mutation import RuleMutation
    from fuzzy_gbml.search.operators.sampling import GivenRules, RulesFromRows
    from fuzzy_gbml.search.operators.survival import ControlledElitism
    from fuzzy_gbml.search.problem import RuleSetProblem
    from fuzzy_gbml.search.scorers import SingleWinner, SummedVotes
else:
    __getattr__, __dir__ = load_on_first_use(__name__)

__all__ = [
    "ControlledElitism",
    "GivenRules",
    "HybridGBML",
    "MichiganStep",
    "PittsburghCrossover",
    "RuleMutation",
    "RuleSetBatch",
    "RuleSetProblem",
    "RulesFromRows",
    "SingleWinner",
    "SummedVotes",
]
