"""The verify operation: gathers the evidence, then judges each claim against it."""

import asyncio
from typing import TYPE_CHECKING

from scout_shared.deadline import Call, Deadline
from scout_shared.document import MAX_MARKDOWN_CHARS, Document
from scout_shared.errors import ScoutError
from scout_shared.evidence.claims.judge import judge
from scout_shared.evidence.claims.split import split_claims
from scout_shared.schemas.read import PageRequest
from scout_shared.schemas.research import Passage, Source
from scout_shared.schemas.verify import MAX_CLAIMS, Claim, VerifyReply, VerifyRequest
from scout_shared.threads import COMPUTE

if TYPE_CHECKING:
    from scout_shared.evidence.packets import Packets
    from scout_shared.read.reader import Reader

MAX_PAGES_CHARS = MAX_MARKDOWN_CHARS  # all pages together, so any one page fits
READING_SECONDS = 12.0


class Verifier:
    def __init__(self, reader: "Reader", packets: "Packets") -> None:
        self._reader = reader
        self._packets = packets

    async def verify(self, request: VerifyRequest, call: Call) -> VerifyReply:
        """Passages are numbered in this order: the packet's, then `evidence`, then `urls`."""
        claims = request.claims or await COMPUTE.run(_claims_in, request.answer or "")
        passages = list(await self._packets.load(request.packet_id, call)) if request.packet_id else []
        for text in request.evidence:
            passages.append(_passage(len(passages) + 1, Document(text, "text"), None))
        pages, sources = await self._read(request.urls, len(passages) + 1, call, needed=not passages)
        judged = await _judge_in_time(claims, passages + pages, call.deadline)
        unread = [f"sources: {source.url} could not be read" for source in sources if source.error]
        return VerifyReply(
            grounded=_is_grounded(judged),
            claims=[
                claim.model_copy(update={"reasons": claim.reasons + unread}) if claim.verdict == "unknown" else claim
                for claim in judged
            ],
            sources=sources,
        )

    async def _read(
        self, urls: list[str], first_number: int, call: Call, *, needed: bool
    ) -> tuple[list[Passage], list[Source]]:
        """A page that fails keeps its number. If all fail and they are `needed`, so does the call."""
        outcomes = await asyncio.gather(*(self._page(url, call) for url in urls))
        passages, sources, errors, room = [], [], [], MAX_PAGES_CHARS
        for number, (url, outcome) in enumerate(zip(urls, outcomes, strict=True), first_number):
            if isinstance(outcome, Document) and len(outcome.markdown) > room:
                message = f"The pages are over {MAX_PAGES_CHARS:,} characters together; check this one separately."
                outcome = ScoutError("too_large", message)
            if isinstance(outcome, ScoutError):
                errors.append(outcome)
                sources.append(Source(url=url, title="", method=None, error=str(outcome)))
            else:
                room -= len(outcome.markdown)
                passages.append(_passage(number, outcome, url))
                sources.append(Source(url=url, title=outcome.title, method=outcome.method, error=None))
        if needed and errors and not passages:
            raise _nothing_read(urls, errors)
        return passages, sources

    async def _page(self, url: str, call: Call) -> Document | ScoutError:
        call.progress(f"Reading {url}")
        try:
            reading = await self._reader.page(PageRequest(url=url), call.deadline.within(READING_SECONDS))
        except ScoutError as error:
            return error
        return reading.document


def _is_grounded(claims: list[Claim]) -> bool:
    """Lead-ins are supported by no passage, so they cannot ground an answer on their own."""
    return all(claim.verdict == "supported" for claim in claims) and any(claim.passage for claim in claims)


def _claims_in(answer: str) -> list[str]:
    claims = split_claims(answer)
    if not claims:
        raise ScoutError("invalid_request", "answer makes no claim to check; send at least one statement.")
    if len(claims) > MAX_CLAIMS:
        raise ScoutError("too_large", f"answer makes {len(claims)} claims; send at most {MAX_CLAIMS} at a time.")
    return claims


def _passage(number: int, document: Document, url: str | None) -> Passage:
    return Passage(
        id=f"E{number}",
        text=document.markdown,
        url=url,
        title=document.title,
        section=None,
        offset=0,
        content_hash=document.content_hash,
    )


def _nothing_read(urls: list[str], errors: list[ScoutError]) -> ScoutError:
    causes = " ".join(f"{url}: {error.message}" for url, error in zip(urls, errors, strict=True))
    return ScoutError(
        errors[0].code,
        f"No page could be read, so nothing was checked. {causes}",
        retryable=any(error.retryable for error in errors),
        retry_after=errors[0].retry_after,
        attempts=[attempt for error in errors for attempt in error.attempts],
    )


async def _judge_in_time(claims: list[str], passages: list[Passage], deadline: Deadline) -> list[Claim]:
    try:
        async with asyncio.timeout(deadline.remaining):
            return await COMPUTE.run(judge, claims, passages)
    except TimeoutError:
        raise ScoutError("timeout", "The claims were not checked in time; send fewer, or less evidence.") from None
