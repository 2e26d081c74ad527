"""The application behind `/api/`. It has no cookies, forms or redirects, and all that it says is JSON."""

import importlib
import pkgutil
from types import ModuleType

from flask import Blueprint, Flask, request
from flask.sessions import NullSession, SessionInterface
from werkzeug.exceptions import HTTPException

from app.core.refusals import Refusal
from app.http import rest
from app.http.bearer import MAX_BODY_BYTES, error_response, refusal_response
from app.http.bodies import BoundedRequest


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
    register_blueprints(api, rest)
    api.register_error_handler(Refusal, lambda refusal: refusal_response(refusal, request))
    api.register_error_handler(HTTPException, lambda error: error_response(error, request))
    return api
