"""Feature ranking by seven information criteria (Brown, Pocock, Zhao and Luján, JMLR 13, 2012)."""

from fuzzy_gbml.choices import CRITERIA
from fuzzy_gbml.ranking.greedy import Ranking
from fuzzy_gbml.ranking.ranks import average_ranks, criterion_ranks, rank_features

__all__ = [
    "CRITERIA",
    "Ranking",
    "average_ranks",
    "criterion_ranks",
    "rank_features",
]
