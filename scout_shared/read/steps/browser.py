"""The page as a browser shows it once its scripts have run."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from scout_shared import urls
from scout_shared.deadline import Deadline
from scout_shared.document import Document
from scout_shared.errors import ScoutError
from scout_shared.extraction.candidates import Extraction, contains_most_of
from scout_shared.extraction.finish import from_markdown
from scout_shared.extraction.sandbox.pool import Extractor
from scout_shared.net.messages import Response
from scout_shared.read.policy import Policy
from scout_shared.read.steps.answer import interpret
from scout_shared.read.trail import Finding, Trail
from scout_shared.threads import COMPUTE
from scout_shared.urls import without_userinfo

if TYPE_CHECKING:
    from scout_shared.read.browser.renderer import Payload, Renderer

BROWSER_SECONDS = 16.0
_SHARE_OF_TIME = 0.75  # the rest is for the step that follows a hung browser


class BrowserStep:
    name = "browser"

    def __init__(self, policy: Policy, extractor: Extractor, renderer: Callable[[], "Renderer | None"]) -> None:
        self._policy = policy
        self._extractor = extractor
        self._renderer = renderer

    def excuse(self, trail: Trail) -> str | None:
        if trail.request.render == "never":
            return "render is never"
        if not self._renderer():
            return "this Scout has no browser; one needs Chromium and the [browser] extra"
        has_other_way = trail.request.render == "auto" and trail.request.jina_fallback and not trail.confidential
        if trail.obstacle == "wall" and self.name in trail.profile.skips and has_other_way:
            return "this site turned the browser away last time"
        return None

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
        finding = await interpret(response, self._extractor, trail.log.deadline)
        found = finding.found
        candidates = [replace(each, method="browser") if each.method == "html" else each for each in found.candidates]
        if finding.obstacle == "scripts" and rendered.payloads:
            candidates += await COMPUTE.run(_loaded_article, rendered.payloads, url, found)
        endpoints = (*found.api_endpoints, *map(without_userinfo, rendered.api_endpoints))
        found = replace(found, candidates=tuple(candidates), api_endpoints=endpoints)
        if candidates:
            # However little that is, it is what a visitor gets.
            return Finding(url, replace(found, refusal=None, thin=False))
        if finding.obstacle == "scripts":
            message = "The page stayed empty after its scripts ran. It may need a login or a click. Try another source."
            found = replace(found, refusal=ScoutError("needs_javascript", message))
        return replace(finding, found=found)


def _loaded_article(payloads: "tuple[Payload, ...]", url: str, found: Extraction) -> list[Document]:
    """The article in the JSON that a page loaded and never showed. Beside some content, it must be about that."""
    from scout_shared.extraction.hydration.article import MIN_ARTICLE_CHARS, find_article

    shown = found.candidates[0] if found.candidates else Document("", "browser")
    articles = []
    for payload in payloads:
        try:
            article = find_article(json.loads(payload.body), url, shown.title)
        except (ValueError, RecursionError):
            continue
        is_long = article and len(article.markdown) >= MIN_ARTICLE_CHARS
        if article and is_long and (article.is_named or contains_most_of(article.markdown, shown.markdown)):
            articles.append(article)
    if not articles:
        return []
    article = max(articles, key=lambda article: (article.is_named, len(article.markdown)))
    return [from_markdown(article.markdown, url, "browser", article.title or shown.title)]
