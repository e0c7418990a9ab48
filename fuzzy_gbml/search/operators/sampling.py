"""The first population: a rule from each of some rows, or given rule bases."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from pymoo.core.sampling import Sampling

from fuzzy_gbml.choices import Choices, checked
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.search.arrays.draws import draw_to_front
from fuzzy_gbml.search.arrays.pool import Pool, RuleSets
from fuzzy_gbml.search.operators.antecedents import Drafting, draft_from_row, finish
from fuzzy_gbml.search.operators.guidance import summed_hazards
from fuzzy_gbml.search.scoring import Scoring
from fuzzy_gbml.utils.jit import batch_kernel

_DRAWS = 20


class RulesFromRows(Sampling):
    """Give each set a rule from each of some rows, drawn without replacement.

    Parameters
    ----------
    keep : float or array-like of shape (n_features,), default=None
        The chance that a rule has a condition on a feature. None is min(0.2, 3 / n_features).
    n_rules : int, default=20
    """

    def __init__(self, keep: Any = None, n_rules: int = Choices.initial_rules) -> None:
        super().__init__()
        self.keep, self.n_rules = keep, checked("initial_rules", n_rules)

    def fill(self, scoring: Scoring, everyone: RuleSets, part: slice) -> None:
        """Fill some empty sets. Those that get no valid rule are drawn again, a few times."""
        sets = everyone.take(part)
        places = np.flatnonzero(scoring.order.is_row).astype(np.int32)
        n_rules = min(self.n_rules, scoring.limits.rules, len(places))
        hazards = summed_hazards(self.keep, len(scoring.n_terms))
        nobody, parent_of = scoring.new_sets(1), np.zeros(len(sets.sizes), np.intp)
        for _ in range(_DRAWS):
            fill_empty_sets(scoring.drafting, scoring.pool, sets, places, n_rules, hazards)
            scoring.settle(sets, nobody, parent_of)
            if sets.sizes.all():
                return
            scoring.make_room(len(sets.sizes), everyone)
        if sets.sizes.any():
            sets.put(slice(None), sets.take(np.resize(np.flatnonzero(sets.sizes), len(sets.sizes))))

    def _do(
        self, problem: Any, n_samples: int, *_: Any, random_state: Any = None, **__: Any
    ) -> np.ndarray:
        scoring = problem.scoring
        scoring.seed(random_state)
        scoring.make_room(n_samples)
        self.fill(scoring, sets := scoring.new_sets(n_samples), slice(None))
        return scoring.encode(sets)


class GivenRules(Sampling):
    """Start from rule bases, and fill the rest of the population by another sampling.

    Parameters
    ----------
    rule_bases : list of RuleBase
        Such as an earlier model's `front_`. Only the first are used if they outnumber the places.
    others : pymoo Sampling, default=None
        None is `RulesFromRows()`.
    """

    def __init__(self, rule_bases: Iterable[RuleBase], others: Sampling | None = None) -> None:
        super().__init__()
        self.rule_bases, self.others = [*rule_bases], others or RulesFromRows()

    def _do(self, problem: Any, n_samples: int, *_: Any, **options: Any) -> np.ndarray:
        X = self.others(problem, n_samples, **options).get("X")
        given = problem.encode(self.rule_bases[:n_samples])
        return np.vstack([given, X[len(given) :]])


@batch_kernel
def fill_empty_sets(
    drafting: Drafting,
    pool: Pool,
    sets: RuleSets,
    row_places: np.ndarray,
    n_rules: int,
    hazards: np.ndarray,
) -> None:
    """Give each empty set a rule from each of `n_rules` rows, drawn from `row_places`."""
    for member in range(len(sets.sizes)):
        if sets.sizes[member] == 0:
            draw_to_front(drafting.state, row_places, np.int64(0), len(row_places), n_rules)
            for place in range(n_rules):
                length = draft_from_row(drafting, np.int64(row_places[place]), hazards)
                sets.rules[member, place] = finish(drafting, pool, length)
            sets.sizes[member] = n_rules
