"""The plain fetch. Examining what it brings also yields the page's hydration data."""

from scout_shared import urls
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.extraction.sandbox.pool import Extractor
from scout_shared.net.fetch import MAX_REDIRECTS
from scout_shared.net.messages import Request
from scout_shared.read.policy import Policy
from scout_shared.read.steps.answer import interpret
from scout_shared.read.trail import Finding, Trail

_HEADERS = {
    "Accept": "text/markdown, text/html;q=0.9, application/xhtml+xml;q=0.9, */*;q=0.8",
    "Accept-Language": "en, *;q=0.5",
}


class HttpStep:
    name = "http"

    def __init__(self, policy: Policy, extractor: Extractor) -> None:
        self._policy = policy
        self._extractor = extractor

    def excuse(self, trail: Trail) -> str | None:
        return None

    def seconds(self, trail: Trail) -> float:
        """All of them, since no later step is tried for a page that never answers."""
        return trail.log.deadline.remaining

    async def take(self, trail: Trail, deadline: Deadline) -> Finding:
        hops: list[str] = []

        def count(url: str) -> None:
            """Meta refreshes and HTTP redirects share one limit."""
            if len(hops) > MAX_REDIRECTS:
                message = f"The page led to {urls.host_of(url)} by over {MAX_REDIRECTS} redirects. Try another address."
                raise ScoutError("upstream_error", message, retryable=False)
            hops.append(url)
            trail.confidential |= self._policy.is_confidential(url)

        url = trail.url
        while True:
            response = await self._policy.fetch_page(Request(url, headers=_HEADERS), deadline, count)
            finding = await interpret(response, self._extractor, deadline)
            if not finding.found.redirect:
                return finding
            url = finding.found.redirect
