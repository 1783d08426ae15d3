"""How well each sentence of the evidence bears on the question. The contract, the review and quoting all use it."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import fsum

from scout_shared.answer.question import intent_of, keys_in, measure_in, names_in
from scout_shared.evidence.claims.dates import CALENDAR
from scout_shared.evidence.claims.generic_words import generic_words
from scout_shared.evidence.claims.index import Sentence, sentences_of
from scout_shared.evidence.claims.tokens import tokens
from scout_shared.schemas.research import Passage
from scout_shared.schemas.verify import Claim
from scout_shared.text.dates import MONTHS
from scout_shared.text.words import word_set, words

IMPLIED = 0.9  # the worth of a word that only the title, the heading or an antecedent has
GENERAL = 0.3  # the worth of a word such as "main" or "take", which any page might have
ON_TOPIC = 0.3  # the worth of being on a page whose whole title is in the question
FIGURE = 0.25  # the worth of holding the number or date that is asked for

_AFTER_TITLE = re.compile(r" [(|–—-]")  # what follows tends to be a category or the site
_TIMES = frozenset(MONTHS) | word_set(
    """monday tuesday wednesday thursday friday saturday sunday spring summer autumn fall winter morning noon evening
    night midnight dawn dusk daily weekly monthly yearly annually hourly every after before when until during once"""
)
_AMOUNTS = word_set(
    "no none free half dozens hundreds thousands millions daily weekly monthly yearly hourly every once twice"
)


class Survey:
    """`wording` is the question as the evidence would put it: translated or respelt, if research had to."""

    def __init__(self, question: str, wording: str, passages: Sequence[Passage]) -> None:
        self.question = question
        self.passages = passages
        self.intent = intent_of(question)
        self.sentences = [sentence for passage in passages for sentence in sentences_of(passage)]
        self.vocabulary = frozenset[str]().union(*(sentence.scope for sentence in self.sentences))
        self.keys = keys_in(wording) | (measure_in(question) & self.vocabulary)
        self.lacking = self.keys - self.vocabulary
        self.text = "\n".join(f"{passage.title}\n{passage.text}" for passage in passages)

    def ranked(self) -> list[Sentence]:
        """The statements that share a word with the question, the likeliest answer first."""

        def worth(sentence: Sentence) -> float:
            return self.coverage([sentence]) + FIGURE * self.has_answer_type(sentence.reading)

        return sorted(filter(self._could_answer, self.sentences), key=worth, reverse=True)

    def coverage(self, sentences: Iterable[Sentence]) -> float:
        """The share of the question's words that `sentences` hold between them."""
        stated, implied = set[str](), set[str]()
        for sentence in sentences:
            stated |= self.keys & sentence.keys
            implied |= self.keys & sentence.topic
        return (_worth(stated) + IMPLIED * _worth(implied - stated)) / (_worth(self.keys) or 1)

    def closeness(self) -> float:
        """How near the evidence comes to the question in any one place. Words strewn over pages count for little."""
        scores = (self.coverage(place) + ON_TOPIC * self._title_share(place[0].source) for place in self.places())
        return max(scores, default=0)

    def places(self) -> list[tuple[Sentence, ...]]:
        """Each sentence, and each pair of neighbours."""
        pairs = [(one, other) for one, other in pairwise(self.sentences) if one.source is other.source]
        return [*zip(self.sentences), *pairs]

    def focus(self, sentence: Sentence) -> frozenset[str]:
        """What the question asks, less what it asks it of: its names, and the title of `sentence`'s page."""
        return self.keys - keys_in(" ".join([*names_in(self.question), sentence.source.title]))

    def has_answer_type(self, text: str) -> bool:
        """Whether `text` has a number or a time, if the question asks for one, other than the question's own."""
        if self.intent not in ("quantity", "date"):
            return True
        figures = [token.quantity for token in tokens(text) if token.quantity and token.key not in self.keys]
        if self.intent == "date":
            return bool(figures) or not _TIMES.isdisjoint(word.removesuffix("s") for word in words(text))
        return any(figure.unit not in CALENDAR for figure in figures) or not _AMOUNTS.isdisjoint(words(text))

    def behind(self, claim: Claim) -> list[Sentence]:
        """The sentences on which verify based its verdict."""
        if (excerpt := claim.passage) is None:
            return []
        span = range(excerpt.offset, excerpt.offset + len(excerpt.text))
        return [s for s in self.sentences if s.source.id == excerpt.id and s.source.offset + s.start in span]

    def mentions(self, thing: str) -> bool:
        return keys_in(thing) <= self.vocabulary

    def _title_share(self, passage: Passage) -> float:
        title = keys_in(_AFTER_TITLE.split(passage.title)[0])
        return len(title & self.keys) / (len(title) or 1)

    def _could_answer(self, sentence: Sentence) -> bool:
        is_label = sentence.source.text.startswith("#", sentence.start) or sentence.reading.endswith("?")
        return not is_label and not self.keys.isdisjoint(sentence.scope)


def part_of(passage: Passage, start: int, end: int) -> Passage:
    return passage.model_copy(update={"text": passage.text[start:end], "offset": passage.offset + start})


def _worth(keys: Iterable[str]) -> float:
    return fsum(GENERAL if key in generic_words() else 1 for key in keys)
