"""The cookies of one fetch. Some sites set one and redirect, often by way of a sister host."""

from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from urllib.request import Request

import httpx

from scout_shared import urls


class _CookiePolicy(DefaultCookiePolicy):
    """The standard library's rules, with the public suffix list in place of its guess at one."""

    def __init__(self) -> None:
        super().__init__(strict_ns_domain=self.DomainStrictNonDomain)  # without a Domain, a cookie is its host's alone

    def set_ok(self, cookie: Cookie, request: Request) -> bool:
        pair = f"{cookie.name}={cookie.value}"
        if not (pair.isascii() and pair.isprintable() and super().set_ok(cookie, request)):
            return False
        site = urls.site_of(urls.host_of(request.full_url)) if cookie.domain_specified else None
        return site is None or urls.is_within(cookie.domain.lstrip("."), site)


class Cookies:
    def __init__(self) -> None:
        self._jar = httpx.Cookies(CookieJar(_CookiePolicy()))

    def keep(self, url: httpx.URL, response_headers: httpx.Headers) -> None:
        self._jar.extract_cookies(httpx.Response(200, headers=response_headers, request=_request(url)))

    def header_for(self, url: httpx.URL, given: str) -> str:
        """The `given` Cookie header with the jar's cookies for `url`, which replace those of the same name."""
        if not self._jar:
            return given
        request = _request(url)
        self._jar.set_cookie_header(request)
        kept = _pairs(request.headers.get("cookie", ""))
        names = {pair.partition("=")[0] for pair in kept}
        return "; ".join([*(pair for pair in _pairs(given) if pair.partition("=")[0] not in names), *kept])


def _pairs(header: str) -> list[str]:
    return [pair.strip() for pair in header.split(";") if pair.strip()]


def _request(url: httpx.URL) -> httpx.Request:
    """The jar would take `user:password@` for part of the host."""
    return httpx.Request("GET", url.copy_with(userinfo=b""))
