"""The plain HTTP fetch, and what a response's status and body mean for the read."""

from dataclasses import replace

from scout_shared import urls
from scout_shared.attempts import Attempt, Stopwatch
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.extraction.candidates import Extraction, content_size
from scout_shared.extraction.formats.registry import FILE_METHODS
from scout_shared.extraction.sandbox.pool import Extractor
from scout_shared.net.fetch import MAX_REDIRECTS
from scout_shared.net.messages import FetchRequest, Response
from scout_shared.read.headers import noting_unsent, without_echoes
from scout_shared.read.policy import Policy
from scout_shared.read.state import FetchedPage, Problem, ReadState, Step, StepResult
from scout_shared.threads import COMPUTE

_HEADERS = {
    "Accept": "text/markdown, text/html;q=0.9, application/xhtml+xml;q=0.9, */*;q=0.8",
    "Accept-Language": "en, *;q=0.5",
}
_HTML_HEADERS = _HEADERS | {"Accept": "text/html, application/xhtml+xml, */*;q=0.8"}
_RENDER_FIRST_RATIO = 2  # a host goes straight to the browser if that found this many times the content

_MISSING = frozenset({404, 410})
# The reason, and the problem if a later step may solve it. Scout does not try to bypass a login or a legal block.
_BLOCKS: dict[int, tuple[str, Problem | None]] = {
    401: ("wants a login", None),
    402: ("wants payment", None),
    403: ("refused the request", "blocked"),
    429: ("is limiting requests", "rate_limited"),
    451: ("withholds the page for legal reasons", None),
    999: ("refused the request", "blocked"),  # LinkedIn's own status for robots
}
_PROBLEMS: dict[str, Problem] = {"blocked": "blocked", "needs_javascript": "needs_scripts"}


class HttpStep(Step):
    name = "http"
    asks_site = True
    is_required = True

    def __init__(self, policy: Policy, extractor: Extractor) -> None:
        self._policy = policy
        self._extractor = extractor

    def timeout(self, state: ReadState) -> float:
        """All the time that is left, since no later step is tried for a page that never answers."""
        return state.deadline.remaining

    async def run(self, state: ReadState, deadline: Deadline) -> StepResult:
        hops: list[str] = []

        def on_hop(url: str) -> None:
            """Meta refreshes and HTTP redirects share one limit."""
            if len(hops) > MAX_REDIRECTS:
                message = f"The page led to {urls.host_of(url)} by over {MAX_REDIRECTS} redirects. Try another address."
                raise ScoutError("upstream_error", message, retryable=False)
            hops.append(url)
            state.confidential |= self._policy.is_confidential(url)

        headers = _HTML_HEADERS if state.html_only else _HEADERS
        request = FetchRequest(state.url, headers=headers, origin_headers=state.headers)
        if observer := state.observer:
            request = replace(request, headers={**headers, **observer.headers}, on_redirect=observer.on_redirect)
        while True:
            response = await self._policy.fetch_page(request, deadline, on_hop)
            if state.headers:
                response = await COMPUTE.run(without_echoes, response, state.request.headers)
            result = await read_response(response, self._extractor, deadline)
            if observer:
                observer.on_response(response, result.extraction)
            if not result.extraction.redirect:
                return noting_unsent(result, state.headers)
            request = replace(request, url=result.extraction.redirect)
            if observer:
                observer.on_redirect(request.url, True)

    def attempts(self, result: StepResult, watch: Stopwatch) -> list[Attempt]:
        """Hydration data has its own entry. It comes from the same response, so its time is counted here."""
        extraction = result.extraction
        visible = tuple(each for each in extraction.candidates if each.method != "hydration")
        attempts = [replace(result, extraction=replace(extraction, candidates=visible)).attempt(watch)]
        if len(visible) < len(extraction.candidates) and not extraction.thin:
            attempts.append(Attempt("hydration", "ok"))
        elif result.problem == "needs_scripts":
            attempts.append(Attempt("hydration", "empty", detail="the page's scripts carry no article"))
        return attempts

    def skip_next_time(self, state: ReadState, page: FetchedPage) -> bool | None:
        result = state.results.get(self)
        if not result or page.document.method in FILE_METHODS:
            return None
        if page.option == "render":
            size = max((content_size(each.markdown) for each in result.extraction.candidates), default=0)
            return content_size(page.document.markdown) >= _RENDER_FIRST_RATIO * size
        was_not_compared = result.problem and any(step.renders for step in state.skipped)
        return None if was_not_compared else False


async def read_response(response: Response, extractor: Extractor, deadline: Deadline) -> StepResult:
    """For a response from the site, whether it came over plain HTTP or through the browser."""
    host, status = urls.host_of(response.url), response.status
    if status in _MISSING:
        message = f"{host} has no such page (status {status}). Check the address, or search for the page."
        return StepResult(response.url, Extraction(refusal=ScoutError("not_found", message)))
    if status in _BLOCKS:
        reason, problem = _BLOCKS[status]
        retryable = problem == "rate_limited"
        message = f"{host} {reason} (status {status}). Try {'later, or ' if retryable else ''}another source."
        refusal = ScoutError("blocked", message, retryable=retryable, retry_after=response.retry_after)
        return StepResult(response.url, Extraction(refusal=refusal), problem)
    found = await extractor.extract(response.body, response.url, response.content_type, deadline)
    if status >= 300 and not (found.refusal and found.refusal.code == "blocked"):
        found = Extraction(refusal=_failure(host, response))
    result = StepResult(response.url, found, "needs_scripts" if found.thin else None)
    if found.is_html:
        result = replace(result, html=response)
    return replace(result, problem=_PROBLEMS.get(found.refusal.code)) if found.refusal else result


def _failure(host: str, response: Response) -> ScoutError:
    retryable = response.status >= 500 or response.status == 408
    message = f"{host} answered with status {response.status}. {'Try later' if retryable else 'Check the address'}."
    return ScoutError("upstream_error", message, retryable=retryable, retry_after=response.retry_after)
