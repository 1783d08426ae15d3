"""The runs of calls that the corpus commands make, in this process or in a deployment."""

import asyncio
import sys
from collections.abc import AsyncIterator, Mapping
from typing import Any, NoReturn

from tqdm import tqdm

from scout_shared import operations
from scout_shared.corpus.revise import batches
from scout_shared.deadline import Call, Deadline
from scout_shared.errors import ScoutError
from scout_shared.operations import Operation, ReplyT
from scout_shared.schemas.corpus import MAX_DOCUMENTS, RemoveCorpusReply, ShowCorpusReply
from scout_shared.settings import Settings
from scout_shared.surfaces.backends import open_backend
from scout_shared.surfaces.untrusted import inline

LOCAL_CORPUS_SECONDS = 3600  # no gateway is waiting
MAX_WAIT_SECONDS = 60
_IDS_IN_A_URL = 2000  # bytes, before they are escaped


class Caller:
    def __init__(self, settings: Settings) -> None:
        self.is_remote = settings.url is not None
        self._backend = open_backend(settings)

    async def call(self, operation: Operation[Any, ReplyT], fields: Mapping[str, Any]) -> ReplyT:
        """Waits once for a deployment's rate limit, which a long run is bound to meet."""
        call = None if operation is operations.READ else Call(Deadline.after(LOCAL_CORPUS_SECONDS))
        try:
            return await self._backend.call(operation, fields, call)
        except ScoutError as error:
            if not (self.is_remote and error.code == "rate_limited" and error.retry_after):
                raise
            await asyncio.sleep(min(error.retry_after, MAX_WAIT_SECONDS))
        return await self._backend.call(operation, fields, call)

    async def pages(self, name: str) -> AsyncIterator[ShowCorpusReply]:
        """The whole of a corpus."""
        fields = {"name": name, "limit": MAX_DOCUMENTS}
        page = await self.call(operations.SHOW_CORPUS, fields)
        yield page
        while page.next_cursor:
            page = await self.call(operations.SHOW_CORPUS, fields | {"cursor": page.next_cursor})
            yield page

    async def ids(self, name: str) -> list[str]:
        return [document.id async for page in self.pages(name) for document in page.documents]

    async def remove(self, name: str, ids: list[str]) -> RemoveCorpusReply:
        """A deployment gets as many at a time as fit in a URL."""
        runs = batches(ids, lambda each: len(f"&ids={each}".encode()), _IDS_IN_A_URL) if self.is_remote else [ids]
        replies = [await self.call(operations.REMOVE_CORPUS, {"name": name, "ids": run}) for run in runs]
        return replies[-1].model_copy(update={"removed": sum(reply.removed for reply in replies)})

    async def aclose(self) -> None:
        await self._backend.aclose()


def progress_bar(doing: str, total: int, unit: str) -> "tqdm[NoReturn]":
    """A log gets a line now and then, and a terminal a moving bar."""
    return tqdm(desc=doing, total=total, unit=unit, file=sys.stderr, mininterval=0.1 if sys.stderr.isatty() else 10)


def note(line: str) -> None:
    tqdm.write(inline(line), file=sys.stderr)
