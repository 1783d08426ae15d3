"""The wordings of a query that are searched: each with its typos mended, and again with its aliases."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from scout_shared.corpus.snapshot import Scorer, Snapshot
from scout_shared.corpus.typos import Proofreader, mended
from scout_shared.schemas.corpus import Rules
from scout_shared.text.spelling import PROTECTED_TERMS
from scout_shared.text.words import stem, terms, words

MAX_ALIASES = 20  # added to one wording


@dataclass(frozen=True, slots=True)
class Views:
    wordings: list[str]
    corrections: dict[str, str]


class Lexicon:
    """What a corpus's rules and the operator say about words."""

    def __init__(self, rules: Rules, protected_terms: Iterable[str]) -> None:
        groups = [[term, *others] for term, others in rules.aliases.items()]
        names = [name for group in groups for name in group]
        protected = [*PROTECTED_TERMS, *protected_terms, *rules.protected_terms, *names]
        self.protected_stems = frozenset(_stems(" ".join(protected)))
        self._groups: dict[tuple[str, ...], list[list[str]]] = defaultdict(list)
        for group in groups:
            for name in group:
                self._groups[_stems(name)].append(group)
        self._lengths = sorted({len(phrase) for phrase in self._groups} - {0})

    def aliases(self, wording: str) -> list[str]:
        """The other names of each term or phrase in `wording`."""
        stems = _stems(wording)
        phrases = dict.fromkeys(stems[at : at + size] for size in self._lengths for at in range(len(stems) - size + 1))
        names = (name for phrase in phrases for group in self._groups.get(phrase, ()) for name in group)
        return [name for name in dict.fromkeys(names) if _stems(name) not in phrases][:MAX_ALIASES]


def query_views(snapshot: Snapshot, scorer: Scorer, lexicon: Lexicon, queries: Sequence[str]) -> Views:
    """A typo is replaced and not searched beside its correction, which would lose most of the gain."""
    corrections = Proofreader(snapshot, scorer, lexicon.protected_stems, queries).corrections()
    distinct: dict[frozenset[str], str] = {}
    for query in queries:
        plain = mended(query, corrections)
        for wording in (plain, " ".join([plain, *lexicon.aliases(plain)])):
            distinct.setdefault(frozenset(terms(wording)), wording)
    return Views(list(distinct.values()), corrections)


def _stems(text: str) -> tuple[str, ...]:
    return tuple(map(stem, words(text)))
