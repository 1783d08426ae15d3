"""The wordings of a query that are searched: each with its typos mended, and again with its aliases."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from scout_shared.corpus.snapshot import Snapshot
from scout_shared.models.corpus import Rules
from scout_shared.text.spelling import PROTECTED_TERMS, is_correctable, near_words
from scout_shared.text.words import STOP_WORDS, fold, stem, terms, words

MAX_CORRECTED_WORDS = 12  # of one call, since each is compared with the whole vocabulary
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
        self.protected = PROTECTED_TERMS.union(*map(words, [*protected_terms, *rules.protected_terms, *names]))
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


def query_views(snapshot: Snapshot, lexicon: Lexicon, queries: Sequence[str]) -> Views:
    """A typo is replaced and not searched beside its correction, which would lose most of the gain."""
    unknown = (
        word
        for word in dict.fromkeys(word for query in queries for word in words(query))
        if is_correctable(word) and word not in STOP_WORDS and word not in lexicon.protected
        if not snapshot.holding(stem(word))
    )
    corrections = {word: meant for word in list(unknown)[:MAX_CORRECTED_WORDS] if (meant := _meant(snapshot, word))}
    distinct: dict[frozenset[str], str] = {}
    for wording in _wordings(queries, corrections, lexicon):
        distinct.setdefault(frozenset(terms(wording)), wording)
    return Views(list(distinct.values()), corrections)


def _wordings(queries: Sequence[str], corrections: dict[str, str], lexicon: Lexicon) -> Iterator[str]:
    for query in queries:
        mended = " ".join(_mended(token, corrections) for token in query.split())
        yield mended
        yield " ".join([mended, *lexicon.aliases(mended)])


def _mended(token: str, corrections: dict[str, str]) -> str:
    for word in corrections.keys() & words(token):
        token = fold(token).replace(word, corrections[word])
    return token


def _meant(snapshot: Snapshot, word: str) -> str | None:
    """The nearest word of the corpus; of several, the one in most chunks."""
    choices = [
        (distance, -holding, near)
        for near, distance in near_words(word, snapshot.words_of_length).items()
        if (holding := snapshot.manifest.chunk_count if near in STOP_WORDS else snapshot.holding(stem(near)))
    ]
    return min(choices)[2] if choices else None


def _stems(text: str) -> tuple[str, ...]:
    return tuple(map(stem, words(text)))
