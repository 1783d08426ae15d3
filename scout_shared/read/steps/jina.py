"""The public reader r.jina.ai. It is a third party, so it comes last and never gets a confidential URL."""

import html
from dataclasses import dataclass

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.extraction.candidates import Extraction
from scout_shared.extraction.finish import from_markdown
from scout_shared.extraction.sandbox.pool import Extractor
from scout_shared.net.messages import FetchRequest, Response
from scout_shared.read.policy import Policy, is_denied
from scout_shared.read.service import MISS_CHARS, UNEXPECTED_SHAPE, ApiClient, iso_day, service_failure
from scout_shared.read.state import ReadState, Step, StepResult
from scout_shared.settings import Settings
from scout_shared.text.markup import one_line, plain
from scout_shared.threads import COMPUTE
from scout_shared.urls import without_userinfo

JINA_SECONDS = 15.0

_ENDPOINT = "https://r.jina.ai/"
_FAILURE_WARNINGS = ("returned error", "captcha")
_BLOCK_PAGE_CHARS = 5_000  # longer text is not checked for being a block page
_BLOCK_PAGE_CODES = frozenset({"blocked", "not_found", "needs_javascript"})
_ADVICE_WITHOUT_KEY = {
    401: "Set JINA_API_KEY: the public reader refuses this network without a key.",
    429: "Set JINA_API_KEY for a larger quota, or try later.",
    451: "The public reader will not read this site; look for another source.",
}
_ADVICE_WITH_KEY = _ADVICE_WITHOUT_KEY | {
    401: "Check JINA_API_KEY: the public reader does not accept it.",
    402: "The balance of JINA_API_KEY is spent; top it up, or unset it.",
    429: "The quota of JINA_API_KEY is spent for now; try later.",
}


@dataclass(frozen=True, slots=True)
class _JinaReply:
    content: str
    title: str
    url: str
    published: str
    warning: str


class JinaStep(Step):
    name = "jina"
    option = "jina_fallback"

    def __init__(self, settings: Settings, policy: Policy, extractor: Extractor) -> None:
        self._settings = settings
        self._policy = policy
        self._extractor = extractor

    def skip_reason(self, state: ReadState) -> str | None:
        if not self._settings.jina or is_denied(_ENDPOINT, self._settings):
            return "the operator has switched the public reader off"
        if not state.request.jina_fallback:
            return "jina_fallback is false"
        if state.headers:
            return "the request has headers, so it is confidential"
        return "the address is signed, holds a credential or is private" if state.confidential else None

    def timeout(self, state: ReadState) -> float:
        return min(JINA_SECONDS, state.deadline.remaining)

    async def run(self, state: ReadState, deadline: Deadline) -> StepResult:
        response = await ApiClient(self._settings, self._policy, deadline).send(self._request(state, deadline))
        if response.status != 200:
            raise self._refusal(response)
        try:
            reply = _from_json(response) if response.text.lstrip().startswith("{") else _from_text(response.text)
        except UNEXPECTED_SHAPE:
            raise ScoutError("upstream_error", "The public reader's reply held no page.") from None
        await self._refuse_failure(reply, deadline)
        url = reply.url if reply.url.startswith(("http://", "https://")) else state.last_url
        await self._policy.check_page(url, deadline)
        state.confidential |= self._policy.is_confidential(url)
        url, day = without_userinfo(url), iso_day(reply.published)
        document = await COMPUTE.run(lambda: from_markdown(reply.content, url, "jina", reply.title, published=day))
        return StepResult(url, Extraction((document,)))

    def _request(self, state: ReadState, deadline: Deadline) -> FetchRequest:
        headers = {"Accept": "application/json", "X-Timeout": str(max(1, int(deadline.remaining) - 1))}
        if state.request.fresh:
            headers["X-No-Cache"] = "true"
        if key := self._settings.jina_api_key:
            headers["Authorization"] = f"Bearer {key.get_secret_value()}"
        if "#" in state.url:  # a script's route, which a GET request would drop
            return FetchRequest(_ENDPOINT, "POST", headers=headers, form={"url": state.url}, follow=False)
        return FetchRequest(_ENDPOINT + state.url, headers=headers, follow=False)

    def _refusal(self, response: Response) -> ScoutError:
        """The advice comes first, since text forms shorten an attempt's detail."""
        try:
            said = response.json()["message"]
        except UNEXPECTED_SHAPE:
            said = response.text if "text/plain" in (response.content_type or "") else ""
        reason = one_line(self._settings.scrubbed(str(said or "")), 200)
        advice = (_ADVICE_WITH_KEY if self._settings.jina_api_key else _ADVICE_WITHOUT_KEY).get(response.status, "")
        message = f"{advice} r.jina.ai answered with status {response.status}{f': {reason}' if reason else '.'}"
        return ScoutError(service_failure(response).code, message.strip(), retry_after=response.retry_after)

    async def _refuse_failure(self, reply: _JinaReply, deadline: Deadline) -> None:
        """Jina answers 200 whatever the site's status, and returns some block pages without a warning."""
        if any(sign in reply.warning.lower() for sign in _FAILURE_WARNINGS):
            warning = one_line(self._settings.scrubbed(reply.warning), 200)
            raise ScoutError("blocked", f"The public reader failed too: {warning}")
        if len(reply.content) <= _BLOCK_PAGE_CHARS:
            lines = "".join(f"<p>{html.escape(plain(line).strip('#=- '))}</p>" for line in reply.content.split("\n"))
            page = f"<!doctype html><title>{html.escape(reply.title)}</title>{lines}".encode(errors="replace")
            refusal = (await self._extractor.extract(page, "", "text/html; charset=utf-8", deadline)).refusal
            if refusal and refusal.code in _BLOCK_PAGE_CODES:
                raise ScoutError("blocked", "The public reader got a wall or an error page too.")
        if len(reply.content.strip()) <= MISS_CHARS:
            raise ScoutError("unsupported_content", "The public reader found next to no text.")


def _from_json(response: Response) -> _JinaReply:
    data = response.json()["data"]
    reply = _JinaReply(*(str(data.get(name) or "") for name in ("content", "title", "url", "publishedTime", "warning")))
    if isinstance(status := data.get("httpStatus"), int) and status >= 400:
        return _JinaReply("", "", "", "", f"Target URL returned error {status}")
    return reply


def _from_text(text: str) -> _JinaReply:
    """Reads the fields only from the lines above the content, since the page may hold lines like them."""
    head, content = text.split("Markdown Content:", 1)
    lines = [line.partition(": ") for line in head.splitlines()]
    names = "Title", "URL Source", "Published Time", "Warning"
    return _JinaReply(
        content, *(" ".join(value for name, _, value in lines if name == wanted).strip() for wanted in names)
    )
