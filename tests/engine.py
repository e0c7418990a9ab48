"""Driving the search's parts with antecedents written as term numbers."""

import numpy as np

from fuzzy_gbml.search.arrays.pool import COLUMN_SHIFT, NUMBER_BITS, new_rule_sets


def random_data(seed, n_rows, n_features, n_classes, missing=0.0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n_rows) % n_classes)
    X = rng.normal(size=(n_rows, n_features)) + rng.normal(size=(n_classes, n_features))[y] * 2
    X[2:][rng.random(X[2:].shape) < missing] = np.nan
    return X, y


def ready(problem, n_sets=10):
    """Return the problem's scoring, seeded and with room for a generation."""
    problem.scoring.seed(0)
    problem.scoring.make_room(n_sets)
    return problem.scoring


def add_rules(scoring, antecedents):
    """Put the rules in the pool, learn them, and return their ids."""
    pool, first = scoring.pool, scoring.pool.size[0]
    for rule, antecedent in enumerate(np.array(antecedents), start=first):
        (columns,) = np.nonzero(antecedent)
        pool.conditions[rule, : len(columns)] = columns << COLUMN_SHIFT | antecedent[columns]
        pool.lengths[rule] = len(columns)
    pool.size[0] += len(antecedents)
    scoring.settle(scoring.new_sets(0), scoring.new_sets(0), np.zeros(0, np.intp))
    return np.arange(first, pool.size[0])


def antecedent_of(scoring, rule):
    conditions = scoring.pool.conditions[rule, : scoring.pool.lengths[rule]]
    assert (np.diff(conditions >> COLUMN_SHIFT) > 0).all()
    antecedent = np.zeros(len(scoring.n_terms), int)
    antecedent[conditions >> COLUMN_SHIFT] = conditions & NUMBER_BITS
    return antecedent


def as_sets(lists, max_rules=40):
    sets = new_rule_sets(len(lists), max_rules)
    for member, rules in enumerate(lists):
        sets.rules[member, : len(rules)], sets.sizes[member] = rules, len(rules)
    return sets


def as_lists(sets):
    return [rules[:size] for rules, size in zip(sets.rules, sets.sizes, strict=True)]


def individual(problem, antecedents):
    """Return the X of a set with these rules."""
    x = np.full(problem.n_var, -1)
    problem.antecedents(x)[: len(antecedents)] = antecedents
    return x
