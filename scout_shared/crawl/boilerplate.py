"""Finds and removes the text that stands on most of a site's pages, which no single page shows to be boilerplate."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator

from scout_shared.text.markup import without_targets
from scout_shared.text.structure import Block, Structure

MIN_PAGES = 4  # fewer may share a text by chance

# These label what follows them, so they go only if nothing is left under them.
_LABELS = ("heading", "term")


class BlockCounts:
    """How many of a sample of pages hold each block."""

    def __init__(self) -> None:
        self._pages: Counter[str] = Counter()
        self._holders: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, host: str, markdown: str) -> None:
        self._pages[host] += 1
        self._holders[host].update({key for _, key in _keyed(host, markdown)})

    def common(self, share_sampled_from: float) -> frozenset[str]:
        """The sample may be drawn from only a share of the site's pages: those that have changed."""
        return frozenset(
            key
            for host, holders in self._holders.items()
            for key, count in holders.items()
            if count >= MIN_PAGES and 2 * count * share_sampled_from > self._pages[host]
        )


def without_boilerplate(host: str, markdown: str, common: frozenset[str]) -> str:
    """Code is kept, since a reader needs it where it stands. So is a page that has nothing else."""
    if not common:
        return markdown
    cuts, has_content, level_below = [], False, 0
    for block, key in reversed([*_keyed(host, markdown)]):
        text = markdown[block.start : block.end]
        level = len(text) - len(text.lstrip("#"))
        is_label = block.kind in _LABELS or (block.kind == "callout" and len(text.split()) <= 2)
        is_needed = block.kind == "code" or (is_label and (has_content or level_below > level > 0))
        is_cut = key in common and not is_needed
        cuts += [block] if is_cut else []
        if block.kind == "heading":
            has_content, level_below = False, level_below if is_cut else level
        else:
            has_content |= not is_cut
    starts, ends = [0, *(block.end for block in reversed(cuts))], [*(block.start for block in reversed(cuts)), None]
    kept = (markdown[start:end].strip("\n") for start, end in zip(starts, ends, strict=True))
    return ("\n\n".join(part for part in kept if part.strip()) if cuts else markdown) or markdown


def _keyed(host: str, markdown: str) -> Iterator[tuple[Block, str]]:
    """Without link targets, so that "Previous" and "Next" are the same on every page."""
    for block in Structure(markdown).blocks:
        text = " ".join(without_targets(markdown[block.start : block.end]).split())
        yield block, hashlib.sha256(f"{host} {text}".encode(errors="replace")).hexdigest()[:16]
