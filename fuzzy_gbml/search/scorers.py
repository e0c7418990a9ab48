"""The two ways to weight a set's rules and combine their votes, as settings for a problem."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from fuzzy_gbml.choices import Choices, checked
from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.rules.consequents import RuleWeight
from fuzzy_gbml.search.scoring import Limits, Scoring
from fuzzy_gbml.terms.vocabulary import NamedBreakpoints


@dataclass(frozen=True)
class _Scorer:
    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, checked(field.name, getattr(self, field.name)))


@dataclass(frozen=True)
class SingleWinner(_Scorer):
    """The strongest rule decides a row, and the loss is the share of errors.

    Parameters
    ----------
    rule_weight : callable, default=None
        Takes confidences of shape (n_rules, n_classes) and returns each rule's weight. None is
        twice the largest confidence, less 1.
    term_shapes : {"triangles", "ramps"}, default="triangles"
    """

    rule_weight: RuleWeight | None = None
    term_shapes: str = "triangles"

    def scoring(
        self, data: TrainingData, given: Mapping[int, NamedBreakpoints], limits: Limits, n_jobs: int
    ) -> Scoring:
        """Lay a table out for this scorer's kernels."""
        from fuzzy_gbml.search.single_winner.scorer import SingleWinnerScoring

        return SingleWinnerScoring(self, data, given, limits, n_jobs)


@dataclass(frozen=True)
class SummedVotes(_Scorer):
    """Votes add up, their weights are fitted together by log loss, and every rule is true alone.

    Parameters
    ----------
    term_shapes : {"ramps_and_cuts", "ramps", "triangles"}, default="ramps_and_cuts"
    shrinkage, size_penalty, candidate_columns, max_samples, monotonic_cst
        As for `FuzzyGBMLClassifier`, with the defaults of "refined".
    seed : int, default=0
        Decides the sample of a table past `max_samples`.
    """

    term_shapes: str = "ramps_and_cuts"
    shrinkage: float = Choices.shrinkage
    size_penalty: float = Choices.size_penalty
    candidate_columns: int = Choices.candidate_columns
    max_samples: int = Choices.max_samples
    monotonic_cst: Any = None
    seed: int = 0

    def scoring(
        self, data: TrainingData, given: Mapping[int, NamedBreakpoints], limits: Limits, n_jobs: int
    ) -> Scoring:
        """Lay a table out for this scorer's kernels."""
        from fuzzy_gbml.search.summed.scorer import SummedScoring

        return SummedScoring(self, data, given, limits, n_jobs)
