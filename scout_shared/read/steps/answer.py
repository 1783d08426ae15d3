"""What a site's answer means, whether it came over plain HTTP or through the browser."""

from dataclasses import replace

from scout_shared import urls
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.extraction.candidates import Extraction
from scout_shared.extraction.sandbox.pool import Extractor
from scout_shared.net.messages import Response
from scout_shared.read.trail import Finding, Obstacle

_MISSING = frozenset({404, 410})
# The reason, and the obstacle if another route may get past it. A login and a legal block are not Scout's to dodge.
_BLOCKS: dict[int, tuple[str, Obstacle | None]] = {
    401: ("wants a login", None),
    402: ("wants payment", None),
    403: ("refused the request", "wall"),
    429: ("is limiting requests", "quota"),
    451: ("withholds the page for legal reasons", None),
    999: ("refused the request", "wall"),  # LinkedIn's own status for robots
}
_OBSTACLES: dict[str, Obstacle] = {"blocked": "wall", "needs_javascript": "scripts"}


async def interpret(response: Response, extractor: Extractor, deadline: Deadline) -> Finding:
    host, status = urls.host_of(response.url), response.status
    if status in _MISSING:
        message = f"{host} has no such page (status {status}). Check the address, or search for the page."
        return Finding(response.url, Extraction(refusal=ScoutError("not_found", message)))
    if status in _BLOCKS:
        reason, obstacle = _BLOCKS[status]
        passing = obstacle == "quota"
        message = f"{host} {reason} (status {status}). Try {'later, or ' if passing else ''}another source."
        refusal = ScoutError("blocked", message, retryable=passing, retry_after=response.retry_after)
        return Finding(response.url, Extraction(refusal=refusal), obstacle)
    found = await extractor.extract(response.body, response.url, response.content_type, deadline)
    if status >= 300 and not (found.refusal and found.refusal.code == "blocked"):
        found = Extraction(refusal=_failure(host, response))
    finding = Finding(response.url, found, "scripts" if found.thin else None)
    return replace(finding, obstacle=_OBSTACLES.get(found.refusal.code)) if found.refusal else finding


def _failure(host: str, response: Response) -> ScoutError:
    passing = response.status >= 500 or response.status == 408
    message = f"{host} answered with status {response.status}. {'Try later' if passing else 'Check the address'}."
    return ScoutError("upstream_error", message, retryable=passing, retry_after=response.retry_after)
