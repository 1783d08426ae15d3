import asyncio
from types import SimpleNamespace

from scout_shared.deadline import Deadline
from scout_shared.read.gather import gather_pages


async def test_pages_are_read_a_few_at_a_time_and_a_crash_fails_only_its_own_page():
    running, counts = set(), []

    async def page(request, deadline):
        running.add(request.url)
        counts.append(len(running))
        await asyncio.sleep(0)
        running.remove(request.url)
        assert deadline.remaining <= 8
        return 1 / 0 if "4" in request.url else "page"

    urls = [f"https://site{number}.example/" for number in range(7)]
    outcomes = await gather_pages(SimpleNamespace(page=page), urls, Deadline.after(25), at_once=3, page_seconds=8)
    assert max(counts) == 3
    assert [outcome.url for outcome in outcomes] == urls
    assert [outcome.page or outcome.error.code for outcome in outcomes] == ["page"] * 4 + ["internal", "page", "page"]
