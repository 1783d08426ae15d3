"""What a read with the caller's `headers` must add to a response, and take out of it."""

from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import quote

from scout_shared import urls
from scout_shared.document import Notice
from scout_shared.errors import ScoutError
from scout_shared.net.messages import OriginHeaders, Response
from scout_shared.read.state import StepResult

_MIN_SECRET_CHARS = 16  # a shorter value may be an ordinary word of the page


def without_echoes(response: Response, headers: Mapping[str, str]) -> Response:
    """Masks the credentials that a site repeats, as debug pages and inline scripts do. The body keeps its length."""
    url, body = response.url, response.body
    for secret in _secrets(headers):
        for form in {secret, quote(secret, safe="")}:
            url, body = url.replace(form, "x" * len(form)), body.replace(form.encode(), b"x" * len(form))
    return replace(response, url=url, body=body)


def _secrets(headers: Mapping[str, str]) -> list[str]:
    cookies = (pair.strip().partition("=")[::2] for pair in headers.get("cookie", "").split(";"))
    tokens = [value.rpartition(" ")[2] for name, value in (*headers.items(), *cookies) if urls.is_secret(name, value)]
    return [token for token in (headers.get("cookie", ""), *tokens) if len(token) >= _MIN_SECRET_CHARS]


def noting_unsent(result: StepResult, headers: OriginHeaders | None) -> StepResult:
    """Says so if the read ended at another origin, which is often a login page."""
    if headers is None or headers.for_url(result.url):
        return result
    message = f"The page led to {urls.origin_of(result.url)}, which is another origin and was not sent the headers."
    found, notice = result.extraction, Notice("headers_not_sent", message)
    refusal = found.refusal and ScoutError(
        found.refusal.code,
        f"{found.refusal.message} {message}",
        retryable=found.refusal.retryable,
        retry_after=found.refusal.retry_after,
    )
    candidates = tuple(replace(each, warnings=(*each.warnings, notice)) for each in found.candidates)
    return replace(result, extraction=replace(found, candidates=candidates, refusal=refusal))
