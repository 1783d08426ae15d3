"""Tells which pages are copies of one story, as syndicated news and mirrors are, by the runs of words they share."""

from collections.abc import Sequence
from dataclasses import dataclass

from scout_shared.text.index import PageIndex
from scout_shared.text.relevance import Place

SHINGLE_WORDS = 4
COPIED_SHARE = 0.5  # of the shorter page's shingles, or of a sentence's

_DENIALS = frozenset({"no", "not", "never", "t"})  # "isn't" gives "isn" and "t"


@dataclass(frozen=True, slots=True)
class Copies:
    originals: dict[int, int]  # for each page that is a copy, the first page of its story
    repeats: set[Place]  # the units of those pages that add nothing to it


def find_copies(pages: Sequence[PageIndex]) -> Copies:
    shingles = [_shingles([term for stems in page.stems for term in stems]) for page in pages]
    copies = Copies({}, set())
    for number, page in enumerate(pages):
        twin = next((each for each in range(number) if _is_copied(shingles[each], shingles[number])), None)
        if twin is not None:
            copies.originals[number] = copies.originals.get(twin, twin)
            repeats = _repeats(page, pages[twin], shingles[twin])
            copies.repeats.update((number, unit) for unit in repeats)
    return copies


def _shingles(stems: Sequence[str]) -> set[int]:
    return set(map(hash, zip(*(stems[start:] for start in range(min(SHINGLE_WORDS, len(stems)))), strict=False)))


def _is_copied(first: set[int], second: set[int]) -> bool:
    return len(first & second) > COPIED_SHARE * min(len(first), len(second))


def _repeats(page: PageIndex, original: PageIndex, told: set[int]) -> list[int]:
    """A sentence with a few words changed is a repeat, unless it changes a figure or a denial."""
    said = set(original.stems)
    facts = {_facts(stems) for stems in said}
    return [
        unit
        for unit, stems in enumerate(page.stems)
        if stems in said or (_facts(stems) in facts and _is_copied(_shingles(stems), told) and not _denies(stems, told))
    ]


def _facts(stems: Sequence[str]) -> tuple[str, ...]:
    return tuple(term for term in stems if term[0].isdigit())


def _denies(stems: Sequence[str], told: set[int]) -> bool:
    """Whether the sentence has a denial in a place where the original has none."""
    return any(
        term in _DENIALS and told.isdisjoint(_shingles(stems[max(0, at - SHINGLE_WORDS + 1) : at + SHINGLE_WORDS]))
        for at, term in enumerate(stems)
    )
