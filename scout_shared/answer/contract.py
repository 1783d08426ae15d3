"""Decides what an answer may say, before any wording."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from scout_shared.answer.question import asserted_in, compared_in, keys_in, names_in, statement_in
from scout_shared.answer.survey import Survey
from scout_shared.evidence.claims.generic_words import generic_words
from scout_shared.evidence.claims.judge import judge
from scout_shared.evidence.claims.tokens import Token, tokens
from scout_shared.schemas.ask import Contract
from scout_shared.schemas.research import Source
from scout_shared.schemas.verify import Claim
from scout_shared.text.words import word_set, words

# Shares of the question's words that the evidence holds.
BEARS_ON = 0.3  # in all of it; less is no evidence
QUOTABLE = 0.5  # in its best two sentences
ANSWERS = 0.66  # in one place
ANSWERS_FULLY = 0.75  # in one sentence

_SUPPOSING = word_set("if whether would could should can i we my")  # such a question takes nothing for granted

Strength = Literal["none", "weak", "moderate", "strong"]


def decide(survey: Survey, sources: Sequence[Source]) -> Contract:
    strength = _strength(survey, sources)
    premise = false_premise(survey) if strength != "none" else None
    if premise and strength == "weak":
        strength = "moderate"
    is_known = strength in ("moderate", "strong")
    forbidden = ["any number, date, name or quotation that is not in the evidence"]
    forbidden += (f"anything about {thing}, which the evidence does not mention" for thing in unmentioned(survey))
    if premise:
        forbidden.append(f"that {premise.text}")
    if survey.intent == "comparison":
        forbidden.append("that one is better, unless the evidence says so")
    if survey.intent == "explanation":
        forbidden.append("a cause that the evidence does not give")
    return Contract(
        intent=survey.intent,
        fact="false_premise" if premise else "known" if is_known else "unknown",
        evidence_strength=strength,
        claim_strength="plain" if is_known else "tentative" if strength == "weak" else "none",
        may_not_claim=forbidden if strength != "none" else ["anything"],
        false_premise=premise.text if premise else None,
    )


def as_claim(survey: Survey) -> Claim | None:
    """The verdict on the question, read as a statement."""
    statement = statement_in(survey.question, survey.text)
    return judge([statement], survey.passages, strict=True)[0] if len(keys_in(statement)) > 1 else None


def false_premise(survey: Survey) -> Claim | None:
    stated = judge(asserted_in(survey.question), survey.passages, strict=True)
    if wrong := next((claim for claim in stated if claim.verdict == "contradicted" and claim.passage), None):
        return wrong
    if survey.intent in ("yes_no", "comparison") or not _SUPPOSING.isdisjoint(words(survey.question)):
        return None
    claim = as_claim(survey)
    if not (claim and claim.verdict == "contradicted" and claim.passage):
        return None
    check = claim.reasons[0].partition(":")[0]
    if check == "numbers":
        return claim if _has_measure(claim.text) else None
    # "Who wrote it" leaves a gap in its statement, which the checks of word order would misread.
    return claim if check == "negation" or survey.intent in ("explanation", "date", "quantity") else None


def unmentioned(survey: Survey) -> list[str]:
    """The things that the question names or compares, and the evidence does not."""
    return [thing for thing in _things(survey) if not survey.mentions(thing)]


def _has_measure(statement: str) -> bool:
    """The 51 of "Route 51" measures nothing: evidence on Route 50 is about another thing, and contradicts nothing."""
    pairs = pairwise([*tokens(statement), Token("", "", "")])
    return any(token.quantity and (token.quantity.unit or following.key) for token, following in pairs)


def _things(survey: Survey) -> list[str]:
    """Leaves out names that research searched for in another form."""
    things = compared_in(survey.question) or names_in(survey.question)
    return [thing for thing in things if keys_in(thing) and keys_in(thing) <= survey.keys]


def is_quotable(survey: Survey, contract: Contract) -> bool:
    """Weak evidence is still worth quoting, with a caveat, if it is on the point and has most of the question."""
    return contract.fact != "unknown" or (survey.coverage(survey.ranked()[:2]) > QUOTABLE and _is_on_the_point(survey))


def _is_on_the_point(survey: Survey) -> bool:
    """Whether the evidence has the question's names and numbers, and the kind of thing that it asks for."""
    numbers = {token.key for token in tokens(survey.question) if token.quantity}
    # To "Was it built in 1850?", another year is the answer.
    if unmentioned(survey) or (numbers & survey.lacking and survey.intent != "yes_no"):
        return False
    best = survey.ranked()[:2]
    focus = survey.focus(best[0]) - generic_words()  # no page need say "take place"
    has_focus = not focus or any(focus & sentence.scope for sentence in best)
    return has_focus and any(survey.has_answer_type(sentence.reading) for sentence in best)


def _strength(survey: Survey, sources: Sequence[Source]) -> Strength:
    ranked = survey.ranked()
    if not ranked or survey.coverage(survey.sentences) < BEARS_ON:
        return "none"
    if survey.intent == "comparison":
        return "weak" if unmentioned(survey) else "moderate"
    if survey.closeness() < ANSWERS or not _is_on_the_point(survey):
        return "weak"
    copies = {source.url for source in sources if source.copy_of}
    full = (sentence.source for sentence in ranked if survey.coverage([sentence]) >= ANSWERS_FULLY)
    return "strong" if len({passage.content_hash for passage in full if passage.url not in copies}) > 1 else "moderate"
