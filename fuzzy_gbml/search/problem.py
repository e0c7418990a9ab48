"""The training data as a pymoo problem."""

import math

import numpy as np
from pymoo.core.problem import Problem

from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.methods import Choices
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.search.arrays.lanes import LANES
from fuzzy_gbml.search.arrays.pool import RuleSets, forget_unused, new_pool
from fuzzy_gbml.search.arrays.rows import lay_out
from fuzzy_gbml.search.pareto import objective_values
from fuzzy_gbml.search.single_winner.kernels import workspace_bytes
from fuzzy_gbml.search.single_winner.michigan import RULES_PER_REPLACEMENT
from fuzzy_gbml.search.single_winner.scorer import Evaluator
from fuzzy_gbml.terms.terms import Terms
from fuzzy_gbml.utils.limits import LIMITS, check_memory

# Room for rules that no set holds any more, but that mutation may bring back.
_REMEMBERED_RULES = 20_000


class RuleSetProblem(Problem):
    """The rows, the terms, and the pool of rules learned on them.

    A solution is a row of rule ids, which `HybridGBML` has evaluated in batches.
    """

    def __init__(
        self,
        data: TrainingData,
        class_weights: np.ndarray,
        terms: Terms,
        choices: Choices,
        n_jobs: int = 1,
    ) -> None:
        n_objectives = objective_values(np.empty((0, 3)), choices.objectives).shape[1]
        super().__init__(n_var=choices.max_rules, n_obj=n_objectives)
        self.training, self.class_weights, self.terms = data, class_weights, terms
        n_places = choices.population_size * choices.max_rules
        self._most_new_rules = n_places + choices.population_size * math.ceil(
            choices.max_rules / RULES_PER_REPLACEMENT
        )
        capacity = n_places + self._most_new_rules + _REMEMBERED_RULES
        longest = choices.max_rule_length or LIMITS["conditions in a rule"]
        longest = min(longest, len(data.columns.names))
        self._check_memory(choices, capacity * (4 * longest + 32 + 4 * n_jobs), n_jobs)

        self.rows = lay_out(data.values, data.labels, class_weights, terms)
        self.pool = new_pool(capacity, longest)
        self.evaluator = Evaluator(self.rows, class_weights, self.pool, choices.max_rules, n_jobs)

    def close(self) -> None:
        """End the helper threads."""
        self.evaluator.close()

    def make_room(self, living: RuleSets) -> None:
        """Make sure that the pool can take a generation's new rules; the kernels do not check."""
        if self.pool.size[0] + self._most_new_rules > len(self.pool.lengths):
            forget_unused(self.pool, living)
            self.evaluator.n_learned = int(self.pool.size[0])
            self.evaluator.forget_scores()

    def rule_base(self, rules: np.ndarray) -> RuleBase:
        """Return the rules with these ids as a rule base that is not yet measured."""
        pool = self.pool
        return RuleBase.assemble(
            self.training,
            self.class_weights,
            self.terms,
            [pool.terms[rule, : pool.lengths[rule]].tolist() for rule in rules],
            pool.classes[rules],
            pool.weights[rules],
        )

    def _check_memory(self, choices: Choices, pool_bytes: int, n_jobs: int) -> None:
        n_rows, n_columns = self.training.values.shape
        n_padded = n_rows + LANES * len(self.training.classes)
        per_row = 8 * n_columns + 48 + choices.population_size * (1 / 8 + choices.max_rules / 1000)
        workspaces = n_jobs * workspace_bytes(len(self.terms), n_padded, choices.max_rules)
        check_memory(
            n_padded * per_row + pool_bytes + workspaces,
            f"A search on {n_rows:,} rows x {n_columns:,} features, "
            f"with {choices.population_size:,} sets of up to {choices.max_rules:,} rules,",
        )
