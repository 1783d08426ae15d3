"""Reciprocal Rank Fusion (Cormack, Clarke and Büttcher, 2009)."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

K = 60

Key = TypeVar("Key", bound=Hashable)


def fuse(rankings: Iterable[Iterable[Key]]) -> dict[Key, float]:
    """Each key's score, best first. Ties go to the best single rank, then to the earlier ranking."""
    scores: dict[Key, float] = {}
    best_rank: dict[Key, int] = {}
    for ranking in rankings:
        for rank, key in enumerate(dict.fromkeys(ranking), 1):
            scores[key] = scores.get(key, 0.0) + 1 / (K + rank)
            best_rank[key] = min(rank, best_rank.get(key, rank))
    # Rounded, because the same fractions added in another order must still tie.
    return {key: scores[key] for key in sorted(scores, key=lambda key: (-round(scores[key], 12), best_rank[key]))}
