"""The seven criteria, and the greedy selection that they share."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fuzzy_gbml.ranking.entropies import Entropies

_TIE = 1e-12


class Ranking(NamedTuple):
    """The columns in the order that a criterion picks them.

    Attributes
    ----------
    order : ndarray of int
        Column positions, best first.
    scores : ndarray of float
        The criterion's value at each pick: ``scores[i]`` belongs to column ``order[i]``. Later
        scores can be larger, as some criteria add a term for each earlier pick.
    """

    order: np.ndarray
    scores: np.ndarray


@dataclass
class _Pairs:
    """Information measures between the candidates Xk and the column Xj that was just picked."""

    entropies: Entropies
    picked: int
    candidates: np.ndarray

    def __post_init__(self) -> None:
        self.entropy, self.entropy_with_class = self.entropies.paired(self.picked, self.candidates)

    def joint_relevance(self) -> np.ndarray:
        """I(Xk, Xj; Y)"""
        return self.entropy + self.entropies.of_class - self.entropy_with_class

    def symmetric_relevance(self) -> np.ndarray:
        """I(Xk, Xj; Y) / H(Xk, Xj, Y), and 0 where all three are constant."""
        return self.joint_relevance() / np.maximum(self.entropy_with_class, _TIE)

    def conditional_relevance(self) -> np.ndarray:
        """I(Xk; Y | Xj)"""
        return self.joint_relevance() - _relevance(self.entropies, self.picked)

    def redundancy(self) -> np.ndarray:
        """I(Xk; Xj)"""
        alone = self.entropies.alone
        return alone[self.candidates] + alone[self.picked] - self.entropy

    def conditional_redundancy(self) -> np.ndarray:
        """I(Xk; Xj | Y)"""
        with_class = self.entropies.with_class
        own = with_class[self.picked] - self.entropies.of_class
        return with_class[self.candidates] + own - self.entropy_with_class

    def interaction(self) -> np.ndarray:
        """I(Xk; Xj | Y) - I(Xk; Xj)"""
        return self.conditional_redundancy() - self.redundancy()


# How a pick changes the candidates' scores. "mim" leaves them as they are.
_UPDATES: dict[str, Callable[[np.ndarray, _Pairs], np.ndarray]] = {
    "cmim": lambda scores, pairs: np.minimum(scores, pairs.conditional_relevance()),
    "jmi": lambda scores, pairs: scores + pairs.joint_relevance(),
    "disr": lambda scores, pairs: scores + pairs.symmetric_relevance(),
    "icap": lambda scores, pairs: scores + np.minimum(0, pairs.interaction()),
    "condred": lambda scores, pairs: scores + pairs.conditional_redundancy(),
    "cife": lambda scores, pairs: scores + pairs.interaction(),
}
# The other criteria start from I(Xk; Y). These two use it for the first pick only.
_PURE_SUMS = ("jmi", "disr")


def pick_greedily(
    entropies: Entropies, criterion: str, n_picks: int | None = None, deadline: float = math.inf
) -> Ranking:
    """Pick the best remaining column, `n_picks` times or until none is left.

    Past the deadline, the rest follow in the order of their scores so far.
    """
    candidates = np.arange(len(entropies.alone))
    scores = _relevance(entropies, candidates)
    n_picks = n_picks or len(candidates)
    ranking = Ranking(np.empty(n_picks, np.intp), np.empty(n_picks))
    for pick in range(n_picks):
        best = (scores >= scores.max() - _TIE).argmax()
        picked = int(candidates[best])
        ranking.order[pick], ranking.scores[pick] = picked, scores[best]
        candidates, scores = _without(candidates, best), _without(scores, best)
        if pick == 0 and criterion in _PURE_SUMS:
            scores[:] = 0
        if criterion in _UPDATES:
            scores = _UPDATES[criterion](scores, _Pairs(entropies, picked, candidates))
        if time.perf_counter() > deadline:
            rest = np.argsort(-scores, kind="stable")[: n_picks - pick - 1]
            ranking.order[pick + 1 :], ranking.scores[pick + 1 :] = candidates[rest], scores[rest]
            break
    return ranking


def greedy_ranks(
    entropies: Entropies, criteria: tuple[str, ...], seconds: float = math.inf
) -> np.ndarray:
    """Return each criterion's rank of each column, 1 being best, within about so many seconds."""
    deadline = time.perf_counter() + seconds
    # One criterion meets each pair once anyway, and so needs no table of them.
    if len(_UPDATES.keys() & criteria) > 1:
        entropies.share_pairs(seconds / 2)
    ranks = []
    for n_left, name in zip(range(len(criteria), 0, -1), criteria, strict=True):
        now = time.perf_counter()
        order = pick_greedily(entropies, name, deadline=now + (deadline - now) / n_left).order
        ranks.append(order.argsort() + 1)
    return np.array(ranks)


def _relevance(entropies: Entropies, columns: np.ndarray | int) -> np.ndarray:
    """I(X; Y)"""
    return entropies.alone[columns] + entropies.of_class - entropies.with_class[columns]


def _without(array: np.ndarray, position: np.intp) -> np.ndarray:
    return np.concatenate((array[:position], array[position + 1 :]))
