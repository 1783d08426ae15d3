"""The operator's lists of denied and allowed domains."""

from scout_shared import urls
from scout_shared.errors import ScoutError
from scout_shared.settings import Settings


def is_denied(url: str, settings: Settings) -> bool:
    return _is_listed(url, settings.deny_domains)


def refuse_denied(url: str, settings: Settings) -> None:
    """The rule for every request."""
    if is_denied(url, settings):
        raise _refusal(url, "is on the operator's list of denied domains")


def refuse_unlisted(url: str, settings: Settings) -> None:
    """The rule for a page. Its scripts, its data and its site's API often live on other domains."""
    refuse_denied(url, settings)
    if settings.allow_domains and not _is_listed(url, settings.allow_domains):
        raise _refusal(url, "is not on the operator's list of allowed domains")


def _is_listed(url: str, domains: tuple[str, ...]) -> bool:
    host = urls.host_of(url)
    return urls.is_within(host, *domains)


def _refusal(url: str, reason: str) -> ScoutError:
    return ScoutError("refused_url", f"{urls.host_of(url)} {reason}. Try another source.")
