"""DuckDuckGo's page for browsers without JavaScript."""

from selectolax.lexbor import LexborNode

from scout_shared import urls
from scout_shared.extraction import nesting
from scout_shared.net.messages import FetchRequest, Response
from scout_shared.search.lookup import Lookup
from scout_shared.search.parsing import failed, redirect_target, require_success
from scout_shared.search.provider import ParsedReply, Provider, ProviderError, Result
from scout_shared.settings import Settings

_REGIONS = {"gb-en": "uk-en", "jp-ja": "jp-jp", "kr-ko": "kr-kr", "sa-ar": "xa-ar", "tw-zh": "tw-tzh"}
_HEADERS = {
    "Accept": "text/html",
    "Referer": "https://html.duckduckgo.com/",
    "Sec-Fetch-Dest": "document",
    "Sec-Fetch-Mode": "navigate",
    "Sec-Fetch-Site": "same-origin",
    "Sec-Fetch-User": "?1",
}


def build(lookup: Lookup, settings: Settings) -> FetchRequest:
    locale = lookup.locale
    region = f"{locale.country.lower()}-{locale.language}" if lookup.language else "wt-wt"
    form = {"q": lookup.with_sites(), "b": "", "kl": _REGIONS.get(region, region)}
    if lookup.since:
        form["df"] = lookup.recency[0]
    headers = _HEADERS | {"Accept-Language": locale.tag}
    return FetchRequest("https://html.duckduckgo.com/html/", "POST", form=form, headers=headers, follow=False)


def parse(response: Response, lookup: Lookup) -> ParsedReply:
    page = nesting.parse(response.text)
    if response.status == 202 or page.css_first("form#challenge-form, [class*=anomaly-modal]"):
        raise failed("blocked", response, "it asked for a CAPTCHA")
    require_success(response)
    blocks = page.css(".web-result:not(.result--ad):not(.result--no-result)")
    if not blocks and not page.css_first(".no-results, .no-results__message, .result--no-result, .result--ad"):
        raise ProviderError(
            "error", "its page has neither results nor a no-results notice; its layout may have changed"
        )
    return ParsedReply.of(_result(block) for block in blocks)


def _result(block: LexborNode) -> Result | None:
    if not (link := block.css_first("a.result__a")):
        return None
    url = link.attributes.get("href") or ""
    if url.partition("?")[0].endswith("duckduckgo.com/l/") or url.startswith("/l/?"):
        url = redirect_target(url, "uddg")
    if urls.is_within(urls.host_of(url), "duckduckgo.com") and "/y.js" in url:
        return None  # an ad
    snippet = block.css_first(".result__snippet")
    date = block.css_first(".result__extras__url > span:not(.result__icon)")
    return Result.of(url, link.text(), snippet.text() if snippet else "", date.text() if date else None)


PROVIDER = Provider("duckduckgo", build, parse, index="bing", general=True, retries_throttle=True)
