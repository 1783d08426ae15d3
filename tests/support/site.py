"""A made-up site for map and crawl, which a test may change as it goes."""

import hashlib
from dataclasses import replace

from tests.support.web import Page

ROOT = "https://site.example.org"
NAMESPACE = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'


def page(name, links=(), text="", head=""):
    menu = " ".join(f'<a href="{link}">More</a>' for link in links)
    prose = f"<p>This page tells all that there is to know about {name}, and is long enough to be its content.</p>"
    return Page(f"<head><title>About {name}</title>{head}</head><nav>{menu}</nav><main>{prose}{text}</main>")


def urlset(*locations):
    entries = "".join(f"<url><loc>{each}</loc><lastmod>2024-03-01T10:00:00Z</lastmod></url>" for each in locations)
    return Page(f'<?xml version="1.0" encoding="UTF-8"?>\n<urlset {NAMESPACE}>{entries}</urlset>', "text/xml")


def sitemap_index(*locations):
    entries = "".join(f"<sitemap><loc>{each}</loc></sitemap>" for each in locations)
    return Page(f"<sitemapindex {NAMESPACE}>{entries}</sitemapindex>", "text/xml")


def plain(text):
    return Page(text, "text/plain")


class Site(dict):
    """By path: a list of links, a Page, or a function of the visit. With `etags`, it answers 304 where it can."""

    def __init__(self, web, pages, *, etags=False):
        super().__init__(pages)
        self.sent = []  # each path, and the status that it got
        self._etags = etags
        web["site.example.org"] = self._answer

    def fetches(self, path):
        return sum(each == path for each, _ in self.sent)

    def _answer(self, visit):
        path = "/" + visit.url.split("/", 3)[3]
        found = self.get(path, self.get(path.partition("?")[0], Page("Gone", status=404)))
        found = found(visit) if callable(found) else found
        found = page(path.partition("?")[0], found) if isinstance(found, list) else found
        if self._etags and found.status == 200:
            tag = f'"{hashlib.sha256(found.body.encode()).hexdigest()[:8]}"'
            is_known = visit.headers.get("if-none-match") == tag
            found = Page(status=304) if is_known else replace(found, headers={"ETag": tag})
        self.sent.append((path, found.status))
        return found
