"""The extractive answer: sentences quoted from the evidence, for when no draft passes."""

import re

from scout_shared.answer.contract import false_premise
from scout_shared.answer.question import compared_in, keys_in
from scout_shared.answer.ranking import RankedEvidence, part_of
from scout_shared.evidence.checker import CITATION, Sentence
from scout_shared.schemas.verify import Claim
from scout_shared.text.grammar import PRONOUNS
from scout_shared.text.markup import one_line

MAX_QUOTES = 3
MAX_TITLE_CHARS = 60
AS_GOOD = 0.9  # of the best sentence's coverage of the question

_FOOTNOTE_MARK = re.compile(rf"(?:(?<!\w)|(?=.E\d))(?:{CITATION.pattern})", re.IGNORECASE)


def uncited(text: str) -> str:
    """`text` without the page's footnote marks, which would look like citations of passages."""
    return " ".join(_FOOTNOTE_MARK.sub("", text).split())


def likeliest(evidence: RankedEvidence) -> list[Sentence]:
    """The few sentences that answer best. A comparison gets one for each side."""
    ranked = list(evidence.ranked)
    if premise := false_premise(evidence):
        return evidence.checker.sentences_for(premise)
    if sides := compared_in(evidence.question):
        about = ([sentence for sentence in ranked if keys_in(side) <= sentence.scope] for side in sides)
        return list(dict.fromkeys(sentences[0] for sentences in about if sentences))
    ranked[:2] = sorted(ranked[:2], key=lambda sentence: not evidence.has_answer_type(sentence.reading))
    best = ranked[:1] + [sentence for sentence in ranked[1:] if _is_as_good(sentence, ranked[0], evidence)]
    if evidence.intent == "explanation" and best:  # the reason tends to follow the sentence that states the fact
        best[1:1] = [s for s in evidence.sentences if s.source is best[0].source and s.start > best[0].start][:1]
    return list({sentence.wording: sentence for sentence in best}.values())[:MAX_QUOTES]


def _is_as_good(sentence: Sentence, best: Sentence, evidence: RankedEvidence) -> bool:
    has_focus = evidence.focus(best) & best.keys <= sentence.keys
    is_close = evidence.coverage([sentence]) >= AS_GOOD * evidence.coverage([best])
    return has_focus and is_close and evidence.has_answer_type(sentence.reading)


def quotation(sentence: Sentence) -> Claim:
    """A sentence that starts with a pronoun is followed by its page's title, to show who or what is meant."""
    source = sentence.source
    needs_title = source.title and sentence.wording.partition(" ")[0] in PRONOUNS
    title = f" ({uncited(one_line(source.title, MAX_TITLE_CHARS))})" if needs_title else ""
    return Claim(
        text=f'"{uncited(sentence.reading)}"{title} [{source.id}]',
        verdict="supported",
        passage=part_of(source, sentence.start, sentence.end),
        reasons=["quotation: the evidence has this very sentence"],
    )
