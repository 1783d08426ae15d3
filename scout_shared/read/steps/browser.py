"""The page as a browser shows it once its scripts have run."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from scout_shared import urls
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.extraction.worker import Examiner
from scout_shared.net.messages import Response
from scout_shared.read.policy import Policy
from scout_shared.read.privacy import without_userinfo
from scout_shared.read.steps.answer import interpret
from scout_shared.read.trail import Finding, Trail

if TYPE_CHECKING:
    from scout_shared.read.browser.renderer import Renderer

BROWSER_SECONDS = 16.0
_SHARE_OF_TIME = 0.75  # the rest is for the step that follows a hung browser


class BrowserStep:
    name = "browser"

    def __init__(self, policy: Policy, examiner: Examiner, renderer: Callable[[], "Renderer | None"]) -> None:
        self._policy = policy
        self._examiner = examiner
        self._renderer = renderer

    def excuse(self, trail: Trail) -> str | None:
        if trail.request.render == "never":
            return "render is never"
        if not self._renderer():
            return "this Scout has no browser"
        is_futile = self.name in trail.profile.skips and trail.request.render == "auto" and trail.request.jina_fallback
        return "the browser failed on this site last time" if is_futile and not trail.confidential else None

    def seconds(self, trail: Trail) -> float:
        return min(BROWSER_SECONDS, _SHARE_OF_TIME * trail.log.deadline.remaining)

    async def take(self, trail: Trail, deadline: Deadline) -> Finding:
        renderer = self._renderer()
        assert renderer, "the step is excused without a browser"
        async with self._policy.slots.hold(urls.host_of(trail.url)):
            rendered = await renderer.render(trail.url, deadline)
        await self._policy.admit(rendered.url, trail.log.deadline)
        trail.confidential |= self._policy.is_confidential(rendered.url)
        url, html = without_userinfo(rendered.url), rendered.html.encode(errors="replace")
        response = Response(url, rendered.status, {"content-type": "text/html; charset=utf-8"}, html)
        finding = await interpret(response, self._examiner, trail.log.deadline)
        found = finding.found
        candidates = [replace(each, method="browser") if each.method == "html" else each for each in found.candidates]
        endpoints = (*found.api_endpoints, *map(without_userinfo, rendered.api_endpoints))
        found = replace(found, candidates=tuple(candidates), api_endpoints=endpoints)
        if candidates:
            # However little that is, it is what a visitor gets.
            return Finding(url, replace(found, refusal=None, thin=False))
        if finding.obstacle == "scripts":
            message = "The page stayed empty after its scripts ran. It may need a login or a click. Try another source."
            found = replace(found, refusal=ScoutError("needs_javascript", message))
        return replace(finding, found=found)
