"""What a client calls by itself: discovery, registration, tokens and revocation. None of it reads a cookie."""

from flask import Blueprint, Response, jsonify, request
from werkzeug.exceptions import RequestEntityTooLarge

from app.accounts.grants import SCOPES
from app.core.actors import Scope
from app.core.mcp_addresses import LOOP_PATH, MCP_PATH
from app.core.refusals import Refusal
from app.core.settings import settings
from app.http.bearer import origin_of
from app.http.mcp.methods import SERVER_INFO
from app.http.mcp.tools import TOOLS, listed
from app.http.oauth.clients import AUTH_METHODS, GRANT_TYPES
from app.http.oauth.protocol import server

routes = Blueprint("oauth", __name__)
routes.record_once(lambda state: state.app.extensions["csrf"].exempt(routes))

MAX_BODY_BYTES = 64 * 1024


@routes.before_request
def _limit_body() -> None:
    request.max_content_length = MAX_BODY_BYTES


@routes.after_request
def _open_to_browser_clients(response: Response) -> Response:
    response.headers["Access-Control-Allow-Origin"] = "*"
    response.headers["Access-Control-Allow-Headers"] = "Authorization, Content-Type, MCP-Protocol-Version"
    response.headers["Cache-Control"] = "no-store"
    return response


@routes.errorhandler(Refusal)
def _not_now(refusal: Refusal) -> Response:
    """Reply with a temporary error, since any other would make the client throw its tokens away."""
    response = jsonify(error="temporarily_unavailable", error_description=f"{refusal.message} {refusal.hint}")
    response.status_code, response.retry_after = refusal.status, refusal.fields.get("retryAfterSeconds")
    return response


@routes.after_request
def _refuse_unknown_client_with_401(response: Response) -> Response:
    """Authlib answers 400. Claude.ai registers again only after a 401, as it must once its registration is pruned."""
    if response.status_code == 400 and (response.get_json(silent=True) or {}).get("error") == "invalid_client":
        response.status_code = 401
        response.headers["WWW-Authenticate"] = 'Basic realm="Dibs", error="invalid_client"'
    return response


@routes.errorhandler(RequestEntityTooLarge)
def _too_large(_error: RequestEntityTooLarge) -> tuple[Response, int]:
    return jsonify(error="invalid_request", error_description=f"The body is over {MAX_BODY_BYTES // 1024} KiB."), 413


# Addresses are built from the request's own, which the gate has checked: a client that was given `localhost`
# refuses to be told `127.0.0.1`.
@routes.get("/.well-known/oauth-protected-resource")
@routes.get(f"/.well-known/oauth-protected-resource{MCP_PATH}", strict_slashes=False)
@routes.get(f"/.well-known/oauth-protected-resource{LOOP_PATH}", strict_slashes=False)
def resource_metadata() -> Response:
    origin = origin_of(request)
    return jsonify(
        resource=origin + (LOOP_PATH if LOOP_PATH in request.path else MCP_PATH),
        resource_name="Dibs",
        authorization_servers=[origin],
        scopes_supported=SCOPES,
        bearer_methods_supported=["header"],
    )


@routes.get("/.well-known/oauth-authorization-server")
def server_metadata() -> Response:
    origin = origin_of(request)
    return jsonify(
        issuer=origin,
        authorization_endpoint=f"{origin}/oauth/authorize",
        token_endpoint=f"{origin}/oauth/token",
        registration_endpoint=f"{origin}/oauth/register",
        revocation_endpoint=f"{origin}/oauth/revoke",
        scopes_supported=[*SCOPES, "offline_access"],
        response_types_supported=["code"],
        response_modes_supported=["query"],
        grant_types_supported=GRANT_TYPES,
        code_challenge_methods_supported=["S256"],
        token_endpoint_auth_methods_supported=AUTH_METHODS,
        revocation_endpoint_auth_methods_supported=AUTH_METHODS,
        authorization_response_iss_parameter_supported=True,
        # Clients that see this stop registering, which would end sign-in on a server that has no internet.
        client_id_metadata_document_supported=settings().advertise_client_documents,
    )


@routes.get("/.well-known/mcp.json")
def server_card() -> Response:
    origin = origin_of(request)
    return jsonify(
        **SERVER_INFO,
        description="A task board that AI agents and people share.",
        endpoint=origin + MCP_PATH,
        transport="streamable-http",
        authentication={
            "type": "oauth2",
            "resourceMetadata": f"{origin}/.well-known/oauth-protected-resource{MCP_PATH}",
            "scopes": SCOPES,
        },
        openapi=f"{origin}/api/v1/openapi.json",
        tools=[tool | {"scope": TOOLS[tool["name"]].scope.label} for tool in listed(Scope.OWNER)],
    )


@routes.post("/oauth/register")
def register() -> Response:
    return server.create_endpoint_response("client_registration")


@routes.post("/oauth/token")
def token() -> Response:
    return server.create_token_response()


@routes.post("/oauth/revoke")
def revoke() -> Response:
    return server.create_endpoint_response("revocation")
