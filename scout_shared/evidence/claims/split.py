"""An answer to the claims it makes."""

import re

from scout_shared.evidence.claims.framing import CITATION, unframe
from scout_shared.evidence.claims.segmentation import LIST_MARKER
from scout_shared.evidence.claims.statement import parse
from scout_shared.text.grammar import AUXILIARIES
from scout_shared.text.sentences import sentence_spans

MAX_LABEL_TERMS = 5

_FENCE_OR_RULE = re.compile(r"(?:```|~~~)\S*|[\s|:=*_-]+")
_LABEL = re.compile(r"#{1,6}\s.*|\*\*[^*.]+\*\*:?|.*:\**", re.DOTALL)
_TABLE_RULE = re.compile(r"[ \t\r]*+\n[ \t]*+\|[ :]*+-")
_COLON_ENDING_A_LINE = re.compile(r":(?=\**[ \r]*\n)")
_STOP_THEN_CITATIONS = re.compile(rf"[.!?。](?:[\"”)]?)(?: ?(?:{CITATION.pattern}))++\.?(?=\s|\Z)", re.IGNORECASE)


def split_claims(answer: str) -> list[str]:
    """Each sentence, list item or table row that asserts something, as written, with its citations."""
    claims = []
    for start, end in _spans(answer):
        sentence = answer[start:end]
        if not _FENCE_OR_RULE.fullmatch(sentence) and not _TABLE_RULE.match(answer, end) and _asserts(sentence):
            claims.append(LIST_MARKER.sub("", sentence))
    return claims


def _spans(answer: str) -> list[tuple[int, int]]:
    """Sentences, each keeping the citations that follow its full stop."""
    # The stop moves behind its citations, which changes no offset.
    moved = _STOP_THEN_CITATIONS.sub(lambda found: ")" * (len(found[0]) - 1) + "!", answer)
    return sentence_spans(_COLON_ENDING_A_LINE.sub("!", moved))


def _asserts(sentence: str) -> bool:
    framed = unframe(sentence)
    statement = parse(framed.assertion)
    if framed.is_lead_in or not any(statement.words):
        return False
    if not _LABEL.fullmatch(sentence):
        return True
    has_verb = bool(statement.words & AUXILIARIES) or any(term.is_verb for term in statement.terms[1:])
    has_figure = any(term.quantity for term in statement.terms)
    return has_verb or has_figure or len(statement.terms) > MAX_LABEL_TERMS
