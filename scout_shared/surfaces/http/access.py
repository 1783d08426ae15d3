"""Who may call: keys, and the checks that keep web pages away from an open local server."""

import hashlib
import hmac
import re
from typing import Literal

from pydantic import SecretStr

from scout_shared.errors import ScoutError
from scout_shared.settings import Settings
from scout_shared.surfaces.http.messages import HttpRequest

Need = Literal["nothing", "key", "admin"]

OPEN_CALLER = "local"

_LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)


class Access:
    """Only a server that listens `on_loopback` may run without keys."""

    def __init__(self, settings: Settings, *, on_loopback: bool) -> None:
        self._admin_keys = _digests(settings.admin_keys)
        self._keys = _digests(settings.api_keys) + self._admin_keys
        self._key_in_url = settings.key_in_url
        self.is_open = on_loopback and not self._keys

    def admit(self, request: HttpRequest, need: Need, *, key_in_body: bool = False) -> str:
        """A name for the caller that does not give its key away. Raises if the caller may not come in."""
        if self.is_open:
            _refuse_web_pages(request, is_public=need == "nothing")
        if self.is_open or need == "nothing":
            return OPEN_CALLER
        if not self._keys:
            raise ScoutError("unavailable", "No API key is set, and a deployment is never open. Set SCOUT_API_KEYS.")
        offered = [_digest(key) for key in self._offered(request, key_in_body)]
        accepted = [digest for digest in offered if _is_among(digest, self._keys)]
        if not accepted:
            raise ScoutError("unauthorized", self._why_refused(request, bool(offered)))
        if need == "admin" and not any(_is_among(digest, self._admin_keys) for digest in accepted):
            raise ScoutError("forbidden", "Only an admin key (SCOUT_ADMIN_KEYS) may change a corpus.")
        return accepted[0].hex()[:16]

    def _offered(self, request: HttpRequest, key_in_body: bool) -> list[str]:
        scheme, _, bearer = request.headers.get("authorization", "").strip().partition(" ")
        places = [bearer if scheme.lower() == "bearer" else None, request.headers.get("x-api-key")]
        if self._key_in_url:
            places.append(request.query_fields.get("api_key"))
        if key_in_body and not any(places):
            places.append(request.body_fields.get("api_key"))
        return [key.strip() for key in places if isinstance(key, str) and key.strip()]

    def _why_refused(self, request: HttpRequest, offered_any: bool) -> str:
        if offered_any:
            return "That key is not valid. Check it, or ask the operator for a current one."
        if "api_key=" in request.query and not self._key_in_url:
            return "A key in the URL is accepted only when the operator sets SCOUT_KEY_IN_URL. Send it in a header."
        return "A key is needed. Send it as 'Authorization: Bearer KEY' or 'x-api-key: KEY'."


def _refuse_web_pages(request: HttpRequest, *, is_public: bool) -> None:
    """A foreign Host is DNS rebinding. A link from elsewhere may still open the console."""
    host = request.headers.get("host", "localhost")
    from_elsewhere = request.headers.get("origin", f"http://{host}") != f"http://{host}"
    from_elsewhere |= request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if not _LOOPBACK_HOST.fullmatch(host) or (from_elsewhere and not is_public):
        raise ScoutError(
            "forbidden",
            "This server has no key, so it answers only as localhost and never to other web pages. "
            "Set SCOUT_API_KEYS to call it from elsewhere.",
        )


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()


def _digests(keys: tuple[SecretStr, ...]) -> list[bytes]:
    return [_digest(key.get_secret_value()) for key in keys]


def _is_among(digest: bytes, known: list[bytes]) -> bool:
    """Takes the same time whichever key matches, and however much of it."""
    return sum(hmac.compare_digest(digest, each) for each in known) > 0
