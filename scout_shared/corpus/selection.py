"""Ranks a corpus's chunks for a query, and applies the filters and rules to them."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from scout_shared import urls
from scout_shared.corpus.snapshot import Place, Scorer, Snapshot, best_first
from scout_shared.corpus.views import Lexicon, Views, query_views
from scout_shared.schemas.corpus import IntentRule
from scout_shared.schemas.search import SearchFilters
from scout_shared.text.scoring import reciprocal_rank_fusion

MIN_DEPTH = 12


@dataclass(frozen=True, slots=True)
class Question:
    queries: Sequence[str]
    filters: SearchFilters
    limit: int
    one_per_document: bool


@dataclass(frozen=True, slots=True)
class Selection:
    places: list[Place]
    backfilled: int  # how many of the last places are there only because they are pinned
    views: Views
    weights: dict[str, float]  # of every term that was searched


def select(snapshot: Snapshot, lexicon: Lexicon, rule: IntentRule, question: Question) -> Selection:
    scorer = Scorer(snapshot)
    views = query_views(snapshot, scorer, lexicon, question.queries)
    sieve, depth = _Sieve(snapshot, rule, question), max(3 * question.limit, MIN_DEPTH)

    def ranking(wording: str) -> list[int]:
        # Sifted before the cut, or copies and unwanted types could crowd out everything else.
        return list(islice(sieve.sift(best_first(scorer.scores(wording), 4 * depth)), depth))

    fused = reciprocal_rank_fusion(map(ranking, views.wordings))
    matches = sorted(fused, key=lambda chunk: -round(fused[chunk] * sieve.multiplier(chunk), 12))
    chosen = list(islice(sieve.sift(chain(matches, snapshot.pinned())), question.limit))
    return Selection(list(map(snapshot.place, chosen)), len(set(chosen) - set(matches)), views, scorer.weights)


class _Sieve:
    def __init__(self, snapshot: Snapshot, rule: IntentRule, question: Question) -> None:
        self._snapshot = snapshot
        self._question = question
        self._types = {name.casefold() for name in rule.types}
        self._multipliers = {name.casefold(): multiplier for name, multiplier in rule.multipliers.items()}
        self._hosts: dict[str, bool] = {}

    def sift(self, chunks: Iterable[int]) -> Iterator[int]:
        """Those that are allowed and repeat no earlier one."""
        seen: set[Hashable] = set()
        for chunk in chunks:
            part, document, within = self._snapshot.place(chunk)
            index = part.index
            if (self._types and index.types[document] not in self._types) or not self._allows(index.hosts[document]):
                continue
            marks = index.fingerprints[within], index.ids[document]
            if seen.isdisjoint(marks):
                seen.update(marks if self._question.one_per_document else marks[:1])
                yield chunk

    def multiplier(self, chunk: int) -> float:
        part, document, _ = self._snapshot.place(chunk)
        return self._multipliers.get(part.index.types[document], 1.0)

    def _allows(self, host: str) -> bool:
        if host not in self._hosts:
            filters = self._question.filters
            included = not filters.include_domains or urls.is_within(host, *filters.include_domains)
            self._hosts[host] = included and not urls.is_within(host, *filters.exclude_domains)
        return self._hosts[host]
