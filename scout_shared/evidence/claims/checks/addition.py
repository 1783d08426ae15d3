"""A short claim, or one that is otherwise a single sentence again, leaves no room for a new fact."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from scout_shared.evidence.claims.case import FULL_CLAUSE, PLAIN_TERMS, Case, Objection
from scout_shared.evidence.claims.checks.overlap import asserted, lacking, listed, specific
from scout_shared.evidence.claims.generic_words import grave_words
from scout_shared.evidence.claims.statement import Statement, Term
from scout_shared.text.grammar import CLAUSE_OPENERS, ORDERS

SHORT_CLAIM = 5


def check(case: Case) -> Iterator[Objection]:
    terms = asserted(case)
    added = lacking(case, terms, case.nearest[:1])
    if not case.nearest or not added or len(terms) > PLAIN_TERMS:
        return
    if len(terms) <= SHORT_CLAIM and all(2 * len(lacking(case, terms, [one])) > len(terms) for one in case.nearest):
        yield Objection(f"no one sentence ties the rest to {listed(added)}")
    new = specific(lacking(case, added, case.nearest))
    source = case.nearest[0].statement
    shares_only_a_name = all(term.is_name and not term.lead for term in terms if term not in added)
    if new and (
        (shares_only_a_name and added == terms[-len(added) :])
        or _is_new_phrase(terms, added, new)
        or _is_grave(new, case.claim, source)
        or _is_inserted(added, case.claim, source)
    ):
        yield Objection(f"the claim adds {listed(new)} to what the evidence says")


def _is_new_phrase(terms: list[Term], added: list[Term], new: list[Term]) -> bool:
    """One unbroken run of new words, or a new clause, beside a clause of the evidence."""
    runs = sum(is_added for is_added, _ in groupby(terms, added.__contains__))
    is_clause = any(term.is_verb for term in added) and not CLAUSE_OPENERS.isdisjoint(added[0].lead)
    is_new = new == specific(added) and (len(new) > 1 or is_clause)
    return runs == 1 and len(terms) - len(added) >= FULL_CLAUSE and is_new


def _is_grave(new: list[Term], claim: Statement, source: Statement) -> bool:
    """A word for harm or wrongdoing can only reword another such word."""
    return any(term.key in grave_words() for term in new) and grave_words().isdisjoint(source.keys - claim.keys)


def _is_inserted(added: list[Term], claim: Statement, source: Statement) -> bool:
    """A single word rewords nothing if those on either side of it are next to each other in the source."""
    term = added[0]
    before, after = claim.beside(term, -1), claim.beside(term, 1)
    if len(added) > 1 or before is None or after is None or after.quantity or term.word in ORDERS:
        return False
    around = (before.key, term.lead + after.lead, after.key)
    return any((one.key, other.lead, other.key) == around for one, other in pairwise(source.terms))
