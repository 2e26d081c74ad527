"""The whole web server: pages and OAuth, with the API beside them."""

import logging
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask
from flask_wtf import CSRFProtect

from app.core.observe.requests import observed
from app.core.settings import unknown_settings
from app.db import orm
from app.db.secrets import signing_key
from app.http import oauth, pages
from app.http.api import create_api, register_blueprints
from app.http.bearer import MAX_BODY_BYTES
from app.http.bodies import BoundedRequest
from app.http.gate import guarded
from app.http.page_headers import with_page_headers
from app.http.pages import resends, templating, visitor
from app.http.pages.port_keys import taking_passes
from app.http.pages.workspace_prefix import mounted
from app.http.serving import ensure_serving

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
    register_blueprints(site, pages, oauth)
    resends.install(site)
    api = site.extensions["api"] = create_api()
    both = _by_path(api.wsgi_app, with_page_headers(taking_passes(mounted(site.wsgi_app))))
    site.wsgi_app = observed(guarded(both))  # type: ignore[assignment]
    return site


def _by_path(api: WSGIApplication, site: WSGIApplication) -> WSGIApplication:
    """The API is a Flask application of its own, so that agents' calls skip cookies and CSRF checks."""

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        ensure_serving()
        application = api if environ["PATH_INFO"].startswith("/api/") else site
        return application(environ, start_response)

    return serve
