"""A fact must be tied to what the evidence ties it to, not to something else in the same place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile

from scout_shared.evidence.claims.case import FULL_CLAUSE, PLAIN_TERMS, Case, Objection
from scout_shared.evidence.claims.checks.names import is_alias
from scout_shared.evidence.claims.generic_words import generic_words
from scout_shared.evidence.claims.index import Sentence
from scout_shared.evidence.claims.statement import Statement, Term, keys_of
from scout_shared.evidence.claims.thesaurus import are_opposite
from scout_shared.text.grammar import AUXILIARIES, DETERMINERS, DISCOURSE, STAND_INS

SENTENCES_TRIED = 3
LONGEST_PHRASE = 3
# With this many other words in place, a different verb is taken for a paraphrase.
PARAPHRASE_CONTEXT = 4
SHARED_ROOT = 5  # letters: "marriage" is no rival of "married"

_PLURAL_AUXILIARIES = frozenset({"are", "were", "have", "do"})  # "Dogs are" opens with no name


def check(case: Case) -> Iterator[Objection]:
    for clause in case.claim.clauses.values():
        for sentence in case.nearest[:SENTENCES_TRIED]:
            for swap in _swaps(case, clause, sentence):
                if not swap.is_rewording() and not swap.is_said_too() and (objection := swap.objection()):
                    yield objection
    yield from _borrowed(case)
    yield from _credited_to_the_topic(case)


def _credited_to_the_topic(case: Case) -> Iterator[Objection]:
    """Finds "The mill turns twice a minute" where a text about the mill has "The wheel turns twice a minute"."""
    subject, fact = _halves(case.claim.terms)
    holders = [sentence for sentence in case.nearest if len(fact) > 1 and keys_of(fact) <= sentence.keys]
    # A name may go on as "the firm" or "the ship", so only a common noun is held to its own word.
    if not subject or not holders or any(term.is_name for term in subject) or subject[-1].word in STAND_INS:
        return
    if any(keys_of(subject) & sentence.keys for sentence in holders):
        return
    source = holders[0].statement
    doer = list(takewhile(lambda term: term.key != fact[0].key, source.terms))
    if 0 < len(doer) <= LONGEST_PHRASE and doer[0].lead == ("the",) and source.words.isdisjoint(STAND_INS):
        yield Objection(f'the evidence says this of "{" ".join(term.text for term in doer)}"', holders[0])


def _halves(terms: Sequence[Term]) -> tuple[Sequence[Term], Sequence[Term]]:
    """The subject, and what is said of it. A word before a figure is taken for the verb: "weighs 3 tonnes"."""
    verbs = (term.place for term, following in pairwise(terms) if term.is_verb or following.quantity)
    place = next(verbs, 0)
    return terms[:place], terms[place:]


def _borrowed(case: Case) -> Iterator[Objection]:
    """Finds "Acme employs 90" where the evidence has "Beta is in Riga and employs 90"."""
    terms = case.claim.terms
    if not terms or not _is_named(terms[0], case.claim):
        return
    subject = [terms[0], *takewhile(lambda term: term.is_name and not term.lead, terms[1:])]
    fact = keys_of(terms[len(subject) :])
    holders = [sentence for sentence in case.nearest if len(fact) > 1 and fact <= sentence.keys]
    if not holders or is_alias(case, terms[0]) or any(keys_of(subject) & sentence.scope for sentence in holders):
        return
    source = holders[0].statement
    doer = source.terms[0]
    if (
        _is_named(doer, source)
        and not doer.lead
        and doer.key not in fact
        and (source.words - case.claim.words).isdisjoint(STAND_INS)
    ):
        yield Objection(f'the evidence says this of "{_full_name(doer, source)}"', holders[0])


@dataclass(frozen=True)
class _Swap:
    """The claim has `phrase` where `sentence` has `rival`, and they share the rest of the clause, the `context`."""

    case: Case
    phrase: list[Term]
    context: frozenset[str]
    rival: Term
    sentence: Sentence

    def objection(self) -> Objection | None:
        claim, source = self.case.claim, self.sentence.statement
        named = _is_named(self.phrase[-1], claim) and _is_named(self.rival, source)
        is_subject = claim.beside(self.phrase[0], -1) is None
        is_whole = claim.keys - keys_of(self.phrase) <= self.sentence.scope and len(claim.terms) <= PLAIN_TERMS
        if not (is_whole and (named or self._is_in_place())) and not (named and is_subject and len(self.context) > 1):
            return None
        ours = " ".join(term.text for term in self.phrase)
        reason = f'the claim says "{ours}" where the evidence says "{_full_name(self.rival, source)}"'
        return Objection(reason, self.sentence, contradicts=named and is_whole and len(self.context) > 1)

    def is_rewording(self) -> bool:
        phrase, rival = self.phrase, self.rival
        if rival.word in STAND_INS or all(term.word in STAND_INS | DISCOURSE for term in phrase):
            return True
        if is_alias(self.case, phrase[0]) or any(are_opposite(term.key, rival.key) for term in phrase):
            return True
        if phrase[-1].is_name or (rival.is_name and not any(term.is_verb for term in phrase)):
            return False
        if phrase[0].is_verb and rival.is_verb and len(self.context) < PARAPHRASE_CONTEXT:
            return phrase[0].key in generic_words() or rival.key in generic_words()
        if any(_may_be_no_noun(term, self.case.claim) for term in phrase) or _may_be_no_noun(
            rival, self.sentence.statement
        ):
            return True
        return any(_share_root(term.word, rival.word) for term in phrase)

    def is_said_too(self) -> bool:
        """Whether the evidence has the phrase as well: in an aside, in a list, or in another sentence."""
        keys = keys_of(self.phrase)
        if self.rival.key in _asides(self.case.claim) or keys & _asides(self.sentence.statement):
            return True
        if keys <= self.sentence.keys and keys & _asides(self.case.claim):
            return True
        others = (other for other in self.case.nearest if other is not self.sentence)
        held = len(self.case.claim.keys & self.sentence.keys)
        return any(
            keys <= other.scope and (self.context <= other.keys or len(self.case.claim.keys & other.keys) > held)
            for other in others
        )

    def _is_in_place(self) -> bool:
        """Whether a common word is the doer, or has the rival's neighbours on both sides."""
        claim, source = self.case.claim, self.sentence.statement
        before, after = claim.beside(self.phrase[0], -1), claim.beside(self.phrase[-1], 1)
        near = keys_of(filter(None, (source.beside(self.rival, step) for step in (-2, -1, 1, 2, 3))))
        if _is_agent(self.phrase[0], after):
            return True
        is_moved = before is not None and not keys_of(self.phrase).isdisjoint(source.keys)
        if is_moved and before and self._has_another_doer(before):
            return True
        if is_moved or len(self.phrase) > 2 or (len(self.context) < 2 and len(claim.clauses) > 1):
            return False
        return all(term is None or term.key in near for term in (before, after))

    def _has_another_doer(self, verb: Term) -> bool:
        """As "the maps" has in "Ana drew the plans and Luis drew the maps"."""
        return any(
            clause[0].is_name and clause[0].key not in self.case.claim.keys
            for clause in self.sentence.statement.clauses.values()
            if verb.is_verb and keys_of([verb, *self.phrase]) <= keys_of(clause)
        )


def _swaps(case: Case, clause: list[Term], sentence: Sentence) -> Iterator[_Swap]:
    keys = keys_of(clause)
    theirs = max(sentence.statement.clauses.values(), key=lambda terms: len(keys & keys_of(terms)))
    held = keys_of(theirs)
    for is_held, run in groupby(clause, lambda term: term.key in held or term.quantity is not None):
        phrase = list(run)
        context = keys - keys_of(phrase)
        if is_held or len(phrase) > LONGEST_PHRASE or not context <= sentence.scope:
            continue
        strangers = (term for term in theirs if term.key not in keys and not term.quantity)
        if rival := next(
            (term for term in strangers if _stands_for(phrase, case.claim, term, sentence.statement)), None
        ):
            yield _Swap(case, phrase, context, rival, sentence)


def _stands_for(phrase: list[Term], claim: Statement, term: Term, source: Statement) -> bool:
    """Whether `term` has the same word before it or after it as the phrase has, or both are the doer."""
    before, after = claim.beside(phrase[0], -1), claim.beside(phrase[-1], 1)
    previous, following = source.beside(term, -1), source.beside(term, 1)
    if after and following and (after.key, after.preposition) == (following.key, following.preposition):
        return True
    if before and previous and (before.key, phrase[0].preposition) == (previous.key, term.preposition):
        return True
    return _is_agent(phrase[0], after) and _is_agent(term, following)


def _is_agent(term: Term, following: Term | None) -> bool:
    return term.preposition == "by" or (following is not None and following.is_verb and not following.lead)


def _is_named(term: Term, statement: Statement) -> bool:
    """A capital that opens a sentence marks a name only if a verb follows: "Ana wrote", but not "Open the lid"."""
    following = statement.beside(term, 1)
    if term.is_name or not term.text[0].isupper() or following is None:
        return term.is_name
    if following.lead:
        return following.lead[0] in AUXILIARIES - _PLURAL_AUXILIARIES or following.lead[0] == "s"
    return following.is_verb or (following.word.endswith("s") and not following.is_name)


def _may_be_no_noun(term: Term, statement: Statement) -> bool:
    following = statement.beside(term, 1)
    takes_object = following is not None and following.lead[:1] != () and following.lead[0] in DETERMINERS
    is_modifier = term.word.endswith(("ing", "ly")) and DETERMINERS.isdisjoint(term.lead)
    return term.is_verb or takes_object or is_modifier or term.key in generic_words()


def _share_root(one: str, other: str) -> bool:
    return one[:SHARED_ROOT] == other[:SHARED_ROOT] or (
        min(len(one), len(other)) > 3 and (one in other or other in one)
    )


def _asides(statement: Statement) -> frozenset[str]:
    short = [terms for terms in statement.clauses.values() if len(terms) < FULL_CLAUSE]
    if len(statement.clauses) == 1:
        return frozenset()
    return keys_of(term for terms in short if not any(term.is_predicate for term in terms) for term in terms)


def _full_name(term: Term, statement: Statement) -> str:
    runs = (list(run) for is_name, run in groupby(statement.clause(term.clause), lambda t: t.is_name) if is_name)
    return " ".join(part.text for part in next((run for run in runs if term in run), [term]))
