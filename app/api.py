"""The application behind `/api/`. It has no cookies, forms or redirects, and all that it says is JSON."""

import importlib
import pkgutil
from types import ModuleType

from flask import Blueprint, Flask, Response, request
from flask.sessions import NullSession, SessionInterface
from werkzeug.exceptions import HTTPException

from app import mcp, rest
from app.bearer import MAX_BODY_BYTES, refusal_response
from app.bodies import BoundedRequest
from app.refusals import Code, Refusal, invalid, not_found


class _NoSession(SessionInterface):
    _none = NullSession()

    def open_session(self, app: Flask, request: object) -> NullSession:
        return self._none


def register_blueprints(application: Flask, *packages: ModuleType) -> None:
    """Every module's `routes`."""
    for package in packages:
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            blueprint = getattr(importlib.import_module(found.name), "routes", None)
            if isinstance(blueprint, Blueprint) and blueprint.import_name == found.name:
                application.register_blueprint(blueprint)


def create_api() -> Flask:
    api = Flask(__name__, static_folder=None)
    api.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    api.request_class = BoundedRequest
    api.session_interface = _NoSession()
    api.url_map.merge_slashes = False
    register_blueprints(api, mcp, rest)
    api.register_error_handler(Refusal, lambda refusal: refusal_response(refusal, request))
    api.register_error_handler(HTTPException, _http_error)
    return api


def _http_error(error: HTTPException) -> Response:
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
