"""A relation must run the way the evidence has it: who did what to whom, which came first, up or down."""

from collections.abc import Iterator
from itertools import takewhile

from scout_shared.evidence.claims.case import Case, Mention, Objection, same_as
from scout_shared.evidence.claims.statement import Statement, Term, keys_of
from scout_shared.evidence.claims.thesaurus import are_opposite, is_symmetric
from scout_shared.text.forms import is_past_form
from scout_shared.text.grammar import BE, ORDERS, PREPOSITIONS
from scout_shared.text.words import word_set

PHRASE_TERMS = 3

_OBJECT_PRONOUNS = word_set("it them him")


def check(case: Case) -> Iterator[Objection]:
    for term in case.claim.terms:
        yield from _endpoints(case, term)
        yield from _owners(case, term)
        if not term.quantity and not is_symmetric(term.key):
            yield from _reversed(case, term)
            yield from _opposed(case, term)


def is_converse(case: Case, term: Term) -> bool:
    """Whether the evidence says the same with the opposite word: "B came after A", "not unsafe"."""
    return any(
        are_opposite(term.key, other.key) and _is_turned(term, case.claim, other, sentence.statement)
        for sentence in case.nearest[:1]
        for other in sentence.statement.terms
    )


def _reversed(case: Case, term: Term) -> Iterator[Objection]:
    if term.is_name or term.key == "say":  # "said Ana" is "Ana said"
        return
    if not (mentions := case.mentions(term, same_as(term))) or not case.is_close(term, mentions[0]):
        return
    closest = [mention for mention in mentions if mention.fit == mentions[0].fit]
    if all(_swaps(term, case.claim, mention.term, mention.sentence.statement) for mention in closest):
        yield _objection(f'the evidence has "{term.text}" the other way round', case, term, closest[0])


def _opposed(case: Case, term: Term) -> Iterator[Objection]:
    def opposes(other: Term, source: Statement) -> bool:
        return are_opposite(term.key, other.key) and not _is_turned(term, case.claim, other, source)

    rival = case.rival(term, same_as(term), opposes)
    if rival and rival.term.key not in keys_of(case.context(term)):
        yield _objection(f'the claim says "{term.text}" where the evidence says "{rival.term.text}"', case, term, rival)


def _endpoints(case: Case, term: Term) -> Iterator[Objection]:
    """A place or figure that is the start in the claim, and the end in the evidence."""
    if term.preposition != "from" or not (mentions := case.mentions(term, same_as(term))):
        return
    found = mentions[0]
    starts = {other.key for other in found.sentence.statement.terms if other.preposition == "from"}
    ends = {other.key for other in case.claim.terms if other.preposition == "to"}
    if found.term.preposition == "to" and case.is_close(term, found) and starts & ends and term.key not in starts:
        yield _objection(f'the evidence says "to {term.text}", not "from"', case, term, found)


def _owners(case: Case, term: Term) -> Iterator[Objection]:
    """Finds "A is B's heir" where the evidence has "B is A's heir"."""
    if term.lead != ("s",) or not (ours := case.claim.beside(term, -1)):
        return
    for found in case.mentions(term, same_as(term))[:1]:
        theirs = found.sentence.statement.beside(found.term, -1)
        if theirs and found.term.lead == ("s",) and found.fit == 1 and ours.key != theirs.key in case.claim.keys:
            yield _objection(f'the evidence says "{theirs.text}\'s {term.text}"', case, term, found)


def _objection(reason: str, case: Case, term: Term, mention: Mention) -> Objection:
    same_figures = all(other.key in mention.sentence.keys for other in case.claim.terms if other.quantity)
    is_flat = same_figures and not term.denied and case.restates(mention.sentence, term)
    return Objection(reason, mention.sentence, contradicts=is_flat)


def _is_turned(term: Term, claim: Statement, other: Term, source: Statement) -> bool:
    return (bool(term.denied) != bool(other.denied)) != _swaps(term, claim, other, source)


def _swaps(term: Term, claim: Statement, other: Term, source: Statement) -> bool:
    """Whether the two sides of `term` in the claim are the opposite sides of `other` in the source."""
    is_relation = term.is_verb or other.is_verb or term.word in ORDERS
    if not is_relation and _link(term, claim) != _link(other, source):
        return False
    (first, second), (their_first, their_second) = _sides(term, claim), _sides(other, source)
    crossed = first & their_second and second & their_first
    # In "the bridge opened before the tunnel", the verb stays put when the two change places.
    verbs = {near.key for near in claim.terms if near.is_verb}
    return bool(crossed) and (first & their_first | second & their_second) <= verbs


def _link(term: Term, statement: Statement) -> tuple[bool, str]:
    following = statement.beside(term, 1)
    lead = following.lead if following else ()
    return not BE.isdisjoint(lead), next((word for word in lead if word in PREPOSITIONS), "")


def _sides(term: Term, statement: Statement) -> tuple[frozenset[str], frozenset[str]]:
    """The words of the doer and of the one done to, whichever the voice, less those that both have."""
    clause = [other for other in statement.clause(term.clause) if not other.quantity]
    before = [other for other in clause if other.place < term.place]
    after = [other for other in clause if other.place > term.place]
    if after and after[0].word in ORDERS:  # "opened before the tunnel" has no object
        return frozenset(), frozenset()
    after = after[:1] + list(takewhile(lambda other: not other.is_predicate, after[1:]))
    if not before:  # "Acme, which bought Beta", "Beta, bought by Acme"
        before = list(statement.terms[: term.place])
    agent = next((at for at, other in enumerate(after) if other.preposition == "by"), None)
    passive = is_past_form(term.word) and (agent == 0 or not BE.isdisjoint(term.lead))
    if passive and agent is None:
        return frozenset(), frozenset()
    on_both_sides = keys_of(statement.terms[: term.place]) & keys_of(statement.terms[term.place + 1 :])
    left = keys_of(before[-PHRASE_TERMS:]) - on_both_sides
    right = keys_of(after[agent if passive else 0 :][:PHRASE_TERMS]) - on_both_sides
    if after and not _OBJECT_PRONOUNS.isdisjoint(after[0].lead):  # "prints tables, and pilots rely on them"
        right = keys_of(statement.terms[: term.place]) - keys_of(before)
    return (right, left) if passive else (left, right)
