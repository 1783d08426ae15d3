"""One revision of a corpus, ready to be scored. Dropped documents are left out of results and BM25 statistics."""

import heapq
import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, compress, islice
from typing import NamedTuple

from scout_shared.corpus.index import MAX_FREQUENCY, SegmentIndex
from scout_shared.corpus.stored_format import Manifest, Segment
from scout_shared.text.scoring import idf, saturation
from scout_shared.text.words import terms

_SAMPLE_STEP = 8


@dataclass(frozen=True, slots=True, eq=False)
class OpenSegment:
    segment: Segment
    index: SegmentIndex
    dropped: set[int]
    stale: bool = False  # the stored index is of an older version, or this one had to be rebuilt

    def live(self) -> Iterator[int]:
        return (number for number in range(len(self.index.ids)) if number not in self.dropped)


class ChunkLocation(NamedTuple):
    """Where a chunk is: `document` and `chunk` count within the segment."""

    part: OpenSegment
    document: int
    chunk: int


class Snapshot:
    """Chunks are numbered from 0 across the segments."""

    def __init__(self, manifest: Manifest, parts: Sequence[OpenSegment]) -> None:
        self.manifest = manifest
        self.parts = parts
        self.memory = sum(part.index.memory for part in parts)
        self._firsts = list(accumulate((len(part.index.lengths) for part in parts), initial=0))
        self._dead = {
            first + chunk
            for part, first in zip(parts, self._firsts, strict=False)
            for document in part.dropped
            for chunk in part.index.chunks_of(document)
        }
        self._live_chunks = self._firsts[-1] - len(self._dead)

    def place(self, chunk: int) -> ChunkLocation:
        at = bisect_right(self._firsts, chunk) - 1
        part, within = self.parts[at], chunk - self._firsts[at]
        return ChunkLocation(part, part.index.documents[within], within)

    def find(self, document_id: str) -> tuple[Segment, int] | None:
        for part in self.parts:
            if document_id in part.index.ids and (number := part.index.ids.index(document_id)) not in part.dropped:
                return part.segment, number
        return None

    def pinned(self) -> Iterator[int]:
        """The first chunk of each pinned document."""
        for part, first in zip(self.parts, self._firsts, strict=False):
            for document in compress(range(len(part.index.ids)), part.index.pinned):
                if document not in part.dropped:
                    yield first + part.index.chunks_of(document).start

    def holds(self, term: str, *others: str) -> bool:
        """Whether some chunk has all of these terms."""
        chunks = self._chunks_with(term)
        for other in others:
            chunks = iter(set(chunks).intersection(self._chunks_with(other)))
        return any(chunk not in self._dead for chunk in chunks)

    def weights(self, wanted: Iterable[str]) -> dict[str, float]:
        """For each term that the corpus holds: its IDF, times the square root of its mean frequency where it occurs.

        Topic words repeat within a chunk, while an equally rare word such as "obeyed" occurs once.
        """
        weights = {}
        for term in wanted:
            containing = occurrences = 0
            for chunks, frequencies in self._postings(term):
                if self._dead:
                    frequencies = [
                        each for chunk, each in zip(chunks, frequencies, strict=True) if chunk not in self._dead
                    ]
                containing, occurrences = containing + len(frequencies), occurrences + sum(frequencies)
            if containing:
                weights[term] = idf(containing, self._live_chunks) * math.sqrt(occurrences / containing)
        return weights

    def scores(self, weights: Mapping[str, float], start: Sequence[float] = ()) -> list[float]:
        """Every chunk's BM25 score, on top of `start` if that is given."""
        scores, factors = list(start) or [0.0] * self._firsts[-1], self._factors
        for term, weight in weights.items():
            for chunks, frequencies in self._postings(term):
                for chunk, frequency in zip(chunks, frequencies, strict=True):
                    scores[chunk] += weight * factors[chunk][frequency]
        return scores

    def best_with(self, term: str, scores: Sequence[float]) -> float:
        """The highest of `scores` among the chunks that hold `term`."""
        return max(map(scores.__getitem__, self._chunks_with(term)), default=0.0)

    def spells(self, word: str) -> bool:
        """Whether some document has this exact word, and not only its stem."""
        return any(word in group for group in self._spellings(len(word)))

    def words_of_length(self, length: int) -> str:
        """The vocabulary of one word length, in the form that `spelling.Vocabulary` describes."""
        return " ".join(["", *self._spellings(length), ""])

    def _spellings(self, length: int) -> Iterator[str]:
        return (group for part in self.parts for group in part.index.spellings[length : length + 1] if group)

    def _chunks_with(self, term: str) -> Iterator[int]:
        return chain.from_iterable(chunks for chunks, _ in self._postings(term))

    def _postings(self, term: str) -> Iterator[tuple[Iterator[int], Sequence[int]]]:
        """For each segment, the chunks that hold `term` and how often."""
        for part, first in zip(self.parts, self._firsts, strict=False):
            steps, frequencies = part.index.postings(term)
            yield islice(accumulate(steps, initial=first), 1, None), frequencies

    @cached_property
    def _factors(self) -> list[list[float]]:
        """For each chunk, BM25's saturation at each frequency. Chunks of one length share a row."""
        lengths = list(chain.from_iterable(part.index.lengths for part in self.parts))
        average = (sum(lengths) - sum(lengths[chunk] for chunk in self._dead)) / max(1, self._live_chunks)
        frequencies = range(MAX_FREQUENCY + 1)
        rows = {length: [saturation(each, length, average) for each in frequencies] for length in set(lengths)}
        factors, nothing = [rows[length] for length in lengths], [0.0] * len(frequencies)
        for chunk in self._dead:
            factors[chunk] = nothing
        return factors


class WordingScorer:
    """Scores the wordings of one call. Most add a few terms to an earlier one, whose scores are reused."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.weights: dict[str, float] = {}  # of every term so far
        self._scored: dict[frozenset[str], list[float]] = {}

    def scores(self, wording: str) -> list[float]:
        wanted = frozenset(terms(wording))
        self.weights |= self._snapshot.weights(sorted(wanted - self.weights.keys()))
        held = wanted.intersection(self.weights)
        done = max((each for each in self._scored if each <= held), key=len, default=frozenset[str]())
        rest = {term: self.weights[term] for term in sorted(held - done)}
        self._scored[held] = self._snapshot.scores(rest, self._scored.get(done, ()))
        return self._scored[held]


def best_first(scores: Sequence[float], expected: int) -> Iterator[int]:
    """The chunks with a score above 0. Only about the `expected` best are sorted, unless the caller reads further."""
    sample = heapq.nlargest(expected // _SAMPLE_STEP + 1, scores[::_SAMPLE_STEP])
    floor = min(sample, default=0.0)
    best = [chunk for chunk, score in enumerate(scores) if score > floor]
    yield from sorted(best, key=scores.__getitem__, reverse=True)
    rest = [chunk for chunk, score in enumerate(scores) if 0.0 < score <= floor]
    yield from sorted(rest, key=scores.__getitem__, reverse=True)
