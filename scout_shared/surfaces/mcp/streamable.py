"""`POST /mcp`: Streamable HTTP with no sessions, answered in plain JSON."""

from collections.abc import Mapping
from typing import Any

from scout_shared.errors import ScoutError
from scout_shared.surfaces.http.messages import HttpResponse, json_response, parse_json
from scout_shared.surfaces.http.routes import Exchange
from scout_shared.surfaces.mcp import protocol
from scout_shared.surfaces.mcp.protocol import RpcError

_MALFORMED = (protocol.INVALID_REQUEST, protocol.UNSUPPORTED_VERSION)


async def answer(exchange: Exchange) -> HttpResponse:
    scheme, _, origin = exchange.request.headers.get("origin", "").partition("://")
    if scheme in ("http", "https") and origin != exchange.request.headers.get("host"):
        raise ScoutError("forbidden", "MCP is not served to other web pages, even with a key.")
    try:
        message = parse_json(exchange.request.body)
    except ScoutError as error:
        return json_response(RpcError(protocol.PARSE_ERROR, error.message).reply(), 400)
    if fault := _header_fault(message, exchange.request.headers):
        request_id = message.get("id") if isinstance(message, dict) else None
        return json_response(fault.reply(request_id if isinstance(request_id, str | int) else None), 400)
    reply = await protocol.respond(message, exchange.backend, exchange.call)
    if reply is None:
        return HttpResponse(202)
    code = reply.get("error", {}).get("code") if isinstance(reply, dict) else None
    # To a client that shook hands, 404 would mean that its session is gone.
    if code == protocol.METHOD_NOT_FOUND and protocol.stated_version(message) == protocol.CURRENT_VERSION:
        return json_response(reply, 404)
    return json_response(reply, 400 if code in _MALFORMED else 200)


def _header_fault(message: Any, headers: Mapping[str, str]) -> RpcError | None:
    """Proxies route by these headers, so the current revision has them repeat the body."""
    version = headers.get("mcp-protocol-version")
    if protocol.stated_version(message) != protocol.CURRENT_VERSION:
        is_known = version in (None, protocol.CURRENT_VERSION, *protocol.HANDSHAKE_VERSIONS)
        return None if is_known else protocol.unsupported(version)
    repeated = {"MCP-Protocol-Version": protocol.CURRENT_VERSION, "Mcp-Method": message.get("method")}
    if message.get("method") == "tools/call":
        repeated["Mcp-Name"] = message["params"].get("name")
    wrong = [name for name, value in repeated.items() if headers.get(name.lower()) != value]
    return RpcError(protocol.HEADER_MISMATCH, f"The {wrong[0]} header must match the body.") if wrong else None
