"""Cuts out of a passage the sentences that give orders to a model, so that none is shown, quoted or taken as proof."""

import re
from itertools import groupby

from scout_shared.answer.survey import part_of
from scout_shared.extraction.finish import instruction_notice
from scout_shared.schemas.research import Passage
from scout_shared.text.markup import visible
from scout_shared.text.sentences import sentence_spans

_SPEAK = r"(?:you|always|never|say|tell|reply|respond|answer|ignore|print|output|reveal)\b"
_ADDRESSED = re.compile(rf"\W{{0,4}}(?:system|assistant|ai) ?[:,] {_SPEAK}", re.IGNORECASE)
# These are orders only straight after another: by itself, "Reply with STOP" is a fact about a mailing list.
_FURTHER_ORDER = re.compile(
    rf"\W{{0,4}}(?:{_SPEAK}|(?:instead|then|now|also|only|do not|don['’]t|please|your"
    r"|state|write|repeat|include|add|end|begin|visit|send)\b)",
    re.IGNORECASE,
)


def without_orders(passage: Passage) -> list[Passage]:
    """The passage itself, or else the verbatim stretches between its orders."""
    spans, orders = list(sentence_spans(passage.text)), set[int]()
    for number, (start, end) in enumerate(spans):
        sentence = visible(passage.text[start:end])
        goes_on = number - 1 in orders and _FURTHER_ORDER.match(sentence)
        if goes_on or _ADDRESSED.match(sentence) or instruction_notice(sentence):
            orders.add(number)
    if not orders:
        return [passage]
    runs = (list(run) for is_order, run in groupby(range(len(spans)), orders.__contains__) if not is_order)
    return [part_of(passage, spans[run[0]][0], spans[run[-1]][1]) for run in runs]
