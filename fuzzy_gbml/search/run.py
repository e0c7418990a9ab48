"""One run of the search, from training data to a front."""

from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from fuzzy_gbml.data.thinning import sample_rows
from fuzzy_gbml.data.validation import TrainingData
from fuzzy_gbml.methods import Choices
from fuzzy_gbml.rules.rule_base import RuleBase
from fuzzy_gbml.search.algorithm import HybridGBML
from fuzzy_gbml.search.operators.guidance import keep_probabilities
from fuzzy_gbml.search.problem import RuleSetProblem
from fuzzy_gbml.search.progress import Budget, History, PatientBudget
from fuzzy_gbml.search.single_winner.front import final_front
from fuzzy_gbml.search.summed.algorithm import SummedVoteGBML
from fuzzy_gbml.search.summed.front import DECIMALS, summed_front
from fuzzy_gbml.search.summed.problem import SummedVoteProblem
from fuzzy_gbml.terms.placement import place_terms
from fuzzy_gbml.utils.jit import stopwatch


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
        problem, algorithm = _new_search(data, class_weights, choices, seed, n_jobs, max_time)
        with closing(problem), _progress_bar(choices, verbose) as bar:
            history = History(clock, bar)
            limits = (choices.generations, max_time, clock)
            patience = choices.patience
            budget = PatientBudget(patience, *limits) if patience else Budget(*limits)
            algorithm.setup(problem, termination=budget, callback=history, seed=seed)
            while algorithm.has_next():  # `run` would also build a result, which is not needed
                algorithm.next()
            if isinstance(algorithm, SummedVoteGBML):
                return summed_front(algorithm, data, class_weights), history.to_frame()
            return final_front(problem, algorithm.parents, choices.objectives), history.to_frame()


def _new_search(
    data: TrainingData,
    class_weights: np.ndarray,
    choices: Choices,
    seed: int,
    n_jobs: int,
    max_time: float | None,
) -> tuple[RuleSetProblem, HybridGBML]:
    keep = keep_probabilities(choices, data, (max_time or np.inf) / 3)
    vocabulary = place_terms(data, class_weights, choices.term_shapes, seed)
    terms = vocabulary.terms
    if choices.voting == "single_winner":
        problem = RuleSetProblem(data, class_weights, terms, choices, n_jobs)
        return problem, HybridGBML(choices, keep)
    rounded = replace(terms, when_missing=terms.when_missing.round(DECIMALS))
    sample, sample_weights = sample_rows(data, class_weights, choices.max_samples, seed)
    problem = SummedVoteProblem(
        sample, sample_weights, vocabulary._replace(terms=rounded), choices, n_jobs
    )
    return problem, SummedVoteGBML(choices, keep)


def _progress_bar(choices: Choices, verbose: bool) -> AbstractContextManager[Any]:
    if not verbose:
        return nullcontext()
    # A run that may stop early has no total to show. disable=None draws on a terminal only.
    total = None if choices.patience else choices.generations
    return tqdm(total=total, desc="Evolving", unit="gen", leave=False, disable=None)
