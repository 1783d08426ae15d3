"""What a visitor sees on a page with little content, in a form that phrases can be matched against."""

import re
from collections.abc import Iterable
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser

from scout_shared.document import Document
from scout_shared.extraction.nesting import parse
from scout_shared.text.markup import without_targets

_MOST_CHARS = 20_000
_TITLE_BREAK = r"\s[-–—·•»/]\s|[|:_]"
_SENTENCE_BREAK = r"(?<=[.!?])\s+|[\n。！？]"
_QUOTED = r'["“„«][^"“”«»\n]{3,200}["”“»]|`[^`]*`'
_BLOCKS = "p, div, h1, h2, h3, h4, li, br, td, button, section, noscript"


def normal(text: str) -> str:
    """Lower-case words with single spaces between them."""
    return " ".join(re.findall(r"[\w']+", text.lower().replace("’", "'")))


def title_parts(title: str) -> list[str]:
    """A title without its site's name is one of these."""
    return [normal(part) for part in (title, *re.split(_TITLE_BREAK, title))]


def mentions(text: str, phrases: Iterable[str]) -> bool:
    return any(phrase in text for phrase in phrases)


def share(sentences: list[str], phrases: tuple[str, ...]) -> float:
    """How much of the text lies in sentences that have one of `phrases`."""
    return sum(len(sentence) for sentence in sentences if mentions(sentence, phrases)) / sum(map(len, sentences), 1)


def _sentences(text: str) -> list[str]:
    """Quoted words are blanked, since a page that quotes a wall is not one."""
    unquoted = re.sub(_QUOTED, lambda quote: "q" * len(quote[0]), text[:_MOST_CHARS])
    return [sentence for part in re.split(_SENTENCE_BREAK, unquoted) if (sentence := normal(part))]


class Screen:
    """Everything is worked out on first use, so a page that is plainly content pays for none of it."""

    def __init__(self, html: str, title: str, document: Document) -> None:
        self.html = html
        self.title = title
        self.document = document

    @cached_property
    def content(self) -> list[str]:
        """The sentences of the main content."""
        return _sentences(without_targets(self.document.markdown))

    @cached_property
    def size(self) -> int:
        return sum(map(len, self.content))

    @cached_property
    def headlines(self) -> list[str]:
        """The parts of the title and of the first heading."""
        heading = [heading.text for heading in self.document.outline[:1]]
        return [part for text in (self.title, self.document.title, *heading) for part in title_parts(text[:300])]

    @cached_property
    def tree(self) -> LexborHTMLParser:
        """A fresh tree without scripts, which leaves the page's own tree whole for hydration."""
        tree = parse(self.html)
        tree.strip_tags(["script", "style", "template", "svg", "title"])
        return tree

    @cached_property
    def text(self) -> str:
        """All the text, dialogs and navigation included."""
        for block in self.tree.css(_BLOCKS):
            block.insert_before("\n")
            block.insert_after("\n")
        return str(self.tree.text())

    @cached_property
    def everything(self) -> list[str]:
        return _sentences("\n".join(filter(None, map(str.strip, self.text.split("\n")))))

    @cached_property
    def furniture(self) -> str:
        """The words of menus, headers and footers."""
        parts = self.tree.css("nav, header, footer, noscript, a, button")[:200]
        return normal(" ".join(part.text(separator=" ")[:_MOST_CHARS] for part in parts))
