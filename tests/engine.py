"""Driving the search's parts with antecedents written as term numbers."""

import numpy as np

from fuzzy_gbml.data.validation import training_data
from fuzzy_gbml.methods import Choices
from fuzzy_gbml.search.algorithm import HybridGBML
from fuzzy_gbml.search.arrays.pool import new_rule_sets
from fuzzy_gbml.search.operators.guidance import keep_probabilities
from fuzzy_gbml.search.problem import RuleSetProblem
from fuzzy_gbml.terms.terms import Terms


def random_data(seed, n_rows, n_features, n_classes, missing=0.0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n_rows) % n_classes)
    X = rng.normal(size=(n_rows, n_features)) + rng.normal(size=(n_classes, n_features))[y] * 2
    X[2:][rng.random(X[2:].shape) < missing] = np.nan
    return X, y


def new_search(X, y, class_weights=None, n_jobs=1, **settings):
    data, choices = training_data(X, y), Choices(**settings)
    class_weights = np.ones(len(data.classes)) if class_weights is None else class_weights
    terms = Terms.learn(data.columns, data.values)
    problem = RuleSetProblem(data, class_weights, terms, choices, n_jobs)
    algorithm = HybridGBML(choices, keep_probabilities(choices, data))
    return algorithm.setup(problem, termination=("n_gen", 5), seed=0)


def add_rules(problem, antecedents):
    """Put the rules in the pool, learn them, and return their ids."""
    pool, first = problem.pool, problem.pool.size[0]
    for rule, antecedent in enumerate(np.array(antecedents), start=first):
        (columns,) = np.nonzero(antecedent)
        pool.terms[rule, : len(columns)] = 14 * columns + antecedent[columns] - 1
        pool.lengths[rule] = len(columns)
    pool.size[0] += len(antecedents)
    problem.evaluator.learn_new_rules()
    return np.arange(first, pool.size[0])


def antecedent_of(problem, rule):
    terms = problem.pool.terms[rule, : problem.pool.lengths[rule]]
    assert (np.diff(terms // 14) > 0).all()
    antecedent = np.zeros(len(problem.training.columns.names), int)
    antecedent[terms // 14] = terms % 14 + 1
    return antecedent


def as_sets(lists, max_rules=40):
    sets = new_rule_sets(len(lists), max_rules)
    for member, rules in enumerate(lists):
        sets.rules[member, : len(rules)], sets.sizes[member] = rules, len(rules)
    return sets


def as_lists(sets):
    return [rules[:size] for rules, size in zip(*sets, strict=True)]
