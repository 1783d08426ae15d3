"""Checks a draft. What passes is rebuilt from its verified sentences; of what fails, only the kinds of fault remain."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from scout_shared.answer.contract import as_claim
from scout_shared.answer.llm.base import Completion
from scout_shared.answer.question import compared_in, keys_in, names_in
from scout_shared.answer.survey import Survey
from scout_shared.evidence.claims.framing import CITATION, unframe
from scout_shared.evidence.claims.generic_words import generic_words
from scout_shared.evidence.claims.judge import judge
from scout_shared.evidence.claims.split import split_claims
from scout_shared.evidence.claims.statement import Statement, keys_of, parse
from scout_shared.schemas.ask import Contract
from scout_shared.schemas.verify import Claim
from scout_shared.text.grammar import DISCOURSE, FUNCTION_WORDS
from scout_shared.text.markup import plain, visible
from scout_shared.text.words import words

MAX_ANSWER_CHARS = 1200
MAX_NEW_WORDS = 1  # general words in a sentence that neither the evidence nor the question has
RELEVANT = 0.7  # of the best sentence's coverage of the question

Fault = Literal["empty", "declined", "length", "numbers", "names", "citation", "unsupported", "relevance"]

_FAULT_OF_CHECK: dict[str, Fault] = {"numbers": "numbers", "names": "names", "citation": "citation"}
_REASONING_END = re.compile(r"</(?:think|thinking|reasoning)>", re.IGNORECASE)
_REASONING_START = re.compile(r"<(?:think|thinking|reasoning)>", re.IGNORECASE)
_DECLINES = re.compile(
    r"\W*not found\W*$|\bI (?:do not|don['’]t|cannot|can['’]t|could not|couldn['’]t) (?:know|find|answer|tell|say)"
    r"|\b(?:evidence|passages?|sources?) (?:do|does)(?: not|n['’]t) "
    r"(?:say|mention|contain|state|specify|provide|answer)",
    re.IGNORECASE,
)
_OPENING = re.compile(r"\W{0,4}(?:answer\W{0,2}:\W{0,2}\s*)?(?:(yes|no)(?:[,.!:]\**\s+|\s[-–—]\s))?", re.IGNORECASE)
_LEADING_CITATION = re.compile(r"^((?:\[E\d{1,3}\] ?)+):? ?(.+?)([.!?]?)$", re.MULTILINE)
_SPACE_BEFORE_MARK = re.compile(r" (?=[.,;:!?](?: |$))")


@dataclass(frozen=True, slots=True)
class Review:
    """Has either faults, or an answer and its claims."""

    faults: list[Fault] = field(default_factory=list)
    answer: str = ""
    claims: list[Claim] = field(default_factory=list)


def review(draft: Completion, survey: Survey, contract: Contract) -> Review:
    text = _without_reasoning(visible(draft.text)).strip()
    if draft.cut_off or len(text) > MAX_ANSWER_CHARS:
        return Review(["length"])
    if _DECLINES.match(text) or (_DECLINES.search(text) and not CITATION.search(text)):
        return Review(["declined"])
    polarity, text = _opening(_without_emoji(text, survey))
    drafted = judge(split_claims(_LEADING_CITATION.sub(r"\2 \1\3", text)), survey.passages, strict=True)
    if not drafted:
        return Review(["empty"])
    if faults := [fault for claim in drafted for fault in _faults(claim, survey)]:
        return Review(list(dict.fromkeys(faults)))
    claims = list({claim.text: claim for claim in (_rebuilt(claim, survey) for claim in drafted)}.values())
    claims = [claim for claim in claims if not _is_aside(claim, survey)]
    if not (claims and _is_relevant(claims, survey, contract)):
        return Review(["relevance"])
    borne_out = _polarity(survey)
    if polarity and borne_out and polarity != borne_out:
        return Review(["unsupported"])
    opening = f"{polarity}. " if polarity and borne_out else ""
    return Review([], opening + " ".join(claim.text for claim in claims), claims)


def _polarity(survey: Survey) -> str | None:
    """Yes or No, if the question wants one and the evidence settles which."""
    claim = as_claim(survey) if survey.intent == "yes_no" and not re.search(r"n['’]t\b", survey.question) else None
    if claim is None or claim.verdict == "unknown":
        return None
    if claim.verdict == "contradicted":
        return "No"
    # "It carries 120 people and no cars" has every word of "It can carry cars".
    terms = (term for sentence in survey.behind(claim) for term in sentence.statement.terms)
    return None if any(term.denied and term.key in survey.keys for term in terms) else "Yes"


def _without_emoji(text: str, survey: Survey) -> str:
    """Verify reads only words, and a picture can say as much. The degree sign and the evidence's own symbols stay."""
    return "".join(each for each in text if unicodedata.category(each) != "So" or each == "°" or each in survey.text)


def _without_reasoning(text: str) -> str:
    """Some chat templates open the tag themselves, and a model that runs out of tokens never closes it."""
    return _REASONING_START.split(_REASONING_END.split(text)[-1])[0]


def _opening(text: str) -> tuple[str | None, str]:
    """Takes off "Answer:", and a Yes or No, which has no words to verify."""
    found = _OPENING.match(text)
    if not found or not any(map(str.isalpha, found[0])):
        return None, text
    rest = text[found.end() :]
    return found[1] and found[1].capitalize(), rest[:1].upper() + rest[1:]


def _faults(claim: Claim, survey: Survey) -> Iterator[Fault]:
    """Verify's objection, or else those that a generated sentence earns and a person's would not."""
    if claim.verdict != "supported" or claim.passage is None:
        yield _FAULT_OF_CHECK.get(claim.reasons[0].partition(":")[0], "unsupported")
        return
    framed = unframe(claim.text)
    statement = parse(framed.assertion)
    addresses = {passage.url for passage in survey.passages}
    if any(url not in survey.text and url not in addresses for url in framed.cited_urls):
        yield "citation"
    known = survey.vocabulary | keys_in(survey.question)
    new = [term for term in statement.terms if term.key not in known and not term.quantity]
    if any(term.is_name and term.word in DISCOURSE for term in new):
        yield "names"
    if len({term.key for term in new if not term.is_name}) > MAX_NEW_WORDS or framed.assertion.endswith("?"):
        yield "unsupported"
    if _is_spliced(statement, survey):
        yield "unsupported"


def _is_spliced(statement: Statement, survey: Survey) -> bool:
    """Small models join words from far apart. Those of a clause must come from one sentence, or two neighbours."""
    stretches = [frozenset[str]().union(*(sentence.scope for sentence in place)) for place in survey.places()]
    for terms in statement.clauses.values():
        keys = keys_of(term for term in terms if term.is_name or term.key not in generic_words()) & survey.vocabulary
        if not any(keys <= stretch for stretch in stretches):
            return True
    return False


def _rebuilt(claim: Claim, survey: Survey) -> Claim:
    """The sentence as plain text, citing exactly the passages that support it.

    Verify passes over framing such as "according to the ... sources", so that stays only if the evidence has its words.
    """
    framed = unframe(claim.text)
    written = plain(CITATION.sub("", claim.text))
    is_sourced = set(words(written)) <= {*words(framed.assertion), *words(survey.text)}
    text = _SPACE_BEFORE_MARK.sub("", written if is_sourced else framed.assertion).strip(" ,;:").rstrip(".!")
    if text.partition(" ")[0] in FUNCTION_WORDS:
        text = text[0].upper() + text[1:]
    ids = _support(keys_in(text), claim, framed.cited_ids, survey)
    return claim.model_copy(update={"text": f"{text} {''.join(f'[{each}]' for each in ids)}."})


def _support(keys: frozenset[str], claim: Claim, cited: Sequence[str], survey: Survey) -> list[str]:
    """The passage that verify found, and any other that has words of the claim which that one lacks."""
    first = claim.passage.id if claim.passage else ""
    ids = []
    for sentence in sorted(survey.sentences, key=lambda each: (each.source.id != first, -len(keys & each.keys))):
        source = sentence.source.id
        if source == first or (keys & sentence.keys and (source in cited or not cited)):
            ids.append(source)
            keys -= sentence.scope
    return list(dict.fromkeys(ids))


def _is_aside(claim: Claim, survey: Survey) -> bool:
    """Whether a true sentence has no tie to the question or its likeliest answer. An explanation may range freely."""
    ties = survey.keys.union(*(sentence.keys for sentence in survey.ranked()[:1]))
    return survey.intent != "explanation" and all(ties.isdisjoint(each.scope) for each in survey.behind(claim))


def _is_relevant(claims: Sequence[Claim], survey: Survey, contract: Contract) -> bool:
    """A true sentence is not yet an answer: it must come from where the question's words are, and add to them."""
    said = " ".join(CITATION.sub("", claim.text) for claim in claims)
    keys = keys_in(said)
    if survey.intent == "comparison":
        return all(keys_in(side) & keys for side in compared_in(survey.question) if survey.mentions(side))
    used = [sentence for claim in claims for sentence in survey.behind(claim)]
    best = survey.ranked()[0]
    focus = survey.focus(best)
    held = {key for sentence in used for key in focus & sentence.keys}
    if survey.coverage(used) < RELEVANT * survey.coverage([best]) or 2 * len(held) < len(focus & best.keys):
        return False
    if survey.intent == "yes_no" or contract.fact == "false_premise":
        return True
    if words(survey.question)[:1] == ["who"] and survey.intent == "fact":
        people = {term.key for term in best.statement.terms if term.is_name} - survey.keys
        if people and not keys_in(" ".join(names_in(said))) - survey.keys:
            return False
    return bool(keys - survey.keys) and survey.has_answer_type(said)
