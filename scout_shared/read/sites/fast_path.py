"""A fast path reads a page through its site's API. Each site's `route` function returns one for the URLs it knows."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

from scout_shared.document import Document
from scout_shared.extraction.finish import from_markdown
from scout_shared.net.messages import Response
from scout_shared.read.service import ApiClient


class Content(Protocol):
    @property
    def own_chars(self) -> int:
        """How much the site's authors wrote, without the bylines and labels that Scout adds."""

    def document(self, url: str, method: str) -> Document:
        """Runs off the event loop."""


@dataclass(frozen=True, slots=True)
class FastPath:
    service: str  # the API's URL
    read: Callable[[ApiClient], Awaitable[Content | Response]]  # a response is a file, to be read like any other


@dataclass(frozen=True, slots=True)
class Text:
    """Content other than a discussion thread."""

    title: str
    markdown: str
    own_chars: int
    base_url: str | None = None  # of relative links, if it is not the page's
    author: str | None = None
    published: str | None = None

    def document(self, url: str, method: str) -> Document:
        base = self.base_url or url
        return from_markdown(self.markdown, base, method, self.title, author=self.author, published=self.published)
