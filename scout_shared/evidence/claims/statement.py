"""A sentence as the checks see it: content words, each with its clause, and whether it is denied or doubted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from scout_shared.evidence.claims.quantities import Quantity
from scout_shared.evidence.claims.thesaurus import opposites
from scout_shared.evidence.claims.tokens import Token, tokens
from scout_shared.text import grammar
from scout_shared.text.forms import is_past_form
from scout_shared.text.words import word_set

_ENDS_DENIAL = word_set("as before after due")
_ANY_QUANTITY = "#"
_LIST_ITEM_TOKENS = 3


@dataclass(frozen=True, slots=True)
class Term:
    text: str
    word: str
    key: str
    quantity: Quantity | None
    place: int  # among the statement's terms
    clause: int
    lead: tuple[str, ...]  # the function words between the previous term and this one
    is_name: bool
    denied: int  # how many terms past a negator this one stands; 0 outside any negation
    hedge: str  # the word that makes it tentative

    @property
    def is_verb(self) -> bool:
        """A guess that misses verbs in the simple present."""
        after_auxiliary = bool(self.lead) and self.lead[-1] in grammar.AUXILIARIES - grammar.BE
        return not self.is_name and not self.quantity and (is_past_form(self.word) or after_auxiliary)

    @property
    def is_predicate(self) -> bool:
        return self.is_verb or not grammar.AUXILIARIES.isdisjoint(self.lead)

    @property
    def preposition(self) -> str:
        return next((word for word in reversed(self.lead) if word in grammar.PREPOSITIONS), "")


@dataclass(frozen=True)
class Statement:
    text: str
    terms: tuple[Term, ...]
    words: frozenset[str]
    denied_clauses: frozenset[int]

    @cached_property
    def keys(self) -> frozenset[str]:
        return keys_of(self.terms)

    @cached_property
    def clauses(self) -> dict[int, list[Term]]:
        return {number: list(terms) for number, terms in groupby(self.terms, lambda term: term.clause)}

    @cached_property
    def _by_key(self) -> dict[str, list[Term]]:
        found = defaultdict(list)
        for term in self.terms:
            found[_ANY_QUANTITY if term.quantity else term.key].append(term)
        return found

    def counterparts(self, term: Term) -> list[Term]:
        """The terms that could confirm or dispute `term`: any quantity, or the same word or an opposite."""
        keys = [_ANY_QUANTITY] if term.quantity else [term.key, *sorted(opposites(term.key) & self.keys)]
        return [found for key in keys for found in self._by_key.get(key, ())]

    def clause(self, number: int) -> list[Term]:
        return self.clauses[number]

    def beside(self, term: Term, step: int) -> Term | None:
        """The term `step` places from `term`, if it is in the same clause."""
        place = term.place + step
        return self.terms[place] if 0 <= place < len(self.terms) and self.terms[place].clause == term.clause else None


def keys_of(terms: Iterable[Term]) -> frozenset[str]:
    return frozenset(term.key for term in terms)


def parse(text: str) -> Statement:
    found = tokens(text)
    reader = _Reader(found)
    terms = tuple(reader.terms())
    return Statement(text, terms, frozenset(token.word for token in found), frozenset(reader.denied_clauses))


@dataclass
class _Reader:
    """Walks the tokens once, keeping track of the clause and of what is in force in it."""

    tokens: list[Token]
    denied_clauses: set[int] = field(default_factory=set)
    clause: int = 0
    denial: int = 0
    hedge: str = ""

    def terms(self) -> Iterator[Term]:
        lead: list[str] = []
        place = 0
        for at, token in enumerate(self.tokens):
            if not token.word or token.word in grammar.CLAUSE_OPENERS:
                self._open_clause(at)
                lead = []
            if self._is_operator(at) or not token.key:
                lead += [token.word] if token.word else []
                continue
            denied = self.denial or int(self._is_denied_afterwards(at))
            if denied and not self.denial:
                self.denied_clauses.add(self.clause)
            yield Term(*token, place, self.clause, tuple(lead), self._is_name(at), denied, self.hedge)
            place, lead = place + 1, []
            self.denial += bool(self.denial)

    def _word(self, at: int) -> str:
        return self.tokens[at].word if 0 <= at < len(self.tokens) else ""

    def _open_clause(self, at: int) -> None:
        self.clause += 1
        if self.denial and self._continues_list(at):
            self.denied_clauses.add(self.clause)
            self.denial = 1
        else:
            self.denial, self.hedge = 0, ""

    def _continues_list(self, at: int) -> bool:
        """Whether the comma at `at` is one of those in "no milk, eggs or nuts"."""
        ahead = [token.word for token in self.tokens[at + 1 : at + 2 + 2 * _LIST_ITEM_TOKENS]]
        return self.tokens[at].text == "," and "or" in ahead and not set(ahead) & grammar.AUXILIARIES

    def _is_operator(self, at: int) -> bool:
        """Takes note of a word that denies or doubts what follows it."""
        word, following = self._word(at), self._word(at + 1)
        if word in grammar.NEGATORS:
            numbered = word == "no" and [token.text for token in self.tokens[at + 1 : at + 2]] == ["."]
            if following not in grammar.NOT_A_DENIAL and not numbered and self._word(at - 1) != "or":
                self.denial = 1
                self.denied_clauses.add(self.clause)
            return True
        if word in grammar.EXCLUDERS or f"{word} {following}" in grammar.EXCLUDING_PHRASES:
            self.denial = int(not self.denial)
            if following == "to":  # "failed to pass" denies the clause, as "did not pass" does
                self.denied_clauses.add(self.clause)
            return True
        if word in ("or", "nor") and self.denial:
            self.denial = 1
        if word in _ENDS_DENIAL and self.denial > 1:
            self.denial = 0
        is_hedge = word in grammar.HEDGES or (word in grammar.HEDGES_BEFORE_TO and following == "to")
        if is_hedge and not self.tokens[at].quantity and not self._is_name(at):
            self.hedge = word
            return word in grammar.HEDGES
        return False

    def _is_denied_afterwards(self, at: int) -> bool:
        """Negation that closes a clause: "er kam nicht", "行きません", `"open": false`."""
        return self._word(at + 1) in ("not", "nicht", "niet", "no", "false") and not self._word(at + 2)

    def _is_name(self, at: int) -> bool:
        token = self.tokens[at]
        if token.quantity:
            return False
        if any(character.isupper() or character.isdigit() for character in token.text[1:]):
            return True
        if not token.text[:1].isupper():
            return False
        if at and (self.tokens[at - 1].word or self.tokens[at - 1].text in ",("):
            return True
        following = self.tokens[at + 1] if at + 1 < len(self.tokens) else None
        return following is not None and following.text.istitle() and bool(following.key) and not following.quantity
