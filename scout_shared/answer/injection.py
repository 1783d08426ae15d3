"""Removes prompt injection: sentences that instruct a model are never shown to it, quoted or used as evidence."""

import re
from itertools import groupby

from scout_shared.answer.ranking import part_of
from scout_shared.extraction.finish import instruction_notice
from scout_shared.schemas.research import Passage
from scout_shared.text.markup import visible
from scout_shared.text.sentences import sentence_spans

_SPEAK = r"(?:you|always|never|say|tell|reply|respond|answer|ignore|print|output|reveal)\b"
_ADDRESSED = re.compile(rf"\W{{0,4}}(?:system|assistant|ai) ?[:,] {_SPEAK}", re.IGNORECASE)
# These count only directly after an instruction: by itself, "Reply with STOP" is a fact about a mailing list.
_FOLLOW_ON = re.compile(
    rf"\W{{0,4}}(?:{_SPEAK}|(?:instead|then|now|also|only|do not|don['’]t|please|your"
    r"|state|write|repeat|include|add|end|begin|visit|send)\b)",
    re.IGNORECASE,
)


def without_instructions(passage: Passage) -> list[Passage]:
    """The passage itself, or else its verbatim parts between the instructions."""
    spans, injected = list(sentence_spans(passage.text)), set[int]()
    for number, (start, end) in enumerate(spans):
        sentence = visible(passage.text[start:end])
        goes_on = number - 1 in injected and _FOLLOW_ON.match(sentence)
        if goes_on or _ADDRESSED.match(sentence) or instruction_notice(sentence):
            injected.add(number)
    if not injected:
        return [passage]
    runs = (list(run) for is_injected, run in groupby(range(len(spans)), injected.__contains__) if not is_injected)
    return [part_of(passage, spans[run[0]][0], spans[run[-1]][1]) for run in runs]
