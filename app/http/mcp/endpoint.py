"""MCP over Streamable HTTP: stateless, and always plain JSON."""

from dataclasses import replace
from typing import Any, TypeGuard
from urllib.parse import urlsplit

from flask import Blueprint, Request, Response, request
from mcp import MCPError
from mcp.shared.inbound import (
    ERROR_CODE_HTTP_STATUS,
    InboundLadderRejection,
    classify_inbound_request,
    unsupported_protocol_version_rejection,
)
from mcp_types import INVALID_REQUEST, METHOD_NOT_FOUND, PARSE_ERROR, PROTOCOL_VERSION_META_KEY
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from app.accounts.usage import admit
from app.change import identify
from app.core.actors import Caller
from app.core.mcp_addresses import LOOP_PATH, MCP_PATH
from app.core.refusals import forbidden
from app.core.replies import to_json
from app.core.settings import settings
from app.dispatch import cancel_wait
from app.http.bearer import bearer_caller, decoded, json_response, origin_of
from app.http.gate import is_loopback
from app.http.mcp.methods import run_method

routes = Blueprint("mcp", __name__)

# Only POST does anything. The rest are routed here too, because a client with no token must get 401 and not 405.
_HTTP_METHODS = ("POST", "GET", "PUT", "PATCH", "DELETE", "OPTIONS")
BATCHING_VERSION = "2025-03-26"  # Also what a request with no version header speaks.
MAX_BATCH = 20
_MCP_HEADERS = {
    "mcp-protocol-version": "HTTP_MCP_PROTOCOL_VERSION",
    "mcp-method": "HTTP_MCP_METHOD",
    "mcp-name": "HTTP_MCP_NAME",
}

Outcome = tuple[dict[str, object] | None, int]
"""A JSON-RPC response, if the message needs one, and the HTTP status."""


@routes.route(MCP_PATH, methods=_HTTP_METHODS)
@routes.route(f"{MCP_PATH}/", methods=_HTTP_METHODS)
@routes.route(LOOP_PATH, methods=_HTTP_METHODS)
@routes.route(f"{LOOP_PATH}/", methods=_HTTP_METHODS)
def serve() -> Response:
    # The request itself, since each use of Flask's proxy for it costs several calls.
    reply, status = _handle_request(request.environ["werkzeug.request"])
    response = json_response(to_json(reply) if reply else b"", status)
    if status == 405:
        response.headers["Allow"] = "POST"
    return response


def _handle_request(request: Request) -> tuple[object, int]:
    environ = request.environ
    if origin := environ.get("HTTP_ORIGIN"):
        _refuse_other_origins(request, origin)
    caller = bearer_caller(request)  # The rate limit counts messages, not requests, so it is applied later.
    if request.method != "POST":
        identify(caller)
        return _error(None, INVALID_REQUEST, "Send JSON-RPC by POST.")[0], 405
    try:
        message = decoded(request)
    except ValueError:
        return _error(None, PARSE_ERROR, "The body is not JSON.")

    headers = {name: environ[key] for name, key in _MCP_HEADERS.items() if key in environ}
    loop = request.path.startswith(LOOP_PATH)
    if not isinstance(message, list):
        return _handle_message(caller, message, headers, loop)
    if headers.get("mcp-protocol-version", BATCHING_VERSION) != BATCHING_VERSION or not 0 < len(message) <= MAX_BATCH:
        return _error(None, INVALID_REQUEST, f"Only {BATCHING_VERSION} has batches, of 1 to {MAX_BATCH}.")
    replies = [reply for each in message if (reply := _handle_message(caller, each, headers, loop)[0])]
    return replies, 200 if replies else 202


def _refuse_other_origins(request: Request, origin: str) -> None:
    try:
        local = is_loopback(urlsplit(origin).netloc.lower())
    except ValueError:
        local = False
    if not local and origin not in (origin_of(request), settings().url):
        raise forbidden("Pages of another origin may not call this endpoint.", "Call it from an MCP client.")


def _handle_message(caller: Caller, message: object, headers: dict[str, str], loop: bool) -> Outcome:
    if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
        return _error(None, INVALID_REQUEST, "Send a JSON-RPC 2.0 message.")
    method, params, request_id = message.get("method"), message.get("params"), message.get("id")
    is_response = method is None and ("result" in message or "error" in message)
    if is_response or (isinstance(method, str) and "id" not in message):
        identify(caller)
        named = headers.get("mcp-protocol-version", BATCHING_VERSION)
        if named not in HANDSHAKE_PROTOCOL_VERSIONS and (unknown := unsupported_protocol_version_rejection(named)):
            return _error(None, unknown.code, unknown.message, unknown.data)
        if method == "notifications/cancelled" and isinstance(params, dict) and _is_id(params.get("requestId")):
            admit(caller)
            cancel_wait(caller, params["requestId"])
        return None, 202
    if not _is_id(request_id):
        return _error(None, INVALID_REQUEST, "id must be a string or an integer.")
    if not isinstance(method, str) or not isinstance(params, dict | None):
        return _error(request_id, INVALID_REQUEST, "method must be a string, and params an object.")

    version = _version(message, headers)
    if isinstance(version, InboundLadderRejection):
        return _error(request_id, version.code, version.message, version.data)
    caller = replace(caller, request_id=request_id)
    try:
        result = run_method(caller, version, method, params, loop=loop)
        return {"jsonrpc": "2.0", "id": request_id, "result": result}, 200
    except MCPError as error:
        absent = error.code == METHOD_NOT_FOUND and version in MODERN_PROTOCOL_VERSIONS
        return _error(request_id, error.code, error.message)[0], 404 if absent else 200


def _version(message: dict[str, Any], headers: dict[str, str]) -> str | InboundLadderRejection:
    named = headers.get("mcp-protocol-version", BATCHING_VERSION)
    meta = (message.get("params") or {}).get("_meta")
    enveloped = isinstance(meta, dict) and PROTOCOL_VERSION_META_KEY in meta
    if enveloped or named in MODERN_PROTOCOL_VERSIONS:
        route = classify_inbound_request(message, headers=headers)
        return route if isinstance(route, InboundLadderRejection) else route.protocol_version
    if named in HANDSHAKE_PROTOCOL_VERSIONS:
        return named
    if message["method"] == "initialize":  # It negotiates the version in its body.
        return BATCHING_VERSION
    return unsupported_protocol_version_rejection(named) or named


def _is_id(value: object) -> TypeGuard[str | int]:
    if isinstance(value, str):
        return len(value) <= 200 and value.isprintable()
    return type(value) is int and abs(value) < 2**63


def _error(request_id: object, code: int, message: str, data: object = None) -> Outcome:
    error = {"code": code, "message": message} | ({"data": data} if data else {})
    return {"jsonrpc": "2.0", "id": request_id, "error": error}, ERROR_CODE_HTTP_STATUS.get(code, 400)
