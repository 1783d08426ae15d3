"""Quoted words must be in the evidence exactly, apart from case and punctuation."""

import re
from collections.abc import Iterator

from scout_shared.evidence.claims.case import Case, Objection
from scout_shared.text.words import words

_QUOTATION = re.compile(
    r'(?<!\w)"([^"]++)"|“([^“”]++)”|„([^„“]++)“|«([^«»]++)»|「([^「」]++)」'
    r"|(?<!\w)['‘]((?:[^'‘’]|(?<=\w)['’](?=\w))++)['’](?!\w)"
)
_OMISSION = re.compile(r"\.{3}|…|\[[^\[\]]*+\]")


def check(case: Case) -> Iterator[Objection]:
    for match in _QUOTATION.finditer(case.claim.text):
        quotation = match[match.lastindex or 0]
        parts = [" ".join(words(part)) for part in _OMISSION.split(quotation)]
        if any(part and f" {part} " not in case.index.wording for part in parts):
            yield Objection(f'the evidence does not have the exact words "{quotation}"')
