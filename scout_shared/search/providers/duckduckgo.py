"""DuckDuckGo's page for browsers without JavaScript."""

from selectolax.lexbor import LexborNode

from scout_shared import urls
from scout_shared.extraction import nesting
from scout_shared.net.messages import FetchRequest, Response
from scout_shared.search.locales import spellings
from scout_shared.search.lookup import Lookup
from scout_shared.search.parsing import failed, redirect_target, require_success
from scout_shared.search.provider import ParsedReply, Provider, ProviderError, Result
from scout_shared.settings import Settings

_REGIONS = spellings(
    """ar=xa-ar bg=bg-bg ca=es-ca cs=cz-cs da=dk-da de=de-de de-AT=at-de de-CH=ch-de el=gr-el en=us-en en-AU=au-en
    en-CA=ca-en en-GB=uk-en en-ID=id-en en-IE=ie-en en-IN=in-en en-MY=my-en en-NZ=nz-en en-PH=ph-en en-PK=pk-en
    en-SG=sg-en en-ZA=za-en es=es-es es-AR=ar-es es-CL=cl-es es-CO=co-es es-MX=mx-es es-PE=pe-es es-US=us-es et=ee-et
    fi=fi-fi fil=ph-tl fr=fr-fr fr-BE=be-fr fr-CA=ca-fr fr-CH=ch-fr he=il-he hr=hr-hr hu=hu-hu id=id-id is=is-is
    it=it-it it-CH=ch-it ja=jp-jp ko=kr-kr lt=lt-lt lv=lv-lv ms=my-ms nb=no-no nl=nl-nl nl-BE=be-nl pl=pl-pl pt=br-pt
    pt-PT=pt-pt ro=ro-ro ru=ru-ru sk=sk-sk sl=sl-sl sv=se-sv th=th-th tr=tr-tr uk=ua-uk vi=vn-vi zh=cn-zh zh-HK=hk-tzh
    zh-TW=tw-tzh"""
)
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
    tag = lookup.language and locale.nearest(_REGIONS)
    form = {"q": lookup.with_sites(), "b": "", "kl": _REGIONS[tag] if tag else "wt-wt"}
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
