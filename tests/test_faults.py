"""A third of the web misbehaves and the store fails. Every call must still end with a true status."""

import asyncio
import random

import pytest

from scout_shared import operations
from scout_shared.deadline import Call, Deadline
from scout_shared.engine import Engine
from scout_shared.errors import ScoutError
from scout_shared.settings import Settings
from scout_shared.store.sqlite import SqliteStore
from scout_shared.store.stores import Stores
from scout_shared.surfaces import backends
from tests.support import town
from tests.support.stores import BrokenStore
from tests.support.web import RESET, Page

TRUE_FAILURES = {"timeout", "upstream_error", "unavailable", "unsupported_content"}


def full_store(folder):
    store = SqliteStore(folder / "full", disposable=True)
    store.get("open", "")
    store._connection.execute("PRAGMA max_page_count = 1")
    return store


@pytest.mark.parametrize(
    "make_store",
    [lambda _: BrokenStore(), lambda _: BrokenStore(hang_seconds=8), full_store],
    ids=["throttling", "timing out", "full"],
)
async def test_every_call_ends_by_itself_with_a_true_status(web, tmp_path, make_store, monkeypatch):
    monkeypatch.setattr(backends, "GRACE_SECONDS", 20)  # so that only a step that ignores its deadline is cut off
    variables = town.settle(web, tmp_path) | {"SCOUT_PROVIDERS": "searxng,bing,duckduckgo"}
    web["copy"] = web.answers["town.example.org/clock"]
    healthy = web.page_for
    faults = [web.hang, lambda _: RESET, lambda _: Page(bytes(range(256)) * 4)]
    web.page_for = lambda visit: random.Random(visit.url.replace(web.origin, "")).choice(faults + [healthy] * 6)(visit)
    store = make_store(tmp_path)
    backend = backends.LocalBackend(Engine(Settings.load(variables), stores=Stores(store, store)))

    async def attempt(operation, **fields):
        try:
            return await backend.call(operation, fields, Call(Deadline.after(5)))
        except ScoutError as error:
            assert error.code in TRUE_FAILURES  # noqa: PT017
            assert error.attempts, error  # noqa: PT017

    urls = [f"https://copy{number}.example.org/" for number in range(12)]
    pages, searches, packets = await asyncio.gather(
        asyncio.gather(*(attempt(operations.READ, url=url) for url in urls)),
        asyncio.gather(*(attempt(operations.SEARCH, query=f"{town.QUESTION} {number}") for number in range(6))),
        asyncio.gather(
            *(attempt(operations.RESEARCH, query="bell", urls=[f"{url}?again" for url in urls[:4]]) for _ in "ab")
        ),
    )
    await backend.aclose()

    assert {town.PARAGRAPHS[0] in page.text for page in pages if page} == {True}
    assert {(found.status, bool(found.hits)) for found in searches if found} <= {("partial", True)}
    for packet in filter(None, packets):
        assert (packet.status == "partial") == any(source.error for source in packet.sources)
