"""Separates what a claim asserts from what frames it: list markers, citations and talk about the sources."""

import re
from dataclasses import dataclass

from scout_shared.evidence.claims.segmentation import LIST_MARKER
from scout_shared.evidence.claims.tokens import tokens
from scout_shared.text.grammar import LEAD_IN_WORDS, NEGATORS
from scout_shared.text.markup import plain, visible

_IDS = r"E?\d{1,3}(?:\s?(?:[,;&–-]|and)\s?E?\d{1,3}){0,20}"
CITATION = re.compile(
    rf"\\?[\[【]\^?(?:sources?:? )?({_IDS})\\?[\]】](?:\([^()\s]{{1,2000}}\))?|\((?:sources?:? |see )?((?=E){_IDS})\)",
    re.IGNORECASE,
)
_ID = re.compile(r"(\d+)(?:\s?[–-]\s?E?(\d+))?", re.IGNORECASE)
_ADDRESS = re.compile(r"https?://[^\s<>()\[\]]{1,2000}(?<![.,;:])")
_SOURCE_LINK = re.compile(r"\(\[[^\[\]]{1,200}\]\([^()\s]{1,2000}\)\)|\[(?:source|link)\]\([^()\s]{1,2000}\)", re.I)
_NUMBERED_SOURCE = re.compile(
    r"\b(?:(?:passage|source|document)s? \d{1,2}(?:(?:, | and |, and | & )\d{1,2}\b){0,9}(?![\d,]\d)"
    r"|(?:first|second|third) passage|steps? \d{1,2}(?:-\d{1,2})?\b)"
    r"|(?<=question) [\"“][^\"“”]{1,300}[\"”]",
    re.IGNORECASE,
)
_ATTRIBUTION = re.compile(
    r"\b(?:(?:based on|according to|as (?:\w+ )?in) (?:the |these )?"
    r"(?:(?:given|provided|above|following) )?(?:\w+ )??"
    r"(?:passages?|articles?|text|context|sources?|evidence|information|documents?)\b(?: provided| given)?(?! \d)"
    r"|(?:the|this) (?:passages?|article|text|sources?|evidence) (?:also )?"
    r"(?:say|state|mention|note|discuss|highlight|describe|explain|report|show)(?:e?s)?\b(?: that)?)",
    re.IGNORECASE,
)
_ANSWERS = NEGATORS | {"yes"}
_LENGTH = re.compile(r"\b\d{1,3}[ -]words?\b")
_ADDRESSES_THE_READER = re.compile(
    r"\A(?:sure|certainly|thanks?|sources?:|references?:)|:\Z"
    r"|\b(?:here(?:['’]s| is| are)|hope (?:this|that)|let me know|feel free|unable to answer)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Framed:
    assertion: str
    cited_ids: tuple[str, ...]
    cited_urls: tuple[str, ...]
    is_lead_in: bool  # it only introduces or rounds off other claims
    is_entry: bool  # a list item, or a statement after a label


def unframe(claim: str) -> Framed:
    text = LIST_MARKER.sub("", visible(claim))
    ids = [found for citation in CITATION.finditer(text) for found in _ids(citation[1] or citation[2])]
    bare = _ADDRESS.sub("", plain(_SOURCE_LINK.sub("", CITATION.sub("", text)))).strip()
    assertion = " ".join(_NUMBERED_SOURCE.sub("", _ATTRIBUTION.sub("", bare)).split()).lstrip(",:. ")
    return Framed(
        assertion,
        tuple(dict.fromkeys(ids)),
        tuple(_ADDRESS.findall(text)),
        is_lead_in=_is_lead_in(_NUMBERED_SOURCE.sub("", bare).strip()),
        is_entry=text != visible(claim).lstrip() or ": " in assertion,
    )


def _is_lead_in(text: str) -> bool:
    """It needs the form of one, and no word about the world: "No evidence was found" is a claim."""
    return bool(_ADDRESSES_THE_READER.search(text)) and all(
        token.word in LEAD_IN_WORDS if token.key else token.word not in _ANSWERS
        for token in tokens(_LENGTH.sub("", text))
    )


def _ids(citation: str) -> list[str]:
    return [f"E{n}" for low, high in _ID.findall(citation) for n in range(int(low), max(int(low), int(high or 0)) + 1)]
