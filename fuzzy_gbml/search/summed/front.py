"""From the last population to a front of rule bases whose printed numbers are exact."""

from dataclasses import replace
from functools import cache

import numpy as np

from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.search.pareto import front_members
from fuzzy_gbml.search.summed.algorithm import SummedVoteGBML
from fuzzy_gbml.search.summed.ballots import Ballots
from fuzzy_gbml.search.summed.problem import SummedVoteProblem

DECIMALS = 2


def summed_front(
    algorithm: SummedVoteGBML, data: TrainingData, class_weights: np.ndarray
) -> list[RuleBase]:
    """Return the non-dominated sets, simplest first, measured on all of `data`."""
    problem, population = algorithm.problem, algorithm.parents
    # One more set, with no rules: where the labels are noise, it is the best.
    members = np.arange(-1, len(population.sizes))
    sets = population.take(members)
    sets.sizes[0] = 0
    ballots = problem.ballots(sets, algorithm.base_votes[members])
    _drop_idle_conditions(problem, ballots)
    if problem.n_classes == 2:
        _give_rules_to(int(np.bincount(data.labels).argmin()), problem.task.opposites, ballots)
    problem.fit(ballots, np.zeros(len(members), bool), np.zeros((len(members), 1), np.uint64))

    measures = problem.measures(ballots)
    size_costs = problem.task.size_costs(measures)
    return [
        replace(
            _rule_base(problem, ballots, member, data, class_weights),
            training_loss=float(measures[member, 0]),
            size_cost=float(size_costs[member]),
        )
        for member in front_members(measures, algorithm.choices.objectives)
    ]


def _drop_idle_conditions(problem: SummedVoteProblem, ballots: Ballots) -> None:
    """Remove each condition that holds in full wherever the rest of its rule fires."""
    terms, values = problem.terms, problem.training.values

    @cache
    def needed(antecedent: tuple[int, ...]) -> tuple[int, ...]:
        degrees = np.array([terms.memberships(t, values[:, terms.columns[t]]) for t in antecedent])
        for place, degree in enumerate(degrees):
            others_fire = np.delete(degrees, place, axis=0).all(axis=0)
            if len(antecedent) > 1 and (degree[others_fire] == 1).all():
                return needed(antecedent[:place] + antecedent[place + 1 :])
        return antecedent

    for member, line in np.argwhere(ballots.lengths > 1):
        kept = needed(tuple(ballots.terms[member, line, : ballots.lengths[member, line]].tolist()))
        ballots.terms[member, line, : len(kept)], ballots.lengths[member, line] = kept, len(kept)


def _give_rules_to(rare: int, opposites: np.ndarray, ballots: Ballots) -> None:
    """Where only the other of two classes has rules, turn those of one condition around.

    The probabilities stay as they are, and the rules then describe the class that people look for.
    """
    for member, size in enumerate(ballots.sizes):
        if rare in ballots.classes[member, 2:size]:
            continue
        for line in 2 + np.flatnonzero(ballots.lengths[member, 2:size] == 1):
            term = ballots.terms[member, line, 0]
            if (opposite := opposites[term]) != term:
                ballots.terms[member, line, 0], ballots.classes[member, line] = opposite, rare
                ballots.weights[member, 1 - rare] += ballots.weights[member, line]


def _rule_base(
    problem: SummedVoteProblem,
    ballots: Ballots,
    member: int,
    data: TrainingData,
    class_weights: np.ndarray,
) -> RuleBase:
    """Return one set with its numbers rounded, and its rules by class, the heaviest first."""
    weights, classes = ballots.weights[member], ballots.classes[member]
    lines = np.arange(problem.n_classes, ballots.sizes[member])
    lines = lines[np.lexsort([-weights[lines], classes[lines]])]
    rules = RuleBase.assemble(
        data,
        class_weights,
        problem.terms,
        [ballots.terms[member, line, : ballots.lengths[member, line]] for line in lines],
        classes[lines],
        weights[lines].round(DECIMALS).clip(10.0**-DECIMALS),
    )
    base_votes = weights[: problem.n_classes]
    rules = replace(rules, base_votes=(base_votes - base_votes.min()).round(DECIMALS))
    return rules.measured(data, class_weights)
