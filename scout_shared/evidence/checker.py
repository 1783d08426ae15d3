"""The claim checker's public interface. Nothing else imports from `evidence.claims`, so its method can be replaced.

    evidence = ParsedEvidence(passages)
    [judgement] = await ClaimJudge(encoder, deadline).check(["The tower is 43 metres tall [E1]."], evidence)
    judgement.claim.verdict, judgement.check  # "contradicted", "numbers"

Words are compared by key: one string for a word and its inflections, or for a number's value.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

from scout_shared.deadline import Deadline
from scout_shared.document import Notice
from scout_shared.encoders.base import ClaimPair, Entailment, EntailmentEncoder, Unscored
from scout_shared.evidence.claims.case import Check
from scout_shared.evidence.claims.framing import (
    CITATION,
    CODE,
    FALSE_PREMISE,
    QUOTED,
    UNSETTLED,
    Framed,
    split_claims,
    unframe,
)
from scout_shared.evidence.claims.index import Index, Sentence
from scout_shared.evidence.claims.judge import VERBATIM, Judgement, Judging, excerpt, judge
from scout_shared.evidence.claims.tokens import Token, keys_of, tokens
from scout_shared.schemas.research import Passage
from scout_shared.schemas.verify import Claim
from scout_shared.text.figures.calendar import CALENDAR
from scout_shared.threads import COMPUTE, checkpoint

__all__ = [
    "CITATION", "CODE", "FALSE_PREMISE", "QUOTED", "UNSETTLED", "VERBATIM", "Check", "ClaimJudge", "ContentWord",
    "Judgement", "ParsedEvidence", "Sentence", "content_words", "excerpt", "has_measure", "name_keys",
    "split_claims", "unframe", "words_only",
]  # fmt: skip

_NOT_ASKED = Unscored("off", "The claim model was not asked.")


class ParsedEvidence:
    """Passages, cut into sentences and indexed once. Building it belongs on a compute thread."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.index = Index(passages)
        self.passages = passages
        self.sentences = self.index.sentences
        self.vocabulary = frozenset(self.index.holders)  # the key of every word, those of titles and headings too

    @cached_property
    def text(self) -> str:
        return "\n".join(f"{passage.title}\n{passage.text}" for passage in self.passages)

    @cached_property
    def windows(self) -> list[tuple[Sentence, ...]]:
        """Each sentence, and each pair of adjacent sentences."""
        pairs = [(one, other) for one, other in pairwise(self.sentences) if one.source is other.source]
        return [*zip(self.sentences), *pairs]

    def unframe(self, claim: str) -> Framed:
        return unframe(claim, self.index.brackets)

    def sentences_for(self, claim: Claim) -> list[Sentence]:
        """The sentences on which the claim's verdict is based."""
        if (passage := claim.passage) is None:
            return []
        span = range(passage.offset, passage.offset + len(passage.text))
        return [s for s in self.sentences if s.source.id == passage.id and s.source.offset + s.start in span]


@dataclass(frozen=True, slots=True)
class ClaimJudge:
    """What the model has not scored by `deadline` is judged by its words."""

    encoder: EntailmentEncoder | None
    deadline: Deadline

    def without_model(self) -> Self:
        return replace(self, encoder=None)

    async def check(self, claims: Iterable[str], evidence: ParsedEvidence, *, strict: bool = False) -> list[Judgement]:
        """One judgement for each claim, in order. `strict` is for a language model's drafts."""
        claims = list(claims)
        running = {claim: judge(claim, evidence.index, strict=strict) for claim in claims}
        scores: dict[ClaimPair, Entailment | Unscored] = {}
        steps: dict[str, ClaimPair | Judgement] = {}
        waiting: dict[str, Entailment | Unscored | None] = dict.fromkeys(running)

        def advance(scored: dict[str, Entailment | Unscored | None]) -> dict[str, ClaimPair | Judgement]:
            return {claim: _next_step(running[claim], score) for claim, score in scored.items()}

        while waiting:  # each round asks the model once, since on AWS that is a call to another function
            steps |= await COMPUTE.run(advance, waiting)  # one job, so that many claims count as long work
            asked = {claim: step for claim in waiting if isinstance(step := steps[claim], ClaimPair)}
            pairs = [pair for pair in dict.fromkeys(asked.values()) if pair not in scores]
            outcomes = await self.encoder.judge(pairs, self.deadline) if self.encoder else [_NOT_ASKED] * len(pairs)
            scores |= zip(pairs, outcomes, strict=True)
            waiting = {claim: scores[pair] for claim, pair in asked.items()}
        return [step for claim in claims if isinstance(step := steps[claim], Judgement)]


def _next_step(judging: Judging, score: Entailment | Unscored | None) -> ClaimPair | Judgement:
    checkpoint()
    try:
        return judging.send(score) if score else next(judging)
    except StopIteration as end:
        judgement: Judgement = end.value
        return judgement


def words_only(judgements: Sequence[Judgement]) -> list[Notice]:
    """The warning that is due if the model was needed for any of them, and had no say."""
    causes = [judgement.unscored.message for judgement in judgements if judgement.unscored]
    if not causes:
        return []
    which = f"{len(causes)} of {len(judgements)} claims were" if len(judgements) > 1 else "The claim was"
    effect = "judged by words only, so a paraphrase is unknown and a subtle error may pass."
    return [Notice("words_only", " ".join([which, effect, *dict.fromkeys(causes)]))]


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
        for written, word, key, quantity, _ in tokens(text)
        if key
    ]


def name_keys(sentence: Sentence) -> frozenset[str]:
    """The keys of the proper names in `sentence`."""
    return keys_of(token for token in sentence.tokens[1:] if token.text[0].isupper() and not token.quantity)


def has_measure(text: str) -> bool:
    """Whether a number in `text` measures or counts something. The 51 of "Route 51" is only a label."""
    pairs = pairwise([*tokens(text), Token("", "", "")])
    return any(token.quantity and (token.quantity.unit or following.key) for token, following in pairs)
