"""The claim checker's public interface. Nothing else imports from `evidence.claims`, so its method can be replaced.

    checker = ClaimChecker(passages)
    [(claim, objections)] = checker.check(["The tower is 43 metres tall [E1]."])
    claim.verdict, objections  # "contradicted", ("numbers",)

Words are compared by key: one string for a word, its inflections and its near synonyms, or for a number's value.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from scout_shared.evidence.claims.dates import CALENDAR
from scout_shared.evidence.claims.framing import CITATION, unframe
from scout_shared.evidence.claims.generic_words import generic_words
from scout_shared.evidence.claims.index import Sentence
from scout_shared.evidence.claims.judge import CHECKS, STRICT_CHECKS, Check, IndexedPassages, Judgement, judge
from scout_shared.evidence.claims.split import split_claims
from scout_shared.evidence.claims.statement import Statement, keys_of, parse
from scout_shared.evidence.claims.tokens import Token, tokens
from scout_shared.schemas.research import Passage
from scout_shared.schemas.verify import Claim
from scout_shared.text.grammar import DISCOURSE

__all__ = [
    "CITATION",
    "Check",
    "ClaimChecker",
    "ContentWord",
    "Judgement",
    "Sentence",
    "content_words",
    "has_measure",
    "is_generic",
    "name_keys",
    "split_claims",
    "unframe",
]

MAX_NEW_WORDS = 1  # in a generated sentence, words that are in neither the evidence nor the question


class ClaimChecker:
    """Checks claims against passages, which it parses once. It does no I/O, and belongs on a compute thread."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._indexed = IndexedPassages(passages)
        self.passages = passages
        self.sentences = self._indexed.sentences

    @cached_property
    def text(self) -> str:
        return "\n".join(f"{passage.title}\n{passage.text}" for passage in self.passages)

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The key of every word in the passages, their titles and their headings."""
        return _scope(self.sentences)

    @cached_property
    def windows(self) -> list[tuple[Sentence, ...]]:
        """Each sentence, and each pair of adjacent sentences."""
        pairs = [(one, other) for one, other in pairwise(self.sentences) if one.source is other.source]
        return [*zip(self.sentences), *pairs]

    def check(self, claims: Iterable[str], *, strict: bool = False) -> list[Judgement]:
        """One judgement for each claim, in order. `strict` rejects free paraphrase, so that no invented word passes."""
        return [judge(claim, self._indexed, STRICT_CHECKS if strict else CHECKS) for claim in claims]

    def check_generated(self, answer: str, question_keys: frozenset[str]) -> list[Judgement]:
        """Checks each claim in a language model's answer strictly, and for the mistakes that small models make.

        A claim passes only if it has no objections, whatever its verdict.
        """
        return [
            Judgement(claim, objections or tuple(self._generation_errors(claim, question_keys)))
            for claim, objections in self.check(split_claims(answer), strict=True)
        ]

    def sentences_for(self, claim: Claim) -> list[Sentence]:
        """The sentences on which the claim's verdict is based."""
        if (excerpt := claim.passage) is None:
            return []
        span = range(excerpt.offset, excerpt.offset + len(excerpt.text))
        return [s for s in self.sentences if s.source.id == excerpt.id and s.source.offset + s.start in span]

    def negated_keys(self, claim: Claim) -> frozenset[str]:
        """The words that are negated in the sentences on which the claim's verdict is based."""
        return keys_of(term for each in self.sentences_for(claim) for term in each.statement.terms if term.denied)

    def _generation_errors(self, claim: Claim, question_keys: frozenset[str]) -> Iterator[Check]:
        if claim.passage is None:
            yield "overlap"
            return
        framed = unframe(claim.text)
        statement = parse(framed.assertion)
        urls = {passage.url for passage in self.passages}
        if any(url not in self.text and url not in urls for url in framed.cited_urls):
            yield "citation"
        known = self.vocabulary | question_keys
        new = [term for term in statement.terms if term.key not in known and not term.quantity]
        if any(term.is_name and term.word in DISCOURSE for term in new):
            yield "names"
        if len({term.key for term in new if not term.is_name}) > MAX_NEW_WORDS or framed.assertion.endswith("?"):
            yield "addition"
        if self._is_spliced(statement):
            yield "splice"

    def _is_spliced(self, statement: Statement) -> bool:
        """Whether a clause combines words that no single sentence, or pair of adjacent ones, contains."""
        scopes = list(map(_scope, self.windows))
        for terms in statement.clauses.values():
            keys = keys_of(term for term in terms if term.is_name or not is_generic(term.key)) & self.vocabulary
            if not any(keys <= scope for scope in scopes):
                return True
        return False


class ContentWord(NamedTuple):
    text: str  # as written
    word: str  # in lower case, without accents
    key: str
    is_number: bool
    is_date: bool  # a number that is part of a date or a time


def content_words(text: str) -> list[ContentWord]:
    """The words and numbers of `text` in order, without function words."""
    return [
        ContentWord(written, word, key, bool(quantity), bool(quantity and quantity.unit in CALENDAR))
        for written, word, key, quantity in tokens(text)
        if key
    ]


def is_generic(key: str) -> bool:
    """Whether it is the key of a word such as "main" or "take", which any page might contain."""
    return key in generic_words()


def name_keys(sentence: Sentence) -> frozenset[str]:
    """The keys of the proper names in `sentence`."""
    return keys_of(term for term in sentence.statement.terms if term.is_name)


def has_measure(text: str) -> bool:
    """Whether a number in `text` measures or counts something. The 51 of "Route 51" is only a label."""
    pairs = pairwise([*tokens(text), Token("", "", "")])
    return any(token.quantity and (token.quantity.unit or following.key) for token, following in pairs)


def _scope(sentences: Iterable[Sentence]) -> frozenset[str]:
    return frozenset[str]().union(*(sentence.scope for sentence in sentences))
