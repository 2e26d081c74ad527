"""The whole web server: pages and OAuth, with the API beside them."""

import logging
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask
from flask_wtf import CSRFProtect

from app import oauth, web
from app.api import create_api, register_blueprints
from app.bearer import MAX_BODY_BYTES
from app.bodies import BoundedRequest
from app.gate import guarded
from app.mcp import endpoint
from app.observe.requests import observed
from app.page_headers import with_page_headers
from app.serving import ensure_serving
from app.settings import unknown_settings
from app.store import orm
from app.store.secrets import signing_key
from app.web import templating, visitor

log = logging.getLogger(__name__)


def create_app() -> Flask:
    for sentence in unknown_settings():
        log.warning(sentence)
    site = Flask("app", static_folder=None)
    site.config.update(
        SECRET_KEY=signing_key(),
        MAX_CONTENT_LENGTH=MAX_BODY_BYTES,
        WTF_CSRF_TIME_LIMIT=None,  # An Inbox may be left open for days.
    )
    site.request_class = BoundedRequest
    site.session_interface = visitor.FormSessions()
    orm.attach(site)
    CSRFProtect(site)
    templating.install(site)
    register_blueprints(site, web, oauth)
    api = site.extensions["api"] = create_api()
    front = _front(api.wsgi_app, with_page_headers(site.wsgi_app))
    site.wsgi_app = observed(guarded(front))  # type: ignore[assignment]
    return site


def _front(api: WSGIApplication, site: WSGIApplication) -> WSGIApplication:
    def front(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        ensure_serving()
        path = environ["PATH_INFO"]
        door = endpoint.serve if path in endpoint.PATHS else api if path.startswith("/api/") else site
        return door(environ, start_response)

    return front
