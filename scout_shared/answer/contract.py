"""Decides from the evidence alone what an answer may claim, before the model is called."""

import re
from collections.abc import Sequence
from typing import Literal

from scout_shared.answer.question import asserted_in, compared_in, keys_in, names_in, statement_in
from scout_shared.answer.ranking import RankedEvidence
from scout_shared.evidence.checker import ClaimJudge, Judgement, content_words, has_measure
from scout_shared.schemas.ask import Contract
from scout_shared.schemas.research import Source
from scout_shared.schemas.verify import Claim
from scout_shared.text.generic_words import is_generic
from scout_shared.text.words import word_set, words

# The least share of the question's words that the evidence must contain.
MIN_COVERAGE = 0.3  # in all of it; less counts as no evidence
QUOTABLE = 0.5  # in its best two sentences
ANSWERS = 0.66  # in one sentence or two adjacent ones
ANSWERS_FULLY = 0.75  # in one sentence

_SUPPOSING = word_set("if whether would could should can i we my")  # a question with one of these has no premise

Strength = Literal["none", "weak", "moderate", "strong"]


def decide(evidence: RankedEvidence, sources: Sequence[Source], premise: Claim | None) -> Contract:
    """`premise` is what the question assumes and the evidence contradicts."""
    strength = _strength(evidence, sources)
    premise = premise if strength != "none" else None
    if premise and strength == "weak":
        strength = "moderate"
    is_known = strength in ("moderate", "strong")
    forbidden = ["any number, date, name or quotation that is not in the evidence"]
    forbidden += (f"anything about {thing}, which the evidence does not mention" for thing in unmentioned(evidence))
    if premise:
        forbidden.append(f"that {premise.text}")
    if evidence.intent == "comparison":
        forbidden.append("that one is better, unless the evidence says so")
    if evidence.intent == "explanation":
        forbidden.append("a cause that the evidence does not give")
    return Contract(
        intent=evidence.intent,
        fact="false_premise" if premise else "known" if is_known else "unknown",
        evidence_strength=strength,
        claim_strength="plain" if is_known else "tentative" if strength == "weak" else "none",
        may_not_claim=forbidden if strength != "none" else ["anything"],
        false_premise=premise.text if premise else None,
    )


async def judge_question(evidence: RankedEvidence, judge: ClaimJudge) -> Judgement | None:
    """The verdict on the question, read as a statement."""
    statement = statement_in(evidence.question, evidence.parsed.text)
    if len(keys_in(statement)) < 2:
        return None
    # The model finds that "the rent fell" contradicts "the rent rise", but not "the rent did rise".
    [judgement] = await judge.check([re.sub(r"\b(?:do|does|did) (?!not\b)", "", statement, count=1)], evidence.parsed)
    return judgement._replace(claim=judgement.claim.model_copy(update={"text": statement}))


async def false_premise(evidence: RankedEvidence, judge: ClaimJudge) -> Claim | None:
    for stated in await judge.check(asserted_in(evidence.question), evidence.parsed):
        if stated.claim.verdict == "contradicted":
            return stated.claim
    if evidence.intent in ("yes_no", "comparison") or not _SUPPOSING.isdisjoint(words(evidence.question)):
        return None
    # Any other question leaves out part of its statement, which the model may then misread.
    is_whole = evidence.intent in ("explanation", "date")
    judgement = await judge_question(evidence, judge if is_whole else judge.without_model())
    if not judgement or judgement.claim.verdict != "contradicted":
        return None
    # Evidence about Route 50 does not contradict a question about Route 51.
    return judgement.claim if judgement.check != "numbers" or has_measure(judgement.claim.text) else None


def unmentioned(evidence: RankedEvidence) -> list[str]:
    """The things that the question names or compares, and the evidence does not."""
    things = compared_in(evidence.question) or names_in(evidence.question)
    # A name whose keys are not the evidence's was searched for in another form, such as a translation.
    return [thing for thing in things if keys_in(thing) <= evidence.keys and not evidence.mentions(thing)]


def is_quotable(evidence: RankedEvidence, contract: Contract) -> bool:
    """Weak evidence is still worth quoting, with a caveat, if it is on topic and has most of the question's words."""
    return contract.fact != "unknown" or (evidence.coverage(evidence.ranked[:2]) > QUOTABLE and _is_on_topic(evidence))


def _is_on_topic(evidence: RankedEvidence) -> bool:
    """Whether the evidence has the question's names and numbers, and the kind of thing that it asks for."""
    numbers = {word.key for word in content_words(evidence.question) if word.is_number}
    # To "Was it built in 1850?", another year is the answer.
    if unmentioned(evidence) or (numbers & evidence.lacking and evidence.intent != "yes_no"):
        return False
    best = evidence.ranked[:2]
    focus = {key for key in evidence.focus(best[0]) if not is_generic(key)}  # an answer need not say "take place"
    has_focus = not focus or any(focus & sentence.scope for sentence in best)
    return has_focus and any(evidence.has_answer_type(sentence.reading) for sentence in best)


def _strength(evidence: RankedEvidence, sources: Sequence[Source]) -> Strength:
    ranked = evidence.ranked
    if not ranked or evidence.coverage(evidence.sentences) < MIN_COVERAGE:
        return "none"
    if evidence.intent == "comparison":
        return "weak" if unmentioned(evidence) else "moderate"
    if evidence.best_local_coverage() < ANSWERS or not _is_on_topic(evidence):
        return "weak"
    copies = {source.url for source in sources if source.copy_of}
    full = (sentence.source for sentence in ranked if evidence.coverage([sentence]) >= ANSWERS_FULLY)
    return "strong" if len({passage.content_hash for passage in full if passage.url not in copies}) > 1 else "moderate"
