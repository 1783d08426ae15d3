"""Bing News as RSS."""

from scout_shared.net.messages import FetchRequest, Response
from scout_shared.search.lookup import Lookup
from scout_shared.search.parsing import feed_items, redirect_target
from scout_shared.search.provider import ParsedReply, Provider, Result
from scout_shared.search.providers.bing import market
from scout_shared.settings import Settings

_INTERVALS = {"day": 7, "week": 8, "month": 9}


def build(lookup: Lookup, settings: Settings) -> FetchRequest:
    tag = market(lookup).tag
    params = {"q": lookup.with_sites(), "format": "rss", "mkt": tag}
    if interval := _INTERVALS.get(lookup.recency):
        params["qft"] = f'interval="{interval}"'
    return FetchRequest("https://www.bing.com/news/search", params=params, headers={"Accept-Language": tag})


def parse(response: Response, lookup: Lookup) -> ParsedReply:
    return ParsedReply.of(
        Result.of(_target(item.findtext("link", "")), *map(item.findtext, ("title", "description", "pubDate")))
        for item in feed_items(response)
    )


def _target(link: str) -> str:
    return redirect_target(link, "url") if "bing.com/news/apiclick" in link.partition("?")[0] else link


PROVIDER = Provider("bing_news", build, parse, index="bing", intents=("news", "current"), news_only=True)
