"""Quoted words must be in the evidence exactly, apart from case and punctuation."""

import re
from collections.abc import Iterator

from scout_shared.evidence.claims.case import Case, Objection
from scout_shared.evidence.claims.index import Sentence
from scout_shared.evidence.claims.statement import Statement, Term
from scout_shared.text.words import words

_QUOTATION = re.compile(
    r'(?<!\w)"([^"]++)"|“([^“”]++)”|„([^„“]++)“|«([^«»]++)»|「([^「」]++)」'
    r"|(?<!\w)['‘]((?:[^'‘’]|(?<=\w)['’](?=\w))++)['’](?!\w)"
)
_OMISSION = re.compile(r"\.{3}|…|\[[^\[\]]*+\]")


def _is_title(quotation: str) -> bool:
    """The title of a work is a name, which writers shorten and lengthen, and is checked as one."""
    long_words = [word for word in quotation.split() if len(word) > 3]
    return len(long_words) > 1 and all(not word[0].islower() for word in long_words) and not quotation.isupper()


def check(case: Case) -> Iterator[Objection]:
    for match in _QUOTATION.finditer(case.claim.text):
        quotation = match[match.lastindex or 0]
        if _is_title(quotation):
            continue
        parts = [" ".join(words(part)) for part in _OMISSION.split(quotation)]
        if any(part and f" {part} " not in case.index.wording for part in parts):
            yield Objection(f'the evidence does not have the exact words "{quotation}"')
        elif holders := [sentence for sentence in case.nearest if parts[0] in sentence.wording]:
            yield from _misattributed(case, holders)


def _misattributed(case: Case, holders: list[Sentence]) -> Iterator[Objection]:
    ours, theirs = _speaker(case.claim), _speaker(holders[0].statement)
    if (
        ours
        and theirs
        and theirs.key not in case.claim.keys
        and theirs.text.istitle()
        and all(ours.key not in sentence.scope for sentence in holders)
    ):
        yield Objection(f'the evidence gives these words to "{theirs.text}", not "{ours.text}"', holders[0])


def _speaker(statement: Statement) -> Term | None:
    """The word next to "said"."""
    verbs = (term for term in statement.terms if term.key == "say")
    return next(filter(None, (statement.beside(verb, -1) or statement.beside(verb, 1) for verb in verbs)), None)
