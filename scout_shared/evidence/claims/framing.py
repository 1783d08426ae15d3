"""Splits an answer into claims, and separates what each asserts from its citations and its talk about the sources."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from scout_shared.evidence.claims.tokens import tokens
from scout_shared.text.forms import is_past_form
from scout_shared.text.grammar import AUXILIARIES, LEAD_IN_WORDS, NEGATORS
from scout_shared.text.markup import plain, visible
from scout_shared.text.segmentation import LIST_MARKER
from scout_shared.text.sentences import sentence_spans

MAX_LABEL_WORDS = 5
# What ask says about its own answer. An answer that is copied to verify must pass.
QUOTED = "Quoted from the evidence:"
FALSE_PREMISE = "The evidence contradicts the question's premise."
UNSETTLED = "The evidence may not settle this."

_IDS = r"E?\d{1,3}(?:\s?(?:[,;&–-]|and)\s?E?\d{1,3}){0,20}"
CITATION = re.compile(
    rf"\\?[\[【]\^?(?:sources?:? )?({_IDS})\\?[\]】](?:\([^()\s]{{1,2000}}\))?|\((?:sources?:? |see )?((?=E){_IDS})\)",
    re.IGNORECASE,
)
CODE = re.compile(r"`([^`\n]{1,300})`")
_CODE_OR_CITATION = re.compile(rf"{CITATION.pattern}|{CODE.pattern}", re.IGNORECASE)
_QUOTATION = re.compile(r'"(.+)" ?\[(E\d{1,3})\]', re.DOTALL)
_ID = re.compile(r"(\d+)(?:\s?[–-]\s?E?(\d+))?", re.IGNORECASE)
_ADDRESS = re.compile(r"https?://[^\s<>()\[\]`]{1,2000}(?<![.,;:])")
_SOURCE_LINK = re.compile(r"\(\[[^\[\]]{1,200}\]\([^()\s]{1,2000}\)\)|\[(?:source|link)\]\([^()\s]{1,2000}\)", re.I)
_SOURCE = r"(?:(?:given|provided|above) )?(?:passages?|articles?|text|context|sources?|evidence|information|documents?)"
_NUMBERED = r"(?:passage|source|document)s? \d{1,2}(?:(?:, | and |, and | & )\d{1,2}\b){0,9}(?![\d,]\d)"
_SAYS = r"(?:also )?(?:say|state|mention|note|discuss|highlight|describe|explain|report|show|suggest)(?:e?s)?\b"
_ATTRIBUTION = re.compile(
    rf"\b(?:based on|according to|as (?:\w+ )?in) (?:{_NUMBERED}|(?:the |these )?(?:\w+ )??{_SOURCE}\b(?: provided)?),?"
    rf"|\b(?:(?:the|this) {_SOURCE}|{_NUMBERED}) {_SAYS}(?: that)?"
    rf"|\({_NUMBERED}\)|\b{_NUMBERED}|\bsteps? \d{{1,2}}(?:-\d{{1,2}})?\b",
    re.IGNORECASE,
)
_SILENCE = re.compile(
    rf"(?:however, )?(?:the {_SOURCE}|{_NUMBERED}) (?:do|does)(?: not|n't) (?:mention|provide|contain) ([^,;:—]+)", re.I
)
_ADDRESSES_THE_READER = re.compile(
    r"\A(?:sure|certainly|thanks?|sources?:|references?:)|:\Z"
    r"|\b(?:here(?:['’]s| is| are)|hope (?:this|that)|let me know|feel free|unable to answer)\b",
    re.IGNORECASE,
)
_FENCE_OR_RULE = re.compile(r"(?:```|~~~)\S*|[\s|:=*_-]+")
_LABEL = re.compile(r"#{1,6}\s.*|\*\*[^*.]+\*\*:?|.*:\**", re.DOTALL)
_LEADING_LABEL = re.compile(r'[^:"“]{1,60}: ')
_TABLE_RULE = re.compile(r"[ \t\r]*+\n[ \t]*+\|[ :]*+-")
_STOP_THEN_CITATIONS = re.compile(rf"[.!?。](?:[\"”)]?)(?: ?(?:{CITATION.pattern}))++\.?(?=\s|\Z)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Framed:
    assertion: str  # as plain text
    written: str  # with its markup, and without its citations
    cited_ids: tuple[str, ...] = ()
    cited_urls: tuple[str, ...] = ()
    is_lead_in: bool = False  # it only introduces or rounds off other claims
    is_entry: bool = False  # a list item, or a statement after a label
    unmentioned: str = ""  # the X of "The evidence does not mention X"


def bracket_key(found: re.Match[str]) -> str:
    """A bracket and the word before it. If the evidence has both, as in "shape [1, 2]", it is no citation."""
    return "".join(found.string[max(0, found.start() - 20) : found.start()].split()[-1:]) + found[0]


def unframe(claim: str, brackets: Collection[str] = ()) -> Framed:
    """`brackets` holds the `bracket_key` of all that looks like a citation in the evidence."""
    text = LIST_MARKER.sub("", visible(claim))
    if quotation := _QUOTATION.fullmatch(text):
        return Framed(f'"{plain(quotation[1])}"', quotation[1], (quotation[2],))
    ids: list[str] = []

    def take_citation(found: re.Match[str]) -> str:
        if found[3] or ("E" not in found[0] and bracket_key(found) in brackets):
            return found[0]
        for low, high in _ID.findall(found[1] or found[2]):
            ids.extend(f"E{n}" for n in range(int(low), max(int(low), int(high or 0)) + 1))
        return ""

    written = _SOURCE_LINK.sub("", _CODE_OR_CITATION.sub(take_citation, text)).strip()
    bare = _ADDRESS.sub("", plain(written)).strip()
    assertion = re.sub(r" (?=[.,!?](?: |\Z))", "", " ".join(_ATTRIBUTION.sub("", bare).split())).lstrip(",:. ")
    return Framed(
        assertion,
        written,
        tuple(dict.fromkeys(ids)),
        tuple(_ADDRESS.findall(text)),
        is_lead_in=bare in (FALSE_PREMISE, UNSETTLED) or _is_lead_in(bare),
        is_entry=text != visible(claim).lstrip() or bool(_LEADING_LABEL.match(assertion)),
        unmentioned=silence[1].rstrip(" .") if (silence := _SILENCE.fullmatch(bare)) else "",
    )


def _is_lead_in(text: str) -> bool:
    """It needs the form of one, and no word about the world: "No evidence was found" is a claim."""
    return bool(_ADDRESSES_THE_READER.search(text)) and all(
        token.word in LEAD_IN_WORDS if token.key else token.word not in NEGATORS | {"yes"}
        for token in tokens(re.sub(rf"(?i)\b\d{{1,3}}[ -]words?\b|{_NUMBERED}", "", text))
    )


def split_claims(answer: str) -> list[str]:
    """Each sentence, list item or table row that asserts something, as written, with its citations."""
    answer, _, quotations = answer.partition(QUOTED)
    # A stop moves behind the citations that follow it, and a colon that ends a line becomes one. No offset changes.
    moved = _STOP_THEN_CITATIONS.sub(lambda found: ")" * (len(found[0]) - 1) + "!", answer)
    spans = sentence_spans(re.sub(r":(?=\**[ \r]*\n)", "!", moved))
    sentences = [answer[start:end] for start, end in spans if not _TABLE_RULE.match(answer, end)]
    if len(sentences) > 1 and sentences[0] in ("Yes.", "No."):  # it means nothing without the question
        del sentences[0]
    *quoted, rest = re.split(r'(?s)(?<=")( \[E\d{1,3}\])', quotations)
    claims = [LIST_MARKER.sub("", sentence) for sentence in sentences if _asserts(sentence)]
    claims += (f"{text}{citation}".strip() for text, citation in zip(quoted[::2], quoted[1::2], strict=True))
    return claims + split_claims(rest.replace(QUOTED, "\n")) if rest.strip() else claims


def _asserts(sentence: str) -> bool:
    framed = unframe(sentence)
    if framed.is_lead_in or _FENCE_OR_RULE.fullmatch(sentence) or not (found := tokens(framed.assertion)):
        return False
    has_verb = any(token.word in AUXILIARIES or is_past_form(token.word) for token in found[1:])
    is_long = sum(bool(token.key) for token in found) > MAX_LABEL_WORDS
    return not _LABEL.fullmatch(sentence) or has_verb or is_long or any(token.quantity for token in found)
