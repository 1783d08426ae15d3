"""One render from start to finish: a proxy, a context and a tab of its own, inside the deadline."""

import asyncio
import logging

from scout_shared import urls
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.guard import Guard
from scout_shared.net.proxy import GuardedProxy
from scout_shared.read.browser import failures
from scout_shared.read.browser.pool import Pool
from scout_shared.read.browser.renderer import Rendered
from scout_shared.read.browser.tab import Tab
from scout_shared.settings import Settings

_log = logging.getLogger(__name__)


async def visit(pool: Pool, settings: Settings, guard: Guard, url: str, deadline: Deadline) -> Rendered:
    def check_request(address: str) -> None:
        if any(urls.is_within(urls.host_of(address), domain) for domain in settings.deny_domains):
            raise ScoutError("refused_url", f"The operator has denied {urls.host_of(address)} (SCOUT_DENY_DOMAINS).")

    def check_page(address: str) -> None:
        """Allowed domains bind the page alone, since its scripts and data often come from elsewhere."""
        guard.route(address)
        check_request(address)
        host = urls.host_of(address)
        if settings.allow_domains and not any(urls.is_within(host, domain) for domain in settings.allow_domains):
            raise ScoutError("refused_url", f"The operator has not allowed {host} (SCOUT_ALLOW_DOMAINS).")

    check_page(url)
    allowed = deadline.remaining
    try:
        async with (
            asyncio.timeout(allowed),
            GuardedProxy(settings, guard, check_request) as proxy,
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
