"""The ranking formulas that search, corpora, highlights and claims share.

A text's Okapi BM25 score is the sum of `idf * saturation` over the query's terms.
"""

import math
from collections.abc import Hashable, Iterable
from typing import TypeVar

K1 = 1.2
B = 0.75
RRF_K = 60

Key = TypeVar("Key", bound=Hashable)


def idf(containing: int, total: int) -> float:
    """Inverse document frequency of a term found in `containing` of `total` texts. Never negative."""
    return math.log(1 + (total - containing + 0.5) / (containing + 0.5))


def saturation(frequency: float, length: float = 1, average_length: float = 1) -> float:
    """BM25's term-frequency factor for a text of `length` terms. Each further occurrence adds less."""
    relative_length = length / average_length if average_length else 1.0
    return frequency * (K1 + 1) / (frequency + K1 * (1 - B + B * relative_length))


def reciprocal_rank_fusion(rankings: Iterable[Iterable[Key]]) -> dict[Key, float]:
    """Reciprocal Rank Fusion (Cormack, Clarke and Büttcher, 2009): each key's score, best first.

    Ties go to the best single rank, then to the earlier ranking.
    """
    scores: dict[Key, float] = {}
    best_rank: dict[Key, int] = {}
    for ranking in rankings:
        for rank, key in enumerate(dict.fromkeys(ranking), 1):
            scores[key] = scores.get(key, 0.0) + 1 / (RRF_K + rank)
            best_rank[key] = min(rank, best_rank.get(key, rank))
    # Rounded, because the same fractions added in another order must still tie.
    return {key: scores[key] for key in sorted(scores, key=lambda key: (-round(scores[key], 12), best_rank[key]))}
