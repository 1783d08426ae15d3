"""Enough of a claim's content words must be in the evidence, and close together."""

from collections.abc import Iterator
from typing import NamedTuple

from scout_shared.evidence.claims.case import Case, Objection
from scout_shared.evidence.claims.checks.names import is_alias
from scout_shared.evidence.claims.checks.numbers import is_stated
from scout_shared.evidence.claims.checks.relations import is_converse
from scout_shared.evidence.claims.generic_words import generic_words
from scout_shared.evidence.claims.index import Sentence
from scout_shared.evidence.claims.statement import Term
from scout_shared.text.grammar import DISCOURSE

MAX_WORDS_NAMED = 8


class Gaps(NamedTuple):
    """How far a claim strays from the evidence."""

    missing: float  # share of its words that none of the nearest sentences has
    scattered: float  # share of its specific words that the few supporting sentences lack
    entry: float  # 1 for a list item or a labelled statement, which is terse and leaves less room for rewording


# A logistic regression, fitted by benchmarks/grounding_fit.py.
WEIGHTS = Gaps(missing=4.13, scattered=2.56, entry=0.8)
THRESHOLD = 1.99


def check(case: Case) -> Iterator[Objection]:
    terms = asserted(case)
    if not terms or not case.nearest:
        yield Objection("the evidence has none of its words" if terms else "it has no words to look for")
    elif sum(weight * gap for weight, gap in zip(WEIGHTS, gaps(case), strict=True)) > THRESHOLD:
        yield Objection(f"the nearest evidence lacks {listed(lacking(case, terms, case.supporting))}")


def wording(case: Case) -> Iterator[Objection]:
    """The strict check: not one specific word may be new."""
    if new := specific(lacking(case, asserted(case), case.nearest)):
        yield Objection(f"the nearest evidence lacks {listed(new)}")


def gaps(case: Case) -> Gaps:
    terms = asserted(case)
    particulars = specific(terms)
    return Gaps(
        missing=len(lacking(case, terms, case.nearest)) / max(len(terms), 1),
        scattered=len(lacking(case, particulars, case.supporting)) / (len(particulars) + 1),
        entry=case.is_entry,
    )


def asserted(case: Case) -> list[Term]:
    return [term for term in case.claim.terms if term.word not in DISCOURSE] or list(case.claim.terms)


def specific(terms: list[Term]) -> list[Term]:
    return [term for term in terms if term.is_name or term.key not in generic_words()]


def lacking(case: Case, terms: list[Term], sentences: list[Sentence]) -> list[Term]:
    return [
        term
        for term in terms
        if not any(term.key in sentence.scope for sentence in sentences) and not _is_put_otherwise(case, term)
    ]


def _is_put_otherwise(case: Case, term: Term) -> bool:
    if term.key in case.index.keys:
        return False
    return is_stated(case, term) if term.quantity else is_alias(case, term) or is_converse(case, term)


def listed(terms: list[Term]) -> str:
    return (
        ", ".join(list(dict.fromkeys(f'"{term.text}"' for term in terms))[:MAX_WORDS_NAMED]) or "these words together"
    )
