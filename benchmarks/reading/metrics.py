"""Each data set's own measure of quality, taken on Markdown."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean

from benchmarks.reading.pages import Page
from scout_shared.text.markup import LINK_TARGET, without_targets

_IMAGE = re.compile(rf"!\[[^\[\]]*{LINK_TARGET.pattern}")


def page_text(markdown: str) -> str:
    """Without pictures, addresses and escapes, none of which a label would hold."""
    text = without_targets(_IMAGE.sub(" ", markdown)).replace("<br>", " ")
    return html.unescape(text.replace("\\_", "_"))


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def squeezed(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())


def word_f1(text: str, gold: str) -> float:
    ours, theirs = Counter(words(text)), Counter(words(gold))
    size = ours.total() + theirs.total()
    return 2 * (ours & theirs).total() / size if size else 1.0


def quality(readings: Iterable[tuple[Page, str]]) -> dict[str, float]:
    """Mean word F1 for pages with gold text, also by kind of page, and F1 over all snippets for the others."""
    scores, snippets = defaultdict(list), defaultdict(Counter)
    for page, markdown in readings:
        text = page_text(markdown)
        if page.gold is None:
            found, tally = squeezed(text), snippets[page.dataset]
            tally["wanted"] += len(page.wanted)
            tally["right"] += sum(squeezed(snippet) in found for snippet in page.wanted)
            tally["wrong"] += sum(bare in found for snippet in page.unwanted if (bare := squeezed(snippet)))
        else:
            scores[page.dataset].append(word_f1(text, page.gold))
            scores[f"{page.dataset} {page.kind}"].append(scores[page.dataset][-1])
    figures = {name: fmean(values) for name, values in scores.items()}
    figures |= {name: 2 * tally["right"] / tally.total() for name, tally in snippets.items()}
    return {name: round(figure, 4) for name, figure in sorted(figures.items())}
