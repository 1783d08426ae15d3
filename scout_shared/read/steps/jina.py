"""The public reader r.jina.ai. It learns the URL, so it comes last and never sees a confidential one."""

import html
from dataclasses import dataclass

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.extraction.candidates import Extraction
from scout_shared.extraction.finish import from_markdown
from scout_shared.extraction.sandbox.pool import Extractor
from scout_shared.net.messages import Request, Response
from scout_shared.read.domains import is_denied
from scout_shared.read.policy import Policy
from scout_shared.read.service import MISS_CHARS, UNEXPECTED_SHAPE, iso_day, service_failure
from scout_shared.read.trail import Finding, Trail
from scout_shared.settings import Settings
from scout_shared.text.markup import one_line, plain
from scout_shared.threads import COMPUTE
from scout_shared.urls import without_userinfo

JINA_SECONDS = 15.0

_ENDPOINT = "https://r.jina.ai/"
_FAILURE_WARNINGS = ("returned error", "captcha")
_WALL_CHARS = 5_000  # no wall is longer
_WALL_CODES = frozenset({"blocked", "not_found", "needs_javascript"})


@dataclass(frozen=True, slots=True)
class _Copy:
    content: str
    title: str
    url: str
    published: str
    warning: str


class JinaStep:
    name = "jina"

    def __init__(self, settings: Settings, policy: Policy, extractor: Extractor) -> None:
        self._settings = settings
        self._policy = policy
        self._extractor = extractor

    def excuse(self, trail: Trail) -> str | None:
        if not self._settings.jina or is_denied(_ENDPOINT, self._settings):
            return "the operator has switched the public reader off"
        if not trail.request.jina_fallback:
            return "jina_fallback is false"
        return "the address is signed, holds a credential or is private" if trail.confidential else None

    def seconds(self, trail: Trail) -> float:
        return min(JINA_SECONDS, trail.log.deadline.remaining)

    async def take(self, trail: Trail, deadline: Deadline) -> Finding:
        response = await self._policy.fetch_service(self._request(trail, deadline), deadline)
        if response.status != 200:
            raise service_failure(response)
        try:
            copy = _from_json(response) if response.text.lstrip().startswith("{") else _from_text(response.text)
        except UNEXPECTED_SHAPE:
            raise ScoutError("upstream_error", "The public reader's reply held no page.") from None
        await self._refuse_failure(copy, deadline)
        url = copy.url if copy.url.startswith(("http://", "https://")) else trail.last_url
        await self._policy.admit(url, deadline)
        trail.confidential |= self._policy.is_confidential(url)
        url, day = without_userinfo(url), iso_day(copy.published)
        document = await COMPUTE.run(lambda: from_markdown(copy.content, url, "jina", copy.title, published=day))
        return Finding(url, Extraction((document,)))

    def _request(self, trail: Trail, deadline: Deadline) -> Request:
        headers = {"Accept": "application/json", "X-Timeout": str(max(1, int(deadline.remaining) - 1))}
        if trail.request.fresh:
            headers["X-No-Cache"] = "true"
        if key := self._settings.jina_api_key:
            headers["Authorization"] = f"Bearer {key.get_secret_value()}"
        if "#" in trail.url:  # a script's route, which a GET would leave behind
            return Request(_ENDPOINT, "POST", headers=headers, form={"url": trail.url}, follow=False)
        return Request(_ENDPOINT + trail.url, headers=headers, follow=False)

    async def _refuse_failure(self, copy: _Copy, deadline: Deadline) -> None:
        """The service says 200 whatever the site told it, and passes some walls on without a warning."""
        if any(sign in copy.warning.lower() for sign in _FAILURE_WARNINGS):
            warning = one_line(self._settings.scrubbed(copy.warning), 200)
            raise ScoutError("blocked", f"The public reader failed too: {warning}")
        if len(copy.content) <= _WALL_CHARS:
            lines = "".join(f"<p>{html.escape(plain(line).strip('#=- '))}</p>" for line in copy.content.split("\n"))
            page = f"<!doctype html><title>{html.escape(copy.title)}</title>{lines}".encode(errors="replace")
            refusal = (await self._extractor.extract(page, "", "text/html; charset=utf-8", deadline)).refusal
            if refusal and refusal.code in _WALL_CODES:
                raise ScoutError("blocked", "The public reader got a wall or an error page too.")
        if len(copy.content.strip()) <= MISS_CHARS:
            raise ScoutError("unsupported_content", "The public reader found next to no text.")


def _from_json(response: Response) -> _Copy:
    data = response.json()["data"]
    copy = _Copy(*(str(data.get(name) or "") for name in ("content", "title", "url", "publishedTime", "warning")))
    if isinstance(status := data.get("httpStatus"), int) and status >= 400:
        return _Copy("", "", "", "", f"Target URL returned error {status}")
    return copy


def _from_text(text: str) -> _Copy:
    """Only the lines above the content are the service's own."""
    head, content = text.split("Markdown Content:", 1)
    lines = [line.partition(": ") for line in head.splitlines()]
    names = "Title", "URL Source", "Published Time", "Warning"
    return _Copy(content, *(" ".join(value for name, _, value in lines if name == wanted).strip() for wanted in names))
