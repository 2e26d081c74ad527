"""What MCP and REST share: a bearer token and JSON in, JSON out."""

import json
import socket
from functools import partial

from flask import Request, Response
from werkzeug.exceptions import HTTPException

from app.accounts.grants import SCOPES
from app.accounts.tokens import bearer_of
from app.accounts.usage import admit
from app.core.actors import Caller
from app.core.ids import hashed
from app.core.mcp_addresses import LOOP_PATH, MCP_PATH
from app.core.observe.requests import refused_at_door
from app.core.refusals import Code, Refusal, invalid, not_found, unauthorized
from app.core.replies import fitted

MAX_BODY_BYTES = 4 * 1024 * 1024


def bearer_token(request: Request) -> str:
    scheme, _, token = request.environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise unauthorized()
    return str(token.strip())


def caller_of(request: Request) -> Caller:
    """The caller of a REST request. This counts as one call against the connection's rate limit."""
    caller = bearer_caller(request)
    admit(caller)
    return caller


def bearer_caller(request: Request) -> Caller:
    token_hash = hashed(bearer_token(request))
    workspace_id, actor_id = bearer_of(token_hash)
    return Caller(workspace_id, actor_id, token_hash, origin_of(request), partial(hung_up, request.environ))


def origin_of(request: Request) -> str:
    return f"{request.environ['wsgi.url_scheme']}://{request.environ.get('HTTP_HOST', 'localhost')}"


def hung_up(environ: dict[str, object]) -> bool:
    """Whether the client has closed its end of the connection."""
    client = environ.get("gunicorn.socket")
    try:
        return (
            isinstance(client, socket.socket)
            and socket.socket.recv(client, 1, socket.MSG_PEEK | socket.MSG_DONTWAIT) == b""
        )
    except BlockingIOError:
        return False
    except OSError:
        return True


def decoded(request: Request) -> object:
    """Raises ValueError. The standard decoder lets half a surrogate through, for a refusal that names its field."""
    try:
        return json.loads(request.get_data(cache=False) or b"{}")
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def json_response(body: str | bytes, status: int = 200) -> Response:
    return Response(body, status, content_type="application/json")


def refusal_response(refusal: Refusal, request: Request) -> Response:
    refused_at_door(refusal)
    response = json_response(fitted(refusal.reply())[1], refusal.status)
    resource = LOOP_PATH if request.path.startswith(LOOP_PATH) else MCP_PATH  # Clients compare it with their address.
    challenge = f'Bearer resource_metadata="{origin_of(request)}/.well-known/oauth-protected-resource{resource}"'
    if refusal.code is Code.UNAUTHORIZED:
        error = ', error="invalid_token"' if "Authorization" in request.headers else ""
        response.headers["WWW-Authenticate"] = f'{challenge}, scope="{" ".join(SCOPES)}"{error}'
    if scope := refusal.fields.get("requiredScope"):
        response.headers["WWW-Authenticate"] = f'{challenge}, error="insufficient_scope", scope="{scope}"'
    if refusal.code in (Code.RATE_LIMITED, Code.UNAVAILABLE):
        response.headers["Retry-After"] = str(refusal.fields["retryAfterSeconds"])
    return response


def error_response(error: HTTPException, request: Request) -> Response:
    match error.code:
        case 404:
            refusal = not_found("path", "There is nothing at this address.", "See /api/v1/openapi.json.")
        case 405:
            refusal = invalid("method", f"This address takes no {request.method}.", "See /api/v1/openapi.json.")
        case 413:
            limit = (request.max_content_length or 0) // 2**20
            refusal = invalid("body", f"The body is over {limit} MiB.", "Send less at a time.")
        case 500:
            refusal = Refusal(Code.UNAVAILABLE, "Dibs met a fault of its own.", "See its log.", retryAfterSeconds=10)
        case _:
            refusal = invalid("body", f"{error.name}.", "Correct the request and resend.")
    response = refusal_response(refusal, request)
    response.status_code = error.code or 500
    response.headers.extend((name, value) for name, value in error.get_headers() if name == "Allow")
    return response
