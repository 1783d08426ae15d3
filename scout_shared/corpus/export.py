"""Pages through a corpus's documents. It reads no index, so it works whatever state those are in."""

import re
from collections.abc import Iterator
from itertools import islice

from scout_shared.corpus.layout import Manifest, Segment
from scout_shared.corpus.shelf import Shelf
from scout_shared.errors import ScoutError
from scout_shared.schemas.corpus import (
    MAX_DOCUMENT_BYTES,
    CorpusDocument,
    ShowCorpusReply,
    ShowCorpusRequest,
    wire_bytes,
)
from scout_shared.threads import COMPUTE

_CURSOR = re.compile(r"([0-9a-f]+)-([0-9]{1,9})")


async def export_page(shelf: Shelf, request: ShowCorpusRequest, manifest: Manifest) -> ShowCorpusReply:
    skipped = _position(request.cursor, manifest)
    documents = await _documents(shelf, request, manifest, skipped)
    reached = skipped + len(documents)
    return ShowCorpusReply(
        **manifest.summary(request.name).body(),
        format=manifest.format,
        rules=manifest.parsed_rules(),
        documents=documents,
        next_cursor=f"{manifest.revision}-{reached}" if reached < manifest.document_count else None,
    )


async def _documents(shelf: Shelf, request: ShowCorpusRequest, manifest: Manifest, skip: int) -> list[CorpusDocument]:
    page: list[CorpusDocument] = []
    room = MAX_DOCUMENT_BYTES
    for segment, live in _blocks(manifest):
        wanted, skip = live[skip:][: request.limit - len(page)], max(0, skip - len(live))
        if not wanted:
            continue
        documents = await shelf.documents(request.name, ((segment, number) for number in wanted))
        for document, size in zip(documents, await COMPUTE.run(_sizes, documents), strict=True):
            room -= size
            if page and room < 0:
                return page
            page.append(document)
    return page


def _sizes(documents: list[CorpusDocument]) -> list[int]:
    return [wire_bytes(document.body()) for document in documents]


def _blocks(manifest: Manifest) -> Iterator[tuple[Segment, list[int]]]:
    """The numbers of each block's live documents."""
    for segment in manifest.segments:
        numbers, dropped = iter(range(sum(segment.blocks))), segment.dropped_numbers()
        for size in segment.blocks:
            yield segment, [number for number in islice(numbers, size) if number not in dropped]


def _position(cursor: str | None, manifest: Manifest) -> int:
    if cursor is None:
        return 0
    if not (parts := _CURSOR.fullmatch(cursor)):
        raise ScoutError("invalid_request", "cursor must be the next_cursor of the last reply.")
    if parts[1] != manifest.revision:
        raise ScoutError("invalid_request", "The corpus has changed since this cursor was given. Start again.")
    return int(parts[2])
