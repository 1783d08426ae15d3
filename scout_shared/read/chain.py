"""Escalates from the cheapest way of reading a page to the dearest, for as long as real content is lacking."""

import asyncio
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from scout_shared.attempts import Attempt, Stopwatch
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.extraction.sandbox.pool import Extractor
from scout_shared.read.outcomes import attempts_of, failed_attempt
from scout_shared.read.policy import Policy
from scout_shared.read.sites.registry import find_fast_path
from scout_shared.read.steps.http import HttpStep
from scout_shared.read.steps.step import Step
from scout_shared.read.trail import Trail
from scout_shared.settings import Settings

if TYPE_CHECKING:
    from scout_shared.read.browser.renderer import Renderer

_LEAST_SECONDS = 0.5  # in which an optional step could do anything
_HURRIED_SHARE = 0.25  # a step that ends with less of its time left may have cut its work short
_OVERRUN_SECONDS = 2.0  # for turning what came at the last moment into a document
_FILE_PATH = re.compile(r"\.(?:pdf|txt|md|json|csv|tsv|xml|rss|atom)$", re.IGNORECASE)


class Chain:
    """Most reads end at the plain fetch, so every other step is imported when a read first reaches it."""

    def __init__(
        self, settings: Settings, policy: Policy, extractor: Extractor, renderer: Callable[[], "Renderer | None"]
    ) -> None:
        self._settings = settings
        self._policy = policy
        self._extractor = extractor
        self._renderer = renderer
        self._rests: dict[str, Deadline] = {}
        self._http = HttpStep(policy, extractor)

    async def follow(self, trail: Trail) -> None:
        """Leaves what it finds on `trail`. Raises `refused_url`, which no other step may get around."""
        for step in self._steps(trail):
            if trail.obstacle and not trail.has_met(step.name):
                await self._take(step, trail)

    def _steps(self, trail: Trail) -> Iterator[Step]:
        """Lazy, so that each condition sees what the steps before it found."""
        yield from self._fast_path(trail)
        if trail.obstacle and (reason := _reason_to_render_first(trail)):
            yield self._browser
            if not trail.obstacle:
                trail.log.attempts.append(Attempt("http", "skipped", detail=reason))
        yield self._http
        yield from self._fast_path(trail)  # a short link may have led to a site that has one
        if trail.obstacle in ("scripts", "wall"):
            yield self._browser
        if trail.obstacle in ("scripts", "wall", "quota"):
            yield self._jina

    def _fast_path(self, trail: Trail) -> Iterator[Step]:
        if trail.obstacle and (match := find_fast_path(trail.last_url)):
            from scout_shared.read.steps.site import SiteStep

            site, path = match
            yield SiteStep(site.name, path, self._settings, self._policy, self._extractor, self._rests)

    @cached_property
    def _browser(self) -> Step:
        from scout_shared.read.steps.browser import BrowserStep

        return BrowserStep(self._policy, self._extractor, self._renderer)

    @cached_property
    def _jina(self) -> Step:
        from scout_shared.read.steps.jina import JinaStep

        return JinaStep(self._settings, self._policy, self._extractor)

    async def _take(self, step: Step, trail: Trail) -> None:
        log, watch, seconds = trail.log, Stopwatch(step.name), step.seconds(trail)
        excuse = step.excuse(trail)
        if not excuse and seconds < _LEAST_SECONDS and step is not self._http:
            excuse, log.hurried = "too little time was left", True
        if excuse:
            trail.excuses[step.name] = excuse
            log.attempts.append(Attempt(step.name, "skipped", detail=excuse))
            return
        deadline = log.deadline.within(seconds)
        try:
            async with asyncio.timeout(min(seconds + _OVERRUN_SECONDS, log.deadline.remaining + 0.1)):
                finding = await step.take(trail, deadline)
        except (ScoutError, TimeoutError) as failure:
            error = trail.errors[step.name] = self._safe_error(failure, step.name)
            log.attempts.append(failed_attempt(watch, error))
            if error.code == "refused_url":
                raise error from None
            if step is self._http:
                trail.obstacle = None  # an address that cannot be reached may be private, so nobody else is asked
        else:
            trail.findings[step.name], trail.obstacle, trail.last_url = finding, finding.obstacle, finding.url
            log.attempts += attempts_of(watch, finding, shows_hydration=step is self._http)
        finally:
            log.hurried |= deadline.remaining <= _HURRIED_SHARE * seconds

    def _safe_error(self, failure: ScoutError | TimeoutError, step: str) -> ScoutError:
        if isinstance(failure, TimeoutError):
            return ScoutError("timeout", f"The {step} step did not finish in time. Try later.")
        failure.message = self._settings.scrubbed(failure.message)
        return failure


def _reason_to_render_first(trail: Trail) -> str | None:
    if _FILE_PATH.search(urlsplit(trail.url).path):
        return None
    if trail.request.render == "always":
        return "render is always"
    return "this site needed the browser last time" if "http" in trail.profile.skips else None
