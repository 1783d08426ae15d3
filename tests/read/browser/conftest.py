"""Real Chromium for these tests. Most share one browser, since starting it is the slow part."""

import os
from importlib.util import find_spec

import pytest
import pytest_asyncio

from scout_shared.deadline import Deadline
from scout_shared.net.guard import Guard
from scout_shared.read.browser.locate import installed_chromium
from scout_shared.settings import Settings
from tests.support.web import Web


@pytest.fixture(scope="session")
def chromium():
    program = installed_chromium()
    if not (program and find_spec("playwright")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("These tests need Playwright and Chromium")
    return program


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def pool(chromium):
    from scout_shared.read.browser.pool import Pool

    with Web() as web:
        pool = Pool(Settings.load(web.env))
    yield pool
    await pool.aclose()


@pytest.fixture
def render(pool, web):
    """`await render(url, deny_domains="...")` on the fake web."""

    async def render(url, seconds=40, **overrides):
        settings = Settings.load(web.env, **overrides)
        return await pool.render(settings, Guard(settings), url, Deadline.after(seconds))

    return render
