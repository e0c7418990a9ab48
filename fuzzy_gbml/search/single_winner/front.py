"""From the last population to the front of rule bases."""

import numpy as np

from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.search.arrays.pool import RuleSets
from fuzzy_gbml.search.pareto import front_members
from fuzzy_gbml.search.problem import RuleSetProblem


def final_front(problem: RuleSetProblem, population: RuleSets, objectives: str) -> list[RuleBase]:
    """Remove the rules that win no row, and return the non-dominated sets, simplest first."""
    wins = problem.evaluator.wins_a_row(population)
    winners_first = np.argsort(~wins, axis=1, kind="stable")
    sets = RuleSets(
        np.take_along_axis(population.rules, winners_first, axis=1),
        wins.sum(axis=1, dtype=np.int32),
    )
    # A removed rule may have tied with another, so the loss is measured again.
    losses = problem.evaluator.losses(sets, np.arange(len(sets.sizes)))
    n_conditions = (problem.pool.lengths[sets.rules] * sets.in_use()).sum(axis=1)

    # Rounding evens out the whole-number weights' last digits.
    measures = np.column_stack([losses.round(8), sets.sizes, n_conditions])
    members = front_members(measures, objectives)
    front = [problem.rule_base(sets.rules[member, : sets.sizes[member]]) for member in members]
    return [rules.measured(problem.training, problem.class_weights) for rules in front]
