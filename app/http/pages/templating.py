"""What every template can use, and how pages go over the wire."""

import gzip
import threading
from collections.abc import MutableMapping
from typing import Any

from flask import Flask, Response, request
from flask.templating import DispatchingJinjaLoader
from jinja2 import Environment, Template

from app.core.workspace_paths import workspace_path
from app.http.pages import assets, edits, markup, times, widgets, wording


class _CompilesOnce(DispatchingJinjaLoader):
    """After a restart, every open page asks at once, and each thread would compile the same templates."""

    def __init__(self, app: Flask) -> None:
        super().__init__(app)
        self._lock = threading.Lock()
        self._compiled: dict[str, Template] = {}

    def load(self, environment: Environment, name: str, globals: MutableMapping[str, Any] | None = None) -> Template:
        with self._lock:
            if name not in self._compiled:
                self._compiled[name] = super().load(environment, name, globals)
            return self._compiled[name]


def install(app: Flask) -> None:
    jinja = app.jinja_env
    jinja.loader = _CompilesOnce(app)
    jinja.trim_blocks = jinja.lstrip_blocks = True
    jinja.globals.update(asset=assets.asset, icon=widgets.icon, attrs=widgets.attrs, now=times.now)
    jinja.globals.update(workspace_path=workspace_path)
    jinja.filters.update(
        markdown=markup.markdown,
        ago=times.ago,
        left=times.left,
        day=times.day,
        duration=times.duration,
        worked=times.worked,
        fingerprint=edits.fingerprint,
        hue=widgets.hue,
        initials=widgets.initials,
        spoken=wording.spoken,
        plural=widgets.plural,
    )
    jinja.tests.update(web_address=widgets.is_web_address)
    app.register_blueprint(assets.blueprint)
    app.after_request(_compress)


def _compress(response: Response) -> Response:
    if response.mimetype != "text/html" or response.is_streamed:
        return response
    response.vary.add("Accept-Encoding")
    # Another site could learn a secret from the compressed size of pages that it makes the browser load.
    if request.accept_encodings["gzip"] and request.headers.get("Sec-Fetch-Site") != "cross-site":
        response.set_data(gzip.compress(response.get_data(), compresslevel=2))
        response.content_encoding = "gzip"
    return response
