"""Gives each claim its verdict, by running every check against the passages it cites."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from scout_shared.evidence.claims.case import Case, Objection
from scout_shared.evidence.claims.checks import (
    addition,
    names,
    negation,
    numbers,
    overlap,
    quotations,
    relations,
    strength,
    subject,
)
from scout_shared.evidence.claims.framing import Framed, unframe
from scout_shared.evidence.claims.index import Index, Sentence, sentences_of
from scout_shared.evidence.claims.statement import parse
from scout_shared.schemas.research import Passage
from scout_shared.schemas.verify import Claim

Check = Literal[
    "addition", "citation", "length", "names", "negation", "numbers", "overclaim",
    "overlap", "quotation", "relation", "splice", "subject", "upgrade", "wording",
]  # fmt: skip
Checks = dict[Check, Callable[[Case], Iterable[Objection]]]

CHECKS: Checks = {
    "numbers": numbers.check,
    "negation": negation.check,
    "relation": relations.check,
    "subject": subject.check,
    "names": names.check,
    "quotation": quotations.check,
    "overclaim": strength.overclaiming,
    "upgrade": strength.upgrade,
    "overlap": overlap.check,
    "addition": addition.check,
}
STRICT_CHECKS: Checks = CHECKS | {"wording": overlap.wording}
MAX_CLAIM_TERMS = 150
MAX_REASONS = 6
MAX_EXCERPT_CHARS = 1000


class Judgement(NamedTuple):
    claim: Claim
    objections: tuple[Check, ...] = ()  # the checks that decided against it; `claim.reasons` is for people


class IndexedPassages:
    """The passages, read once, and indexed for each set of them that a claim cites."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        self.ids = frozenset(passage.id for passage in passages)
        self.sentences = [sentence for passage in passages for sentence in sentences_of(passage)]
        self._indexes: dict[frozenset[str], Index] = {}

    def cited_by(self, claim: Framed) -> frozenset[str]:
        """The ids that `claim` cites, or all of them if it cites none."""
        linked = [passage.id for passage in self.passages if passage.url in claim.cited_urls]
        return frozenset([*claim.cited_ids, *linked]) or self.ids

    def index(self, ids: frozenset[str]) -> Index:
        if ids not in self._indexes:
            self._indexes[ids] = Index([sentence for sentence in self.sentences if sentence.source.id in ids])
        return self._indexes[ids]


def judge(text: str, evidence: IndexedPassages, checks: Checks) -> Judgement:
    framed = unframe(text)
    if framed.is_lead_in:
        reason = "framing: it asserts nothing to check"
        return Judgement(Claim(text=text, verdict="supported", passage=None, reasons=[reason]))
    cited = evidence.cited_by(framed)
    if absent := sorted(cited - evidence.ids):
        return _unknown(text, "citation", f"the evidence has no passage {', '.join(absent[:MAX_REASONS])}")
    as_cited = _weigh(text, framed, evidence.index(cited), checks)
    if as_cited.claim.verdict == "supported" or cited == evidence.ids:
        return as_cited
    anywhere = _weigh(text, framed, evidence.index(evidence.ids), checks)
    if anywhere.claim.verdict == "supported" and (passage := anywhere.claim.passage):
        return _unknown(text, "citation", f"this is in {passage.id}, not in {', '.join(sorted(cited))}", passage)
    return anywhere if (as_cited.claim.verdict, anywhere.claim.verdict) == ("unknown", "contradicted") else as_cited


def _unknown(text: str, check: Check, reason: str, passage: Passage | None = None) -> Judgement:
    return Judgement(Claim(text=text, verdict="unknown", passage=passage, reasons=[f"{check}: {reason}"]), (check,))


def _weigh(text: str, framed: Framed, index: Index, checks: Checks) -> Judgement:
    case = Case(parse(framed.assertion), index, framed.is_entry)
    if case.verbatim:
        reasons = ["quotation: the evidence has this very sentence"]
        return Judgement(Claim(text=text, verdict="supported", passage=_excerpt([case.verbatim]), reasons=reasons))
    if len(case.claim.terms) > MAX_CLAIM_TERMS:
        reason = f"over {MAX_CLAIM_TERMS} content words is too much for one verdict; send it as answer instead"
        return _unknown(text, "length", reason)
    objections = [(name, objection) for name, check in checks.items() for objection in check(case)]
    if not objections:
        reasons = ["overlap: the evidence has its words, and no check objects"]
        return Judgement(Claim(text=text, verdict="supported", passage=_excerpt(case.supporting), reasons=reasons))
    objections.sort(key=lambda item: not item[1].contradicts)
    decisive, first = objections[0]
    claim = Claim(
        text=text,
        verdict="contradicted" if first.contradicts else "unknown",
        passage=_excerpt([first.sentence] if first.sentence else case.nearest[:1]),
        reasons=list(dict.fromkeys(f"{name}: {objection.reason}" for name, objection in objections))[:MAX_REASONS],
    )
    return Judgement(claim, (decisive,))


def _excerpt(sentences: Sequence[Sentence]) -> Passage | None:
    """The first sentence, verbatim, stretched to take in those of the others that are close by."""
    if not sentences:
        return None
    first = sentences[0]
    source, start, end = first.source, first.start, first.end
    for other in sentences[1:]:
        if other.source is source and max(end, other.end) - min(start, other.start) <= MAX_EXCERPT_CHARS:
            start, end = min(start, other.start), max(end, other.end)
    changes = {"text": source.text[start:end], "offset": source.offset + start, "section": first.section}
    return source.model_copy(update=changes)
