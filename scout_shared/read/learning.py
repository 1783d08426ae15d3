"""What a finished read teaches about its host."""

from scout_shared.extraction.candidates import content_size
from scout_shared.read.page import FILE_METHODS, Page
from scout_shared.read.sites.registry import SITES
from scout_shared.read.trail import Trail
from scout_shared.store.profiles import Profiles, host_key

_CLEARLY_MORE = 2  # times the content of the plain fetch, for the browser to be worth going straight to
_NO_SUCH_API = frozenset({"not_found", "unsupported_content"})


async def learn(profiles: Profiles, trail: Trail, page: Page) -> None:
    # A link shortener is not the site that it leads to.
    if trail.confidential or host_key(trail.url) != host_key(page.final_url):
        return
    endpoints = [endpoint for finding in trail.findings.values() for endpoint in finding.found.api_endpoints]
    await profiles.learn(trail.url, trail.profile, _failed(trail, page), endpoints, trail.log.deadline)


def _failed(trail: Trail, page: Page) -> frozenset[str]:
    """The steps to skip next time. One that this read did not put to the test keeps its standing."""
    verdicts: dict[str, bool] = {}
    if "http" in trail.findings and page.document.method not in FILE_METHODS:
        plain = max((content_size(each.markdown) for each in trail.findings["http"].found.candidates), default=0)
        if page.step == "browser":
            verdicts["http"] = content_size(page.document.markdown) >= _CLEARLY_MORE * plain
        elif not trail.findings["http"].obstacle or "browser" not in trail.excuses:
            verdicts["http"] = False
    # A crash is the browser's own fault, so only a page that turned it away counts.
    if "browser" in trail.findings:
        verdicts["browser"] = page.step == "jina" and trail.findings["browser"].obstacle == "wall"
    for site in SITES:
        if not site.domains and (error := trail.errors.get(site.name)):
            verdicts[site.name] = error.code in _NO_SUCH_API
    kept = trail.profile.skips - verdicts.keys()
    return kept | {step for step, has_failed in verdicts.items() if has_failed}
