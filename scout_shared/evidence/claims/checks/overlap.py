"""Enough of a claim's content words must be in the evidence, close together, with nothing tacked on."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from scout_shared.evidence.claims.case import FULL_CLAUSE, PLAIN_TERMS, Case, Objection
from scout_shared.evidence.claims.checks.names import is_alias
from scout_shared.evidence.claims.checks.numbers import is_stated
from scout_shared.evidence.claims.checks.relations import is_converse
from scout_shared.evidence.claims.commentary import commentary
from scout_shared.evidence.claims.grammar import CLAUSE_OPENERS, DISCOURSE
from scout_shared.evidence.claims.index import Sentence
from scout_shared.evidence.claims.statement import Term

MAX_WORDS_NAMED = 8
SHORT_CLAIM = 5


class Gaps(NamedTuple):
    """How far a claim strays from the evidence."""

    missing: float  # share of its words that none of the nearest sentences has
    scattered: float  # share of its specific words that the few supporting sentences lack
    entry: float  # 1 for a list item or a labelled statement, which is terse and leaves less room for rewording


# A logistic regression, fitted by benchmarks/grounding_fit.py.
WEIGHTS = Gaps(missing=4.29, scattered=2.32, entry=0.79)
THRESHOLD = 1.98


def check(case: Case) -> Iterator[Objection]:
    terms = _asserted(case)
    if not terms or not case.nearest:
        yield Objection("the evidence has none of its words" if terms else "it has no words to look for")
    elif sum(weight * gap for weight, gap in zip(WEIGHTS, gaps(case), strict=True)) > THRESHOLD:
        yield Objection(f"the nearest evidence lacks {_listed(_lacking(case, terms, case.supporting))}")


def addition(case: Case) -> Iterator[Objection]:
    """A short claim, or one that is otherwise a single sentence again, leaves no room for a new fact."""
    terms = _asserted(case)
    lacking = _lacking(case, terms, case.nearest[:1])
    if not case.nearest or not lacking or len(terms) > PLAIN_TERMS:
        return
    most_held = max(len(terms) - len(_lacking(case, terms, [sentence])) for sentence in case.nearest)
    if len(terms) <= SHORT_CLAIM and 2 * most_held < len(terms):
        yield Objection(f"no one sentence ties the rest to {_listed(lacking)}")
    runs = [list(run) for is_lacking, run in groupby(terms, lacking.__contains__) if is_lacking]
    new = _specific(_lacking(case, lacking, case.nearest))
    is_clause = bool(new) and any(term.is_verb for term in lacking) and not CLAUSE_OPENERS.isdisjoint(lacking[0].lead)
    is_new = new == _specific(lacking) and (len(new) > 1 or is_clause)
    if len(runs) == 1 and len(terms) - len(lacking) >= FULL_CLAUSE and is_new:
        yield Objection(f"the claim adds {_listed(lacking)} to what the evidence says")


def wording(case: Case) -> Iterator[Objection]:
    """The strict check: not one specific word may be new."""
    if new := _specific(_lacking(case, _asserted(case), case.nearest)):
        yield Objection(f"the nearest evidence lacks {_listed(new)}")


def gaps(case: Case) -> Gaps:
    terms = _asserted(case)
    specific = _specific(terms)
    missing = _lacking(case, terms, case.nearest)
    return Gaps(
        missing=len(missing) / max(len(terms), 1),
        scattered=len(_lacking(case, specific, case.supporting)) / (len(specific) + 1),
        entry=case.is_entry,
    )


def _asserted(case: Case) -> list[Term]:
    return [term for term in case.claim.terms if term.word not in DISCOURSE] or list(case.claim.terms)


def _specific(terms: list[Term]) -> list[Term]:
    return [term for term in terms if term.is_name or term.key not in commentary()]


def _lacking(case: Case, terms: list[Term], sentences: list[Sentence]) -> list[Term]:
    return [
        term
        for term in terms
        if not any(term.key in sentence.scope for sentence in sentences) and not _is_put_otherwise(case, term)
    ]


def _is_put_otherwise(case: Case, term: Term) -> bool:
    if term.key in case.index.keys:
        return False
    return is_stated(case, term) if term.quantity else is_alias(case, term) or is_converse(case, term)


def _listed(terms: list[Term]) -> str:
    return (
        ", ".join(list(dict.fromkeys(f'"{term.text}"' for term in terms))[:MAX_WORDS_NAMED]) or "these words together"
    )
