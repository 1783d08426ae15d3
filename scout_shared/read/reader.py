"""The read operation: one page, from the cache or the chain, shown through one view."""

from dataclasses import replace

from scout_shared.attempts import Stopwatch
from scout_shared.deadline import Deadline
from scout_shared.document import Notice
from scout_shared.errors import ScoutError
from scout_shared.extraction.candidates import best, confidence
from scout_shared.net.fetch import Fetcher
from scout_shared.read.flights import Flights
from scout_shared.read.outcomes import failed_attempt
from scout_shared.read.page import Page, page_address
from scout_shared.read.pages import FindStory, Pages
from scout_shared.read.trail import Log, with_attempts
from scout_shared.read.views import view
from scout_shared.schemas.read import PageRequest, ReadReply, ReadRequest
from scout_shared.settings import Settings
from scout_shared.store.base import TimedStore
from scout_shared.text.paging import estimate_tokens
from scout_shared.threads import COMPUTE
from scout_shared.urls import without_userinfo

# A view of a page this small takes a moment, and should not queue behind the extraction of big ones.
_INLINE_VIEW_CHARS = 10_000
_NOT_RENDERED = Notice("not_rendered", "render was always, but no browser gave this text. See attempts for the reason.")


class Reader:
    def __init__(self, settings: Settings, fetcher: Fetcher, store: TimedStore, find_story: FindStory) -> None:
        self._pages = Pages(settings, fetcher, store, find_story)
        self._flights: Flights[Page] = Flights()

    @property
    def has_browser(self) -> bool:
        return self._pages.renderer is not None

    async def read(self, request: ReadRequest, deadline: Deadline) -> ReadReply:
        return await _reply(await self.page(request, deadline), request)

    async def page(self, request: PageRequest, deadline: Deadline) -> Page:
        url = page_address(request.url)

        async def obtain(log: Log) -> Page:
            page, cached = await self._pages.get(url, request, log)
            if page.lacks_rendering(request):
                page = page.warned(_NOT_RENDERED)
            return page.model_copy(update={"cached": cached, "attempts": log.attempts})

        return await self._flights.share((url, request.render, request.jina_fallback, request.fresh), obtain, deadline)

    async def read_file(self, data: bytes, request: ReadRequest, deadline: Deadline) -> ReadReply:
        """For the command line. `request.url` names the file; nothing is fetched and nothing is cached."""
        watch = Stopwatch("file")
        try:
            found = await self._pages.extractor.extract(data, request.url, None, deadline)
            if found.refusal:
                raise found.refusal
        except ScoutError as error:
            raise with_attempts(error, [failed_attempt(watch, error)]) from None
        document = await COMPUTE.run(best, found.candidates)
        document = replace(document, json_ld=found.json_ld, api_endpoints=found.api_endpoints)
        return await _reply(
            Page.of(document, request.url, "file").model_copy(update={"attempts": [watch.stop("ok")]}), request
        )

    async def aclose(self) -> None:
        await self._pages.aclose()


async def _reply(reading: Page, request: ReadRequest) -> ReadReply:
    document = reading.document
    try:
        if len(document.markdown) <= _INLINE_VIEW_CHARS and request.view not in ("links", "data"):
            shown = view(document, request, reading.final_url)
        else:
            shown = await COMPUTE.run(view, document, request, reading.final_url)
    except ScoutError as error:
        raise with_attempts(error, reading.attempts) from None
    return ReadReply(
        url=without_userinfo(request.url),
        final_url=reading.final_url,
        title=document.title,
        author=document.author,
        published=document.published,
        language=document.language,
        retrieved_at=reading.retrieved_at,
        method=document.method,
        confidence=confidence(document),
        content_hash=reading.content_hash,
        cached=reading.cached,
        total_chars=len(document.markdown),
        warnings=[*document.warnings, *shown.warnings],
        attempts=reading.attempts,
        tokens_estimate=estimate_tokens(shown.characters),
        **shown.fields,
    )
