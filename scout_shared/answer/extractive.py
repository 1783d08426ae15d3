"""The extractive answer: sentences quoted from the evidence, for when no draft passes."""

import re

from scout_shared.answer.question import compared_in, keys_in
from scout_shared.answer.ranking import RankedEvidence
from scout_shared.evidence.checker import VERBATIM, Sentence, excerpt
from scout_shared.schemas.verify import Claim

MAX_QUOTES = 3
AS_GOOD = 0.9  # of the best sentence's coverage of the question

_IMAGE = re.compile(r"!\[[^\[\]]*+\]\(\S*\)")


def likeliest(evidence: RankedEvidence, premise: Claim | None) -> list[Sentence]:
    """The few sentences that answer best, or that contradict `premise`. A comparison gets one for each side."""
    ranked = [sentence for sentence in evidence.ranked if not _IMAGE.fullmatch(sentence.text)]
    if premise:
        return evidence.parsed.sentences_for(premise)
    if sides := compared_in(evidence.question):
        about = ([sentence for sentence in ranked if keys_in(side) <= sentence.scope] for side in sides)
        return list(dict.fromkeys(sentences[0] for sentences in about if sentences))
    ranked[:2] = sorted(ranked[:2], key=lambda sentence: not evidence.has_answer_type(sentence.reading))
    best = ranked[:1] + [sentence for sentence in ranked[1:] if _is_as_good(sentence, ranked[0], evidence)]
    if evidence.intent == "explanation" and best:  # the reason tends to follow the sentence that states the fact
        later = [s for s in evidence.sentences if s.source is best[0].source and s.start > best[0].start]
        best[1:1] = [sentence for sentence in later[:1] if not sentence.is_heading]
    return list({sentence.reading.casefold(): sentence for sentence in best}.values())[:MAX_QUOTES]


def _is_as_good(sentence: Sentence, best: Sentence, evidence: RankedEvidence) -> bool:
    has_focus = evidence.focus(best) & best.keys <= sentence.keys
    is_close = evidence.coverage([sentence]) >= AS_GOOD * evidence.coverage([best])
    return has_focus and is_close and evidence.has_answer_type(sentence.reading)


def quotations(sentences: list[Sentence]) -> list[Claim]:
    """Each sentence exactly as its passage has it, after the one that its "it" or "she" refers to."""
    quoted = dict.fromkeys(each for sentence in sentences for each in (sentence.antecedent, sentence) if each)
    return [
        Claim(
            text=f'"{each.text}" [{each.source.id}]', verdict="supported", passage=excerpt([each]), reasons=[VERBATIM]
        )
        for each in quoted
        if each in sentences or not each.is_heading
    ]
