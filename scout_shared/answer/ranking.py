"""Scores the sentences of a packet against its question, for the contract, the prompt, the review and quotations."""

import re
from collections.abc import Iterable
from functools import cached_property
from math import fsum

from scout_shared.answer.followups import FollowUp
from scout_shared.answer.question import intent_of, keys_in, measure_in, names_in
from scout_shared.evidence.checker import ParsedEvidence, Sentence, content_words
from scout_shared.schemas.research import Passage
from scout_shared.text.dates import MONTHS
from scout_shared.text.generic_words import is_generic
from scout_shared.text.words import word_set, words

IMPLIED = 0.9  # the weight of a word found only in the title, the heading or a pronoun's antecedent
GENERIC = 0.3  # the weight of a word such as "main" or "take"
ON_TOPIC = 0.3  # bonus for a page whose whole title is in the question
SUBJECT = 0.5  # bonus for having what a follow-up is about
FIGURE = 0.25  # bonus for having the kind of number or date that is asked for

_AFTER_TITLE = re.compile(r" [(|–—-]")  # what follows tends to be a category or the site
_TIMES = frozenset(MONTHS) | word_set(
    """monday tuesday wednesday thursday friday saturday sunday spring summer autumn fall winter morning noon evening
    night midnight dawn dusk daily weekly monthly yearly annually hourly every after before when until during once"""
)
_AMOUNTS = word_set(
    "no none free half dozens hundreds thousands millions daily weekly monthly yearly hourly every once twice"
)


class RankedEvidence:
    """`wording` is the form of the question to match: research may have translated it or corrected its spelling."""

    def __init__(self, question: str, wording: str, parsed: ParsedEvidence, follow_up: FollowUp | None = None) -> None:
        self.question = question
        self.follow_up = follow_up or FollowUp()
        self.subject = keys_in(self.follow_up.subject)
        self.parsed = parsed
        self.passages = parsed.passages
        self.sentences = parsed.sentences
        self.intent = intent_of(question)
        self.keys = keys_in(wording) | (measure_in(question) & parsed.vocabulary)
        self.lacking = self.keys - parsed.vocabulary

    @cached_property
    def ranked(self) -> tuple[Sentence, ...]:
        """The statements that share a word with the question, the likeliest answer first."""

        def score(sentence: Sentence) -> float:
            on_subject = len(self.subject & sentence.scope) / (len(self.subject) or 1)
            return self.coverage([sentence]) + FIGURE * self.has_answer_type(sentence.reading) + SUBJECT * on_subject

        return tuple(sorted(filter(self._could_answer, self.sentences), key=score, reverse=True))

    def coverage(self, sentences: Iterable[Sentence]) -> float:
        """The share of the question's words that `sentences` contain together."""
        stated, implied = set[str](), set[str]()
        for sentence in sentences:
            stated |= self.keys & sentence.keys
            implied |= self.keys & sentence.topic
        return (_weight(stated) + IMPLIED * _weight(implied - stated)) / (_weight(self.keys) or 1)

    def best_local_coverage(self) -> float:
        """The best coverage by one sentence or two adjacent ones, with a bonus for the page's title."""
        windows = self.parsed.windows
        return max((self.coverage(each) + ON_TOPIC * self._title_share(each[0].source) for each in windows), default=0)

    def focus(self, sentence: Sentence) -> frozenset[str]:
        """The question's keys, without its names and the words of `sentence`'s title."""
        return self.keys - keys_in(" ".join([*names_in(self.question), sentence.source.title]))

    def has_answer_type(self, text: str) -> bool:
        """Whether `text` has a number or a time, if the question asks for one, other than the question's own."""
        if self.intent not in ("quantity", "date"):
            return True
        figures = [word for word in content_words(text) if word.is_number and word.key not in self.keys]
        if self.intent == "date":
            return bool(figures) or not _TIMES.isdisjoint(word.removesuffix("s") for word in words(text))
        return any(not figure.is_date for figure in figures) or not _AMOUNTS.isdisjoint(words(text))

    def mentions(self, thing: str) -> bool:
        return keys_in(thing) <= self.parsed.vocabulary

    def _title_share(self, passage: Passage) -> float:
        title = keys_in(_AFTER_TITLE.split(passage.title)[0])
        return len(title & self.keys) / (len(title) or 1)

    def _could_answer(self, sentence: Sentence) -> bool:
        is_label = sentence.is_heading or sentence.reading.endswith("?")
        return not is_label and not self.keys.isdisjoint(sentence.scope)


def part_of(passage: Passage, start: int, end: int) -> Passage:
    return passage.model_copy(update={"text": passage.text[start:end], "offset": passage.offset + start})


def _weight(keys: Iterable[str]) -> float:
    return fsum(GENERIC if is_generic(key) else 1 for key in keys)
