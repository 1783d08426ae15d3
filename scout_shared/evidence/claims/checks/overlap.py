"""Enough of a claim's content words must be in the evidence, and close together."""

from collections.abc import Iterator

from scout_shared.evidence.claims.case import Case, Objection
from scout_shared.evidence.claims.checks.numbers import is_stated
from scout_shared.evidence.claims.grammar import DISCOURSE


def check(case: Case) -> Iterator[Objection]:
    terms = [term for term in case.claim.terms if term.word not in DISCOURSE] or list(case.claim.terms)
    missing = [t for t in terms if not (is_stated(case, t) if t.quantity else t.key in case.index.keys)]
    if not terms or len(missing) > 0.25 * len(terms):
        yield Objection("the evidence lacks " + ", ".join(f'"{term.text}"' for term in missing))
