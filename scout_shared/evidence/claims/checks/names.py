"""Every name in a claim must be in the evidence."""

from collections.abc import Iterator

from scout_shared.evidence.claims.case import Case, Objection
from scout_shared.evidence.claims.grammar import DISCOURSE
from scout_shared.evidence.claims.statement import Statement, Term


def check(case: Case) -> Iterator[Objection]:
    label = case.claim.text.partition(": ")[0] if ": " in case.claim.text else ""
    for term in case.claim.terms:
        # Labels such as "Lower Costs:" are capitalised whatever they hold.
        in_label = term.clause == 0 and term.text in label
        if term.is_name and not in_label and term.word not in DISCOURSE and not is_known(case, term):
            yield Objection(f'"{term.text}" is not in the evidence')


def is_known(case: Case, term: Term) -> bool:
    """Whether the evidence has the name, a form of it ("Kenyan"), its initials, or what the initials stand for."""
    if term.key in case.index.keys or _is_derived(term.key, case):
        return True
    if term.text.isupper():
        return any(term.key in _initials(sentence.statement) for sentence in case.nearest)
    return any(initials in case.index.keys for initials in _abbreviations(case.claim, term))


def _is_derived(key: str, case: Case) -> bool:
    endings = ("n", "an", "ian", "es", "ish", "i")
    stems = {key.removesuffix(ending) for ending in ("", "a", "e", "y", *endings)}
    forms = {stem + ending for stem in stems if len(stem) > 3 for ending in ("", "a", "y", *endings)}
    return not forms.isdisjoint(case.index.keys)


def _initials(statement: Statement) -> str:
    return "".join(term.word[0] if term.text[0].isupper() else " " for term in statement.terms)


def _abbreviations(claim: Statement, term: Term) -> Iterator[str]:
    initials = _initials(claim)
    for start in range(max(0, term.place - 3), term.place + 1):
        for end in range(max(start + 2, term.place + 1), min(start + 5, len(initials)) + 1):
            yield initials[start:end]
