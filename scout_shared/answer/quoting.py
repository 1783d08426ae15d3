"""An answer made only of sentences of the evidence, for when no draft passes."""

import re

from scout_shared.answer.contract import false_premise
from scout_shared.answer.question import compared_in, keys_in
from scout_shared.answer.survey import Survey, part_of
from scout_shared.evidence.claims.framing import CITATION
from scout_shared.evidence.claims.index import Sentence
from scout_shared.schemas.verify import Claim
from scout_shared.text.grammar import PRONOUNS
from scout_shared.text.markup import one_line

MAX_QUOTES = 3
MAX_TITLE_CHARS = 60
AS_GOOD = 0.9  # of the best sentence's coverage of the question

_FORGED_CITATION = re.compile(rf"(?:(?<!\w)|(?=.E\d))(?:{CITATION.pattern})", re.IGNORECASE)


def uncited(text: str) -> str:
    """Less the page's own footnote marks, which would read as citations of passages."""
    return " ".join(_FORGED_CITATION.sub("", text).split())


def likeliest(survey: Survey) -> list[Sentence]:
    """The few sentences that answer best. A comparison gets one for each side."""
    ranked = survey.ranked()
    if premise := false_premise(survey):
        return survey.behind(premise)
    if sides := compared_in(survey.question):
        about = ([sentence for sentence in ranked if keys_in(side) <= sentence.scope] for side in sides)
        return list(dict.fromkeys(sentences[0] for sentences in about if sentences))
    ranked[:2] = sorted(ranked[:2], key=lambda sentence: not survey.has_answer_type(sentence.reading))
    best = ranked[:1] + [sentence for sentence in ranked[1:] if _is_as_good(sentence, ranked[0], survey)]
    if survey.intent == "explanation" and best:  # the reason tends to follow the sentence that states the fact
        best[1:1] = [s for s in survey.sentences if s.source is best[0].source and s.start > best[0].start][:1]
    return list({sentence.wording: sentence for sentence in best}.values())[:MAX_QUOTES]


def quotations(survey: Survey) -> list[Claim]:
    return [_quotation(sentence) for sentence in likeliest(survey)]


def _is_as_good(sentence: Sentence, best: Sentence, survey: Survey) -> bool:
    has_focus = survey.focus(best) & best.keys <= sentence.keys
    is_close = survey.coverage([sentence]) >= AS_GOOD * survey.coverage([best])
    return has_focus and is_close and survey.has_answer_type(sentence.reading)


def _quotation(sentence: Sentence) -> Claim:
    """One that opens with "It" or "She" is given its page's title, or the reader could not tell who is meant."""
    source = sentence.source
    needs_title = source.title and sentence.wording.partition(" ")[0] in PRONOUNS
    title = f" ({uncited(one_line(source.title, MAX_TITLE_CHARS))})" if needs_title else ""
    return Claim(
        text=f'"{uncited(sentence.reading)}"{title} [{source.id}]',
        verdict="supported",
        passage=part_of(source, sentence.start, sentence.end),
        reasons=["quotation: the evidence has this very sentence"],
    )
