"""The evidence, sentence by sentence, and the way from a claim to the sentences nearest it."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from scout_shared.evidence.claims.quantities import Quantity
from scout_shared.evidence.claims.segmentation import pieces
from scout_shared.evidence.claims.statement import Statement, parse
from scout_shared.evidence.claims.tokens import Token, tokens
from scout_shared.schemas.research import Passage
from scout_shared.text.grammar import PRONOUNS, STAND_INS
from scout_shared.text.scoring import idf
from scout_shared.text.words import words

_OPENING_TOKENS = 6


@dataclass(frozen=True, eq=False)
class Sentence:
    source: Passage
    start: int
    end: int
    reading: str
    section: str | None
    keys: frozenset[str]
    topic: frozenset[str]  # what it speaks of without saying so: its title, its heading, what "it" refers to
    quantities: tuple[Quantity, ...]

    @cached_property
    def scope(self) -> frozenset[str]:
        return self.keys | self.topic

    @cached_property
    def statement(self) -> Statement:
        return parse(self.reading)

    @cached_property
    def wording(self) -> str:
        return " ".join(words(self.reading))


def sentences_of(passage: Passage) -> list[Sentence]:
    found: list[Sentence] = []
    section = passage.section
    title = _keys(tokens((passage.title or "")[:300]))
    heading = title | _keys(tokens((section or "")[:300]))
    antecedent: frozenset[str] = frozenset()
    for piece in pieces(passage.text):
        parts = tokens(piece.reading)
        if not (keys := _keys(parts)):
            continue
        if piece.is_heading:
            section, heading = piece.reading, title | keys
        topic = heading | _keys(tokens(piece.owner)) if piece.owner else heading
        if found and _refers_back(parts):
            topic |= antecedent | found[-1].keys
        else:
            antecedent = keys
        quantities = tuple(token.quantity for token in parts if token.quantity)
        found.append(Sentence(passage, piece.start, piece.end, piece.reading, section, keys, topic, quantities))
    return found


def _refers_back(parts: list[Token]) -> bool:
    opening = [token.word for token in parts[:_OPENING_TOKENS]]
    subject = next(token.word for token in parts if token.key)
    return not PRONOUNS.isdisjoint(opening) or (subject in STAND_INS and "the" in opening)


def _keys(parts: Iterable[Token]) -> frozenset[str]:
    return frozenset(token.key for token in parts if token.key)


class Index:
    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences = sentences
        self._postings: dict[str, list[int]] = defaultdict(list)
        for number, sentence in enumerate(sentences):
            for key in sentence.keys:
                self._postings[key].append(number)
        self.keys = frozenset(self._postings).union(*{sentence.topic for sentence in sentences})
        self.figures = {found.figure for sentence in sentences for found in sentence.quantities}

    def nearest(self, keys: frozenset[str], most: int) -> list[Sentence]:
        """The sentences that share most with `keys`, rare ones counting more. A tie goes to the shorter."""
        weights = {key: idf(len(self._postings.get(key, ())), len(self.sentences)) for key in sorted(keys)}
        scores: dict[int, float] = defaultdict(float)
        for key, weight in weights.items():
            for number in self._postings.get(key, ()):
                scores[number] += 1 + weight

        def closeness(number: int) -> tuple[float, int, int]:
            sentence = self.sentences[number]
            implied = sum(1 + weights[key] for key in sorted(keys & sentence.topic - sentence.keys))
            return round(scores[number] + implied / 2, 9), -len(sentence.keys), -number

        shortlist = heapq.nlargest(20 * most, scores, key=scores.__getitem__)
        return [self.sentences[number] for number in heapq.nlargest(most, shortlist, key=closeness)]

    @cached_property
    def wording(self) -> str:
        """Every word in order, between spaces."""
        return f" {' '.join(sentence.wording for sentence in self.sentences)} "
