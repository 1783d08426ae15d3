"""Google News as RSS: headlines without snippets, behind links that hide the publisher's URL."""

from xml.etree.ElementTree import Element

from scout_shared import urls
from scout_shared.net.messages import FetchRequest, Response
from scout_shared.search.lookup import WINDOW_DAYS, Lookup
from scout_shared.search.parsing import failed, feed_items
from scout_shared.search.provider import ParsedReply, Provider, Result
from scout_shared.settings import Settings

_EDITIONS = {"zh-CN": "zh-Hans", "zh-TW": "zh-Hant", "zh-HK": "zh-Hant", "pt-BR": "pt-419", "es-MX": "es-419"}


def build(lookup: Lookup, settings: Settings) -> FetchRequest:
    locale = lookup.locale
    when = f" when:{WINDOW_DAYS[lookup.recency]}d" if lookup.since else ""
    edition = f"{locale.country}:{_EDITIONS.get(locale.tag, locale.language)}"
    params = {"q": lookup.with_sites() + when, "hl": locale.tag, "gl": locale.country, "ceid": edition}
    return FetchRequest("https://news.google.com/rss/search", params=params)


def parse(response: Response, lookup: Lookup) -> ParsedReply:
    if response.status == 503 or "google.com/sorry" in response.url.partition("?")[0]:
        raise failed("blocked", response, "it turned this address away")
    return ParsedReply.of(map(_result, feed_items(response)))


def _result(item: Element) -> Result | None:
    link, source = item.findtext("link", ""), item.find("source")
    headline = item.findtext("title", "").removesuffix(f" - {item.findtext('source', '')}")
    home_page = "" if source is None else source.get("url", "")
    is_opaque = urls.host_of(link) == "news.google.com"
    return Result.of(link, headline, published=item.findtext("pubDate"), publisher=home_page if is_opaque else None)


PROVIDER = Provider("google_news", build, parse, index="google", news_only=True, opaque_links=True)
