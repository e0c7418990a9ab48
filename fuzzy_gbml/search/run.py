"""One run of the search, from training data to a front."""

from contextlib import AbstractContextManager, closing, nullcontext
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from fuzzy_gbml.compiling import stopwatch
from fuzzy_gbml.guidance import keep_probabilities
from fuzzy_gbml.methods import Choices
from fuzzy_gbml.rule_base import RuleBase
from fuzzy_gbml.search.algorithm import HybridGBML
from fuzzy_gbml.search.front import final_front
from fuzzy_gbml.search.problem import RuleSetProblem
from fuzzy_gbml.search.progress import Budget, History
from fuzzy_gbml.terms import Terms
from fuzzy_gbml.validation import TrainingData


def evolve(
    data: TrainingData,
    class_weights: np.ndarray,
    choices: Choices,
    *,
    seed: int,
    n_jobs: int,
    max_time: float | None,
    verbose: bool,
) -> tuple[list[RuleBase], pd.DataFrame]:
    """Return the front, simplest first, and the history."""
    with stopwatch() as clock:
        terms = Terms.learn(data.columns, data.values)
        problem = RuleSetProblem(data, class_weights, terms, choices, n_jobs)
        algorithm = HybridGBML(choices, keep_probabilities(choices, data))
        with closing(problem.evaluator), _progress_bar(choices, verbose) as bar:
            history = History(clock, bar)
            budget = Budget(choices.generations, max_time, clock)
            algorithm.setup(problem, termination=budget, callback=history, seed=seed)
            while algorithm.has_next():  # `run` would also build a result, which is not needed
                algorithm.next()
            return final_front(problem, algorithm.parents, choices.objectives), history.to_frame()


def _progress_bar(choices: Choices, verbose: bool) -> AbstractContextManager[Any]:
    if not verbose:
        return nullcontext()
    # disable=None draws the bar on a terminal only.
    return tqdm(total=choices.generations, desc="Evolving", unit="gen", leave=False, disable=None)
