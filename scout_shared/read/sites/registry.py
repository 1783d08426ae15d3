"""Every site with a fast path. A site's module is imported when one of its addresses is first read."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from scout_shared import urls

if TYPE_CHECKING:
    from scout_shared.read.sites.site import FastPath


class Site(NamedTuple):
    name: str  # of its module, of its step in `attempts`, and of its `method`
    domains: str = ""  # with none, the site is software that any host may run
    path_holds: str = ""

    def may_serve(self, host: str, path: str) -> bool:
        is_host = not self.domains or urls.is_within(host, *self.domains.split())
        return is_host and self.path_holds in path


_STACK_EXCHANGE = (
    "stackexchange.com stackoverflow.com serverfault.com superuser.com askubuntu.com mathoverflow.net stackapps.com"
)

SITES = (
    Site("reddit", "reddit.com redd.it"),
    Site("stackexchange", _STACK_EXCHANGE),
    Site("hackernews", "news.ycombinator.com"),
    Site("github", "github.com"),
    Site("arxiv", "arxiv.org"),
    Site("discourse", path_holds="/t/"),
)


def find_fast_path(url: str) -> tuple[Site, "FastPath"] | None:
    parts, host = urlsplit(url), urls.host_of(url)
    for site in SITES:
        if site.may_serve(host, parts.path) and (path := import_module(f"{__package__}.{site.name}").route(parts)):
            return site, path
    return None
