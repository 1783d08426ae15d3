"""The read-only look-ups that top up a packet. Each opens only pages that research has already quoted."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from scout_shared.answer.contract import unmentioned
from scout_shared.answer.survey import Survey
from scout_shared.attempts import Attempt, Stopwatch
from scout_shared.deadline import Deadline
from scout_shared.document import Document
from scout_shared.errors import ScoutError
from scout_shared.evidence.claims.tokens import tokens
from scout_shared.read.gather import gather_pages
from scout_shared.schemas.research import Passage
from scout_shared.text.find import Occurrences, with_context
from scout_shared.text.markup import Span
from scout_shared.text.sentences import sentence_spans
from scout_shared.threads import COMPUTE

if TYPE_CHECKING:
    from scout_shared.corpus.library import Library
    from scout_shared.read.reader import Reader

MAX_PAGES = 3
MAX_PHRASES = 2
MAX_MATCHES = 20  # of one phrase in one page
EXCERPT_CHARS = 280


@dataclass(frozen=True, slots=True)
class _Page:
    quoted: Passage
    document: Document

    def excerpt(self, span: Span) -> Passage:
        start, end = span
        place = {"offset": start, "section": self.document.section_at(start)}
        page = {"page": self.document.page_at(start)} if self.quoted.page else {}
        return self.quoted.model_copy(update={"text": self.document.markdown[start:end], **place, **page})


class LookUps:
    def __init__(self, reader: "Reader", library: "Library", corpus: str | None, deadline: Deadline) -> None:
        self._reader = reader
        self._library = library
        self._corpus = corpus
        self._deadline = deadline
        self.attempts: list[Attempt] = []

    async def top_up(self, survey: Survey, quoted: Sequence[Passage]) -> list[Passage]:
        """`survey` is of the packet so far, and `quoted` is all that research returned."""
        if not survey.passages:
            return []
        extras = []
        if phrases := _missing(survey):
            pages = list({passage.content_hash: passage for passage in quoted}.values())[:MAX_PAGES]
            extras += await self._run("find_in_page", pages, lambda read: _find(read, phrases, survey))
        if survey.intent in ("definition", "explanation"):
            extras += await self._run("fetch_document", survey.passages[:1], lambda read: _read_on(read, survey))
        return extras

    async def _run(
        self, name: str, quoted: Sequence[Passage], look: Callable[[list[_Page]], Iterator[Passage]]
    ) -> list[Passage]:
        watch = Stopwatch(name)
        try:
            async with asyncio.timeout(self._deadline.remaining):
                pages = list(map(_Page, quoted, await self._open(quoted)))
                found = await COMPUTE.run(lambda: list(look([page for page in pages if _is_unchanged(page)])))
        except TimeoutError:
            self.attempts.append(watch.stop("timeout"))
            return []
        except ScoutError as error:
            self.attempts.append(watch.stop("error", error.message))
            return []
        self.attempts.append(watch.stop("ok" if found else "empty"))
        return found

    async def _open(self, quoted: Sequence[Passage]) -> list[Document]:
        """The document of each passage. Raises the first error."""
        if corpus := self._corpus:
            return [await self._library.document(corpus, each.document_id or "", self._deadline) for each in quoted]
        outcomes = await gather_pages(self._reader, [passage.url or "" for passage in quoted], self._deadline)
        for outcome in outcomes:
            if outcome.error:
                raise outcome.error
        return [outcome.page.document for outcome in outcomes if outcome.page]


def _is_unchanged(page: _Page) -> bool:
    return page.document.content_hash == page.quoted.content_hash


def _missing(survey: Survey) -> list[str]:
    """What the question says and the packet does not, names first."""
    absent = [token.text for token in tokens(survey.question) if token.key in survey.lacking]
    return (unmentioned(survey) or absent)[:MAX_PHRASES]


def _find(pages: list[_Page], phrases: list[str], survey: Survey) -> Iterator[Passage]:
    """For each phrase, the sentence around it that has most of the question's other words."""

    def shared(passage: Passage) -> int:
        return len(survey.keys & {token.key for token in tokens(passage.text)})

    for phrase in phrases:
        matches = [
            page.excerpt(with_context(page.document.markdown, span, 0, EXCERPT_CHARS))
            for page in pages
            for span in islice(Occurrences(page.document.markdown, phrase).spans(), MAX_MATCHES)
        ]
        if matches and shared(best := max(matches, key=shared)):
            yield best


def _read_on(pages: list[_Page], survey: Survey) -> Iterator[Passage]:
    """A definition tends to open its page, and an explanation to run on past the words that matched."""
    for page in pages:
        start = 0 if survey.intent == "definition" else page.quoted.offset + len(page.quoted.text)
        text = page.document.markdown[start : start + 2 * EXCERPT_CHARS]
        spans = [span for span in sentence_spans(text) if span[1] <= EXCERPT_CHARS and text[span[0]] != "#"]
        if spans:
            yield page.excerpt((start + spans[0][0], start + spans[-1][1]))
