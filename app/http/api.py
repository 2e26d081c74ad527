"""The Flask application behind `/api/`: MCP and REST. It has no cookies, forms or redirects, and replies in JSON."""

import importlib
import pkgutil
from functools import lru_cache
from types import ModuleType

from flask import Blueprint, Flask, Request, request
from flask.sessions import NullSession, SessionInterface
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, MapAdapter

from app.core.refusals import Refusal
from app.http import mcp, rest
from app.http.bearer import MAX_BODY_BYTES, error_response, refusal_response
from app.http.bodies import BoundedRequest


class _NoSession(SessionInterface):
    _none = NullSession()

    def open_session(self, app: Flask, request: object) -> NullSession:
        return self._none


class _Api(Flask):
    def create_url_adapter(self, request: Request | None) -> MapAdapter | None:
        """No route here depends on the host and none builds a URL, so requests for one path share an adapter."""
        return _url_adapter(self.url_map, request.path, request.method) if request else None


@lru_cache(maxsize=256)
def _url_adapter(url_map: Map, path: str, method: str) -> MapAdapter:
    return url_map.bind("", path_info=path, default_method=method)


def register_blueprints(application: Flask, *packages: ModuleType) -> None:
    """Register the blueprint called `routes` of every module in these packages."""
    for package in packages:
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            blueprint = getattr(importlib.import_module(found.name), "routes", None)
            if isinstance(blueprint, Blueprint) and blueprint.import_name == found.name:
                application.register_blueprint(blueprint)


def create_api() -> Flask:
    api = _Api(__name__, static_folder=None)
    api.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    api.request_class = BoundedRequest
    api.session_interface = _NoSession()
    api.url_map.merge_slashes = False
    register_blueprints(api, mcp, rest)
    api.register_error_handler(Refusal, lambda refusal: refusal_response(refusal, request))
    api.register_error_handler(HTTPException, lambda error: error_response(error, request))
    return api
