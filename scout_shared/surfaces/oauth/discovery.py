"""Tells a client where to sign in: the protected resource's metadata (RFC 9728), and the challenge that links to it."""

from scout_shared.errors import ErrorCode, ScoutError
from scout_shared.settings import Settings
from scout_shared.surfaces.http.base import (
    Api,
    HttpRequest,
    HttpResponse,
    RequestContext,
    Route,
    RouteDoc,
    json_response,
)

METADATA_PATH = "/.well-known/oauth-protected-resource"

_RESOURCES = {"": "oauth_resource", "/mcp": "oauth_resource_mcp", "/mcp/connector": "oauth_resource_connector"}


class ChallengeError(ScoutError):
    """A refusal that signing in may cure. `reason` is one of RFC 6750's error codes."""

    def __init__(self, code: ErrorCode, message: str, reason: str | None = None) -> None:
        super().__init__(code, message)
        self.reason = reason


def challenge(error: ChallengeError, request: HttpRequest, settings: Settings) -> str:
    """The value of the WWW-Authenticate header."""
    if not settings.oauth_issuer:
        return "Bearer"
    resource = request.path if request.path.removesuffix("/") in _RESOURCES else ""
    fields = {
        "resource_metadata": request.origin + METADATA_PATH + resource,
        "scope": " ".join(settings.oauth_scopes),
        "error": error.reason,
    }
    return "Bearer " + ", ".join(f'{name}="{value}"' for name, value in fields.items() if value)


async def _metadata(context: RequestContext) -> HttpResponse:
    settings = context.backend.engine.settings
    if not settings.oauth_issuer:
        raise ScoutError("not_found", "Signing in is off. Send an API key, or set SCOUT_OAUTH_ISSUER.")
    metadata = {
        "resource": context.request.origin + context.request.path.partition(METADATA_PATH)[2],
        "resource_name": "Scout",
        "authorization_servers": [settings.oauth_issuer],
        "bearer_methods_supported": ["header"],
    }
    return json_response(metadata | ({"scopes_supported": settings.oauth_scopes} if settings.oauth_scopes else {}))


API = Api(
    routes=tuple(
        Route(
            METADATA_PATH + path, ("GET",), _metadata, RouteDoc(name, f"Where to sign in for {path or '/'}"), "nothing"
        )
        for path, name in _RESOURCES.items()
    )
)
