"""The table of search providers. Every search consults all of them, so they are imported at the top."""

from scout_shared.search.provider import Provider
from scout_shared.search.providers import (
    arxiv,
    aws,
    bing,
    bing_news,
    brave,
    duckduckgo,
    exa,
    github,
    google_cse,
    google_news,
    hackernews,
    reddit,
    searxng,
    serpapi,
    serper,
    stackexchange,
    tavily,
    wikipedia,
)
from scout_shared.settings import ProviderName, Settings

# Providers are called in this order, which also breaks ties in ranking.
PROVIDERS: dict[ProviderName, Provider] = {
    "searxng": searxng.PROVIDER,
    "brave": brave.PROVIDER,
    "tavily": tavily.PROVIDER,
    "serpapi": serpapi.PROVIDER,
    "google_cse": google_cse.PROVIDER,
    "serper": serper.PROVIDER,
    "exa": exa.PROVIDER,
    "aws": aws.PROVIDER,  # last of the paid, so that under SCOUT_PAID=one a key that is added takes its place
    "duckduckgo": duckduckgo.PROVIDER,
    "bing": bing.PROVIDER,
    "bing_news": bing_news.PROVIDER,
    "google_news": google_news.PROVIDER,
    "wikipedia": wikipedia.PROVIDER,
    "hackernews": hackernews.PROVIDER,
    "stackexchange": stackexchange.PROVIDER,
    "reddit": reddit.PROVIDER,
    "github": github.PROVIDER,
    "arxiv": arxiv.PROVIDER,
}


def enabled(settings: Settings) -> list[Provider]:
    return [provider for provider in PROVIDERS.values() if provider.is_on(settings)]


def standbys(settings: Settings) -> list[Provider]:
    """The paid providers that are called only when those before them fail."""
    return [provider for provider in enabled(settings) if provider.paid][1:] if settings.paid == "one" else []


def asked_first(settings: Settings) -> list[Provider]:
    waiting = standbys(settings)
    return [provider for provider in enabled(settings) if provider not in waiting]


def fallbacks(settings: Settings) -> list[Provider]:
    """A fallback can be on while its provider is off, since it may need no key."""
    return [each.fallback for each in PROVIDERS.values() if each.fallback and each.fallback.is_on(settings)]
