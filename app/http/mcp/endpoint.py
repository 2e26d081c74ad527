"""MCP over Streamable HTTP: stateless, and always plain JSON."""

import logging
from collections.abc import Iterable
from http.client import responses
from typing import Any
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Request
from mcp.shared.exceptions import MCPError
from mcp.shared.inbound import (
    ERROR_CODE_HTTP_STATUS,
    InboundLadderRejection,
    classify_inbound_request,
    unsupported_protocol_version_rejection,
)
from mcp_types import INVALID_REQUEST, METHOD_NOT_FOUND, PARSE_ERROR, PROTOCOL_VERSION_META_KEY
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS
from werkzeug.exceptions import HTTPException, InternalServerError

from app.change import identify
from app.core.actors import Caller
from app.core.refusals import Refusal, forbidden
from app.core.replies import to_json
from app.core.settings import settings
from app.http.bearer import MAX_BODY_BYTES, bearer_caller, decoded, error_response, origin_of, refusal_response
from app.http.bodies import BoundedRequest
from app.http.gate import is_loopback
from app.http.mcp.methods import answer

log = logging.getLogger(__name__)

PATHS = ("/api/mcp", "/api/mcp/")
BATCHING_VERSION = "2025-03-26"  # Also what a request with no version header speaks.
MAX_BATCH = 20
_ROUTING = {
    "mcp-protocol-version": "HTTP_MCP_PROTOCOL_VERSION",
    "mcp-method": "HTTP_MCP_METHOD",
    "mcp-name": "HTTP_MCP_NAME",
}

Answer = tuple[dict[str, Any] | None, int]


def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Plain WSGI: for one address and no cookies, Flask's routing and contexts would be a sixth of a call."""
    request = BoundedRequest(environ)
    request.max_content_length = MAX_BODY_BYTES
    try:
        reply, status = _answer(request)
        body = to_json(reply) if reply else b""
    except Refusal as refusal:
        return refusal_response(refusal, request)(environ, start_response)
    except HTTPException as error:
        return error_response(error, request)(environ, start_response)
    except Exception:
        log.exception("An MCP request failed.")
        return error_response(InternalServerError(), request)(environ, start_response)
    headers = [("Content-Type", "application/json"), ("Content-Length", str(len(body)))]
    start_response(f"{status} {responses[status]}", [*headers, ("Allow", "POST")] if status == 405 else headers)
    return [] if request.method == "HEAD" else [body]


def _answer(request: Request) -> tuple[object, int]:
    environ = request.environ
    if origin := environ.get("HTTP_ORIGIN"):
        _refuse_foreign(request, origin)
    caller = bearer_caller(request)  # Each message is counted by itself.
    if request.method != "POST":
        identify(caller)
        return _error(None, INVALID_REQUEST, "Send JSON-RPC by POST.")[0], 405
    try:
        message = decoded(request)
    except ValueError:
        return _error(None, PARSE_ERROR, "The body is not JSON.")

    headers = {name: environ[key] for name, key in _ROUTING.items() if key in environ}
    if not isinstance(message, list):
        return _handle(caller, message, headers)
    if headers.get("mcp-protocol-version", BATCHING_VERSION) != BATCHING_VERSION or not 0 < len(message) <= MAX_BATCH:
        return _error(None, INVALID_REQUEST, f"Only {BATCHING_VERSION} has batches, of 1 to {MAX_BATCH}.")
    replies = [reply for each in message if (reply := _handle(caller, each, headers)[0])]
    return replies, 200 if replies else 202


def _refuse_foreign(request: Request, origin: str) -> None:
    try:
        local = is_loopback(urlsplit(origin).netloc.lower())
    except ValueError:
        local = False
    if not local and origin not in (origin_of(request), settings().url):
        raise forbidden("Pages of another origin may not call this endpoint.", "Call it from an MCP client.")


def _handle(caller: Caller, message: Any, headers: dict[str, str]) -> Answer:
    if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
        return _error(None, INVALID_REQUEST, "Send a JSON-RPC 2.0 message.")
    method, params, request_id = message.get("method"), message.get("params"), message.get("id")
    is_response = method is None and ("result" in message or "error" in message)
    if is_response or (isinstance(method, str) and "id" not in message):
        identify(caller)
        named = headers.get("mcp-protocol-version", BATCHING_VERSION)
        if named not in HANDSHAKE_PROTOCOL_VERSIONS and (unknown := unsupported_protocol_version_rejection(named)):
            return _error(None, unknown.code, unknown.message, unknown.data)
        return None, 202
    if not _is_id(request_id):
        return _error(None, INVALID_REQUEST, "id must be a string or an integer.")
    if not isinstance(method, str) or not isinstance(params, dict | None):
        return _error(request_id, INVALID_REQUEST, "method must be a string, and params an object.")

    version = _version(message, headers)
    if isinstance(version, InboundLadderRejection):
        return _error(request_id, version.code, version.message, version.data)
    try:
        return {"jsonrpc": "2.0", "id": request_id, "result": answer(caller, version, method, params)}, 200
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
    if message["method"] == "initialize":  # It agrees on a version in its body.
        return BATCHING_VERSION
    return unsupported_protocol_version_rejection(named) or named


def _is_id(value: object) -> bool:
    if isinstance(value, str):
        return len(value) <= 200 and value.isprintable()
    return type(value) is int and abs(value) < 2**63


def _error(request_id: object, code: int, message: str, data: object = None) -> Answer:
    error = {"code": code, "message": message} | ({"data": data} if data else {})
    return {"jsonrpc": "2.0", "id": request_id, "error": error}, ERROR_CODE_HTTP_STATUS.get(code, 400)
