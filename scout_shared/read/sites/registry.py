"""The table of sites that are read through their own API. A site's module is imported on first use."""

import pkgutil
from dataclasses import dataclass
from urllib.parse import urlsplit

from scout_shared import urls
from scout_shared.read.sites.fast_path import FastPath


@dataclass(frozen=True, slots=True)
class Site:
    name: str  # of its step in `attempts`, and of its documents' `method`
    route: str  # "module:function" in this package, which maps a `SplitResult` to a `FastPath` or None
    domains: tuple[str, ...] = ()  # empty for software that any host may run
    path_contains: str = ""

    def matches(self, host: str, path: str) -> bool:
        """A cheap test that saves importing the module. `route` makes the exact one."""
        return (not self.domains or urls.is_within(host, *self.domains)) and self.path_contains in path


_STACK_EXCHANGE = (
    "stackexchange.com",
    "stackoverflow.com",
    "serverfault.com",
    "superuser.com",
    "askubuntu.com",
    "mathoverflow.net",
    "stackapps.com",
)

SITES = (
    Site("reddit", "reddit:route", ("reddit.com", "redd.it")),
    Site("stackexchange", "stackexchange:route", _STACK_EXCHANGE),
    Site("hackernews", "hackernews:route", ("news.ycombinator.com",)),
    Site("github", "github:route", ("github.com",)),
    Site("arxiv", "arxiv:route", ("arxiv.org",)),
    Site("discourse", "discourse:route", path_contains="/t/"),
)


def find_fast_path(url: str) -> tuple[Site, FastPath] | None:
    """The first site that can read `url`, and how."""
    parts, host = urlsplit(url), urls.host_of(url)
    for site in SITES:
        if site.matches(host, parts.path) and (path := pkgutil.resolve_name(f"{__package__}.{site.route}")(parts)):
            return site, path
    return None
