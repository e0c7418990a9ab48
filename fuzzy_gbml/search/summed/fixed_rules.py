"""Fitting the votes of given rules, whose conditions and classes stay as they are."""

import math
from dataclasses import replace

import numpy as np

from fuzzy_gbml.choices import Choices
from fuzzy_gbml.data.columns import Columns
from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.search.arrays.encoding import CLASS_SHIFT, NO_RULE
from fuzzy_gbml.search.scorers import SummedVotes
from fuzzy_gbml.search.scoring import Limits
from fuzzy_gbml.search.summed.penalties import CATEGORY_STEEPNESS, steepness_of
from fuzzy_gbml.search.summed.scorer import SummedScoring
from fuzzy_gbml.terms.terms import Term

_ITSELF = {"holds": (0.0, 1.0, math.inf, math.inf)}


def with_fitted_votes(rules: RuleBase, data: TrainingData, shrinkage: float | None) -> RuleBase:
    """Return measured rules with the weights and base votes that the search would give them.

    The scorer gets a table with a column per rule, which holds that rule's compatibilities.
    """
    n = rules.n_rules + 1  # a last, constant column keeps the table from being empty
    degrees = rules.decide(data.values, compatibilities=True).compatibilities
    values = np.vstack([degrees, np.zeros(len(data.labels))]).T
    table = replace(
        data, columns=Columns(tuple(map(str, range(n))), (None,) * n, False), values=values
    )
    strength = Choices.shrinkage if shrinkage is None else shrinkage
    scorer = SummedVotes("triangles", strength, size_penalty=0, max_samples=len(values))
    scoring = SummedScoring(scorer, table, dict.fromkeys(range(n), _ITSELF), Limits(n, 1, n), 1)
    scoring.penalties = scoring.penalties.without_choices()
    varying = scoring.terms.columns
    scoring.rows.terms["steepness"] = [
        sum(_steepness(rules.terms[term], data) for term in rules.antecedents[i]) for i in varying
    ]
    numbers = np.full((n, n), NO_RULE)
    numbers[: len(varying)] = np.eye(n, dtype=int)[varying]
    numbers[range(len(varying)), varying] |= (
        rules.consequents[varying].astype(int) + 1
    ) << CLASS_SHIFT
    scoring.make_room(1)
    fitted, weights = scoring.rule_bases(scoring.decode([numbers]))[0], np.zeros(n - 1, np.float32)
    weights[[fitted.terms[term].column for (term,) in fitted.antecedents]] = fitted.weights
    measured = replace(rules, weights=weights, base_votes=fitted.base_votes).measured(data)
    return replace(measured, training_loss=fitted.training_loss)


def _steepness(term: Term, data: TrainingData) -> float:
    points, values = term.breakpoints or (), data.values[:, term.column]
    sides = [side for side in (points[:2], points[2:]) if side and math.isfinite(side[0])]
    shares = [np.mean((low <= values) & (values <= high)) for low, high in sides]
    return steepness_of.py_func(min(shares)) if shares else CATEGORY_STEEPNESS
