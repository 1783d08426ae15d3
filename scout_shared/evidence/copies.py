"""Finds near-duplicate pages, such as syndicated news and mirrors, by the word shingles that they share."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scout_shared.text.index import PageIndex
from scout_shared.text.relevance import Place

SHINGLE_WORDS = 4
COPIED_SHARE = 0.5  # of the shorter page's shingles, or of a sentence's

_NEGATIONS = frozenset({"no", "not", "never", "t"})  # "isn't" gives "isn" and "t"


@dataclass(frozen=True, slots=True)
class Copies:
    originals: dict[int, int]  # for each page that is a copy, the first page of its story
    repeats: set[Place]  # the units of those pages that add nothing to it


def find_copies(pages: Sequence[PageIndex]) -> Copies:
    shingles = [_shingles([term for stems in page.stems for term in stems]) for page in pages]
    copies = Copies({}, set())
    for number, page in enumerate(pages):
        match = next((each for each in range(number) if _is_copied(shingles[each], shingles[number])), None)
        if match is not None:
            copies.originals[number] = copies.originals.get(match, match)
            copies.repeats.update((number, unit) for unit in _repeats(page, pages[match]))
    return copies


def _shingles(stems: Sequence[str]) -> set[int]:
    return set(map(hash, zip(*(stems[start:] for start in range(min(SHINGLE_WORDS, len(stems)))), strict=False)))


def _is_copied(first: set[int], second: set[int]) -> bool:
    return len(first & second) > COPIED_SHARE * min(len(first), len(second))


def _repeats(page: PageIndex, original: PageIndex) -> Iterator[int]:
    """A sentence with a few words changed is a repeat, unless it changes a number or a negation."""
    said = set(original.stems)
    unit_of = {shingle: unit for unit, stems in enumerate(original.stems) for shingle in _shingles(stems)}
    for unit, stems in enumerate(page.stems):
        if stems in said:
            yield unit
            continue
        shingles = _shingles(stems)
        for closest, shared in Counter(unit_of[each] for each in shingles if each in unit_of).most_common(1):
            if shared > COPIED_SHARE * len(shingles) and _facts(stems) == _facts(original.stems[closest]):
                yield unit


def _facts(stems: Sequence[str]) -> list[str]:
    return [term for term in stems if term[0].isdigit() or term in _NEGATIONS]
