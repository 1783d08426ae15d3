"""Reads the metadata that an issuer publishes."""

from typing import Any
from urllib.parse import urlsplit

from scout_shared import urls
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.fetch import Fetcher
from scout_shared.net.messages import FetchRequest


async def issuer_metadata(issuer: str, fetcher: Fetcher, deadline: Deadline) -> dict[str, Any]:
    """Looks where OpenID Connect puts it, and then where RFC 8414 does."""
    origin, path = urls.origin_of(issuer), urlsplit(issuer).path.rstrip("/")
    for place in (f"{path}/.well-known/openid-configuration", f"/.well-known/oauth-authorization-server{path}"):
        metadata = await json_object(FetchRequest(origin + place, follow=False, trusted=True), fetcher, deadline)
        if metadata.get("issuer") == issuer:
            return metadata
        if "issuer" in metadata:
            name = str(metadata["issuer"])[:200]
            raise ScoutError(
                "upstream_error", f"The issuer calls itself {name!r}, and the setting must be exactly that."
            )
    raise ScoutError("upstream_error", f"{issuer} publishes no OpenID or OAuth metadata.")


async def json_object(request: FetchRequest, fetcher: Fetcher, deadline: Deadline) -> dict[str, Any]:
    """Empty if the URL has none."""
    response = await fetcher.fetch(request, deadline)
    if response.status == 429 or response.status >= 500:
        raise ScoutError("upstream_error", f"{urls.host_of(request.url)} answered {response.status}. Try later.")
    try:
        found = response.json()
    except ValueError:
        return {}
    return found if response.status == 200 and isinstance(found, dict) else {}
