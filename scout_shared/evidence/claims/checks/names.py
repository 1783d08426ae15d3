"""Every name in a claim must be in the evidence."""

from collections.abc import Iterator

from scout_shared.evidence.claims.case import Case, Objection
from scout_shared.evidence.claims.statement import Statement, Term
from scout_shared.evidence.claims.thesaurus import sense
from scout_shared.text.grammar import DISCOURSE

_PLACE_ENDINGS = ("", "a", "e", "y", "n", "an", "ean", "ian", "es", "ish", "i")  # as stemmed: Kenya, Kenyan


def check(case: Case) -> Iterator[Objection]:
    label = case.claim.text.partition(": ")[0] if ": " in case.claim.text else ""
    for term in case.claim.terms:
        # Labels such as "Lower Costs:" are capitalised whatever they hold.
        in_label = term.clause == 0 and term.text in label
        is_new = term.is_name and term.key not in case.index.keys and term.word not in DISCOURSE
        if is_new and not in_label and not is_alias(case, term):
            yield Objection(f'"{term.text}" is not in the evidence')


def is_alias(case: Case, term: Term) -> bool:
    """Whether the evidence has this name in another form: as an adjective, as initials, or spelled out."""
    if not term.is_name:
        return False
    if term.text.isupper() and len(letters := term.word[: max(2, len(term.word) - 1)]) > 1:  # NYC is New York
        spelled_out = any(letters in _initials(sentence.statement) for sentence in case.nearest)
        return spelled_out or any(form in case.index.keys for form in _abbreviations(case.claim, term))
    return any(form in case.index.keys for form in (*_derivations(term.key), *_abbreviations(case.claim, term)))


def _derivations(key: str) -> set[str]:
    roots = {key.removesuffix(ending) for ending in _PLACE_ENDINGS}
    return {root + ending for root in roots if len(root) > 4 for ending in _PLACE_ENDINGS} - {key}


def _initials(statement: Statement) -> str:
    return "".join(term.word[0] if term.text[0].isupper() else " " for term in statement.terms)


def _abbreviations(claim: Statement, term: Term) -> Iterator[str]:
    initials = [
        near.word if near.text.isupper() else near.word[0] if near.text[0].isupper() else " " for near in claim.terms
    ]
    for start in range(max(0, term.place - 3), term.place + 1):
        for end in range(max(start + 2, term.place + 1), min(start + 5, len(initials)) + 1):
            yield sense("".join(initials[start:end]))
