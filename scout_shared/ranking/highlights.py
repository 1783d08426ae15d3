"""The best passages of some pages: ranked by words, then by passage and by sentence with the encoders."""

import heapq
import math
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import NamedTuple

from scout_shared.document import Document
from scout_shared.ranking.cascade import Budget, Pair, Reranker, Verdict, with_context
from scout_shared.ranking.weak_match import NOTHING, SUGGESTING_PASSAGES, MatchQuality, best_logit, match_warnings
from scout_shared.text.cutting import is_label
from scout_shared.text.index import index_of
from scout_shared.text.passages import Highlights, fill_budget
from scout_shared.text.relevance import Place, best_of, relevance, unmatched_score
from scout_shared.text.scoring import idf
from scout_shared.threads import COMPUTE

WORDS = 0.55  # the weight of the score for words, once the encoders' are added
# A unit whose log-odds are this far below the best one's is left out, even if the budget has room for it.
MARGIN = 7.0
MAX_PAIRS = 150  # more than any budget pays for


class Budgets(NamedTuple):
    passages: Budget
    sentences: Budget


ONE_PAGE = Budgets(Budget(75), Budget(35, 85))
SEVERAL_PAGES = Budgets(Budget(200), Budget(80, 170))


async def find_highlights(
    documents: Sequence[Document],
    wordings: Sequence[str],
    characters: int,
    reranker: Reranker,
    *,
    searched: str | None = None,
    skip: Container[Place] = (),
) -> Highlights:
    """`wordings` are a question and its alternatives. `searched` replaces the question where words are matched."""
    budgets = ONE_PAGE if len(documents) == 1 else SEVERAL_PAGES
    units = await COMPUTE.run(_RankedUnits, documents, wordings, searched or wordings[0], skip)
    passages, pairs = await COMPUTE.run(units.best_passages)
    if verdicts := await reranker.rerank(pairs, budgets.passages):
        places, pairs = await COMPUTE.run(units.best_sentences, passages, verdicts)
        if verdicts := await reranker.rerank(pairs, budgets.sentences):
            await COMPUTE.run(units.add_sentences, places, verdicts)
    return await COMPUTE.run(units.highlights, characters)


class _RankedUnits:
    """The score of each unit, as the steps add to it."""

    def __init__(
        self, documents: Sequence[Document], wordings: Sequence[str], searched: str, skip: Container[Place]
    ) -> None:
        self._documents = documents
        self._wordings = wordings
        self._skip = skip
        self._pages = [index_of(document) for document in documents]
        self._by_words = best_of([relevance(self._pages, each) for each in (searched, *wordings[1:])])
        self._scores = {place: score for place, score in self._by_words.scores.items() if place not in skip}
        self._logit: float | None = None

    def best_passages(self) -> tuple[list[list[Place]], list[Pair]]:
        """Those that no word matches come last, in page order, since they may say the same in other words."""
        passages = [
            places
            for source, page in enumerate(self._pages)
            for numbers in page.passages
            if (places := [(source, number) for number in numbers if (source, number) not in self._skip])
        ]
        best = heapq.nlargest(MAX_PAIRS, passages, key=lambda places: max(map(self._score, places)))
        return best, list(map(self._pair, best))

    def best_sentences(self, passages: list[list[Place]], verdicts: list[Verdict]) -> tuple[list[Place], list[Pair]]:
        gains = {
            place: verdict.gain
            for places, verdict in zip(passages, verdicts, strict=True)
            for place in places
            if verdict.logit is not None
        }
        least = min(verdict.gain for verdict in verdicts)
        self._scores = {place: WORDS * self._score(place) + gains.get(place, least) for place in self._scores | gains}
        texts = (place for place in self._scores if not is_label(self._pages[place[0]].units[place[1]]))
        best = heapq.nlargest(MAX_PAIRS, texts, key=self._scores.__getitem__)
        return best, [self._pair([place]) for place in best]

    def add_sentences(self, places: list[Place], verdicts: list[Verdict]) -> None:
        gains = {place: verdict.gain for place, verdict in zip(places, verdicts, strict=True)}
        least = min(gains.values())
        self._scores = {place: score + gains.get(place, least) for place, score in self._scores.items()}
        self._logit = best_logit(verdicts)

    def highlights(self, characters: int) -> Highlights:
        found = self._by_words
        floor = max(self._scores.values(), default=0.0) - MARGIN
        if not found.scores and (self._logit is None or self._logit < NOTHING):
            floor = math.inf
        # The unit that holds most of the query stays whatever an encoder thinks of it: it may be an exact identifier.
        scores = {
            place: score for place, score in self._scores.items() if score >= floor or found.own.get(place, 0) > 0.99
        }
        wording = self._wordings[found.best_wording]
        passages = fill_budget(self._documents, self._pages, replace(found, scores=scores), wording, characters)
        quality = MatchQuality(wording, found.missing, self._logit)
        return Highlights(passages, match_warnings(quality, self._nearest(), self._rarity, found=bool(passages)))

    def _nearest(self) -> list[tuple[Sequence[str], str]]:
        """With nothing to go by, a page's first headings tell what it is about."""
        if not self._scores:
            headings = [heading for page in self._pages for heading in page.structure.outline[:SUGGESTING_PASSAGES]]
            return [([heading.text], "") for heading in headings]
        best = heapq.nlargest(SUGGESTING_PASSAGES, self._scores, key=self._scores.__getitem__)
        pages = ((self._pages[source], number) for source, number in best)
        return [(page.structure.context_at(page.starts[number]), page.text(number)) for page, number in pages]

    def _rarity(self, term: str) -> float:
        holding = sum(len({*page.postings.get(term, ())}) for page in self._pages)
        return idf(holding, sum(len(page.units) for page in self._pages))

    def _score(self, place: Place) -> float:
        score = self._scores.get(place)
        return unmatched_score(self._pages[place[0]], place[1]) if score is None else score

    def _pair(self, places: list[Place]) -> Pair:
        source, best = places[0][0], max(places, key=self._score)
        page = self._pages[source]
        first = next((number for _, number in places if not is_label(page.units[number])), places[0][1])
        if page.units[first].kind == "code":
            first = page.with_companions(first)[0]
        start, outline = page.starts[first], page.structure.outline
        title = self._documents[source].title or (outline[0].text if outline and outline[0].level == 1 else "")
        text = with_context(
            page.markdown[start : page.units[places[-1][1]].end], title, page.structure.context_at(start)
        )
        return Pair(
            self._wordings[self._by_words.wording_of.get(best, self._by_words.best_wording)], text, self._score(best)
        )
