"""One revision of a corpus, ready to be scored. Dropped documents count for nothing, in BM25's statistics too."""

import heapq
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, compress, islice
from typing import NamedTuple

from scout_shared.corpus.index import MAX_FREQUENCY, SegmentIndex
from scout_shared.corpus.layout import Manifest, Segment
from scout_shared.text.bm25 import idf, saturation


@dataclass(frozen=True, slots=True, eq=False)
class OpenSegment:
    segment: Segment
    index: SegmentIndex
    dropped: set[int]
    stale: bool = False  # its stored index was of no use, so this one was rebuilt

    def live(self) -> Iterator[int]:
        return (number for number in range(len(self.index.ids)) if number not in self.dropped)


class Place(NamedTuple):
    """Where a chunk is: `document` and `chunk` count within the segment."""

    part: OpenSegment
    document: int
    chunk: int


class Snapshot:
    """Chunks are numbered from 0 across the segments."""

    def __init__(self, name: str, manifest: Manifest, parts: Sequence[OpenSegment]) -> None:
        self.name = name
        self.manifest = manifest
        self.parts = parts
        self._firsts = list(accumulate((len(part.index.lengths) for part in parts), initial=0))
        self._dead = [
            {first + chunk for document in part.dropped for chunk in part.index.chunks_of(document)}
            for part, first in zip(parts, self._firsts, strict=False)
        ]
        self._live_chunks = self._firsts[-1] - sum(map(len, self._dead))
        self._spellings: dict[int, list[str]] = {}

    def place(self, chunk: int) -> Place:
        at = bisect_right(self._firsts, chunk) - 1
        part, within = self.parts[at], chunk - self._firsts[at]
        return Place(part, part.index.documents[within], within)

    def find(self, document_id: str) -> tuple[OpenSegment, int] | None:
        for part in self.parts:
            if document_id in part.index.ids and (number := part.index.ids.index(document_id)) not in part.dropped:
                return part, number
        return None

    def pinned(self) -> Iterator[int]:
        """The first chunk of each pinned document."""
        for part, first in zip(self.parts, self._firsts, strict=False):
            for document in compress(range(len(part.index.ids)), part.index.pinned):
                if document not in part.dropped:
                    yield first + part.index.chunks_of(document).start

    def holding(self, term: str) -> int:
        """How many chunks hold `term`."""
        total = 0
        for part, first, dead in zip(self.parts, self._firsts, self._dead, strict=False):
            steps, _ = part.index.postings(term)
            total += len(steps) - (len(dead.intersection(_chunks(steps, first))) if dead else 0)
        return total

    def weights(self, terms: Iterable[str]) -> dict[str, float]:
        """The IDF of each term that the corpus holds."""
        counts = {term: self.holding(term) for term in dict.fromkeys(terms)}
        return {term: idf(count, self._live_chunks) for term, count in counts.items() if count}

    def scores(self, weights: Mapping[str, float]) -> list[float]:
        """Every chunk's BM25 score."""
        scores, factors = [0.0] * self._firsts[-1], self._factors
        for part, first in zip(self.parts, self._firsts, strict=False):
            for term, weight in weights.items():
                steps, frequencies = part.index.postings(term)
                for chunk, frequency in zip(_chunks(steps, first), frequencies, strict=True):
                    scores[chunk] += weight * factors[chunk][frequency]
        return scores

    def words_of_length(self, length: int) -> list[str]:
        if length not in self._spellings:
            groups = (group for part in self.parts for group in part.index.spellings[length : length + 1])
            self._spellings[length] = list(set(" ".join(groups).split()))
        return self._spellings[length]

    @cached_property
    def _factors(self) -> list[list[float]]:
        """For each chunk, what each frequency is worth. Chunks of one length share a row."""
        lengths = list(chain.from_iterable(part.index.lengths for part in self.parts))
        dead = set().union(*self._dead)
        average = (sum(lengths) - sum(lengths[chunk] for chunk in dead)) / max(1, self._live_chunks)
        frequencies = range(MAX_FREQUENCY + 1)
        rows = {length: [saturation(each, length, average) for each in frequencies] for length in set(lengths)}
        factors, nothing = [rows[length] for length in lengths], [0.0] * len(frequencies)
        for chunk in dead:
            factors[chunk] = nothing
        return factors


def best_first(scores: Sequence[float], expected: int) -> Iterator[int]:
    """The chunks that score at all. Only the `expected` best are sorted, unless the caller goes on past them."""
    floor = min(heapq.nlargest(expected, filter(None, scores)), default=0.0)
    if floor:
        best = [chunk for chunk, score in enumerate(scores) if score >= floor]
        yield from sorted(best, key=scores.__getitem__, reverse=True)
        rest = [chunk for chunk, score in enumerate(scores) if 0.0 < score < floor]
        yield from sorted(rest, key=scores.__getitem__, reverse=True)


def _chunks(steps: Sequence[int], first: int) -> Iterator[int]:
    return islice(accumulate(steps, initial=first), 1, None)
