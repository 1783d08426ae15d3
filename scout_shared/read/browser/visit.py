"""One render from start to finish: a proxy, a context and a tab of its own, inside the deadline."""

import asyncio
import logging
from functools import partial

from scout_shared import urls
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.guard import Guard
from scout_shared.net.proxy import GuardedProxy
from scout_shared.read.browser import failures
from scout_shared.read.browser.pool import Pool
from scout_shared.read.browser.renderer import Rendered
from scout_shared.read.browser.tab import Tab
from scout_shared.read.domains import refuse_denied, refuse_unlisted
from scout_shared.settings import Settings

_log = logging.getLogger(__name__)


async def visit(pool: Pool, settings: Settings, guard: Guard, url: str, deadline: Deadline) -> Rendered:
    def check_page(address: str) -> None:
        guard.route(address)
        refuse_unlisted(address, settings)

    check_page(url)
    allowed = deadline.remaining
    try:
        async with (
            asyncio.timeout(allowed),
            GuardedProxy(settings, guard, partial(refuse_denied, settings=settings)) as proxy,
            pool.context(proxy.url, settings.agent) as context,
        ):
            page = await context.new_page()
            return await Tab(page, await context.new_cdp_session(page), proxy, check_page).visit(url, deadline)
    except TimeoutError:
        raise failures.late(url, allowed) from None
    except ScoutError:
        raise
    except Exception as error:  # Playwright reports the loss of its driver as a bare Exception
        _log.warning("The browser failed on %s: %s", urls.host_of(url), str(error).partition("\n")[0])
        raise failures.crashed(url) from None
