"""Serving every page under its workspace's prefix, such as `/w/workshop-3`.

Routes, templates and redirects use short paths, such as `/board`. The prefix is taken off each request and put on each
link, form and redirect of the reply, so no page can forget it. Scripts get it from static/js/server.js.
"""

import re
from collections.abc import Iterable
from urllib.parse import quote
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Blueprint, Response, g, request

from app.core.workspace_paths import PREFIX

routes = Blueprint("workspace_prefix", __name__)

_IN_NO_WORKSPACE = (
    r"w|api|assets|oauth|\.well-known|healthz|readyz|metrics|manifest\.webmanifest|offline|sw|sw\.js|port-pass"
    r"|sign-in|sign-out|forgot|reset|welcome|join|pair|unsubscribe|workspaces"
)
_BEFORE_SHORT_PATH = rf'(?=/(?!/|(?:{_IN_NO_WORKSPACE})(?:[/?#"]|\Z)))'
_SHORT_PATH = re.compile(_BEFORE_SHORT_PATH)
# Text cannot pass for one of these tags, since its `<` is escaped, nor a value for an attribute, since its `"` is.
_UP_TO_SHORT_PATH = re.compile(
    rf'<(?:a|form|button)(?:\s++[\w-]++(?:="[^"]*+")?+)*?\s++(?:href|action|formaction)="{_BEFORE_SHORT_PATH}'
)


def mounted(site: WSGIApplication) -> WSGIApplication:
    """Behind it, `request.script_root` is the prefix and `request.path` the rest."""

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if prefix := PREFIX.match(environ["PATH_INFO"]):
            environ["SCRIPT_NAME"], environ["PATH_INFO"] = prefix[0], environ["PATH_INFO"][prefix.end() :] or "/"
        return site(environ, start_response)

    return serve


def named_workspace() -> int | None:
    """None at a short address."""
    prefix = PREFIX.match(request.script_root)
    return int(prefix[1]) if prefix else None


def is_in_a_workspace(path: str) -> bool:
    return _SHORT_PATH.match(path) is not None


def prefixed(path: str) -> str:
    """A short path, in this request's workspace. Any other address comes back as it is."""
    return request.script_root + path if is_in_a_workspace(path) else path


def short_address() -> str:
    """This request's path and query, without the prefix."""
    return quote(request.path) + (f"?{query}" if (query := request.query_string.decode("latin-1")) else "")


@routes.after_app_request
def _prefix_links(response: Response) -> Response:
    # Without a caller, the page is one that says the visitor has no such workspace, and its links must lead away.
    if request.script_root and "caller" in g and response.mimetype == "text/html" and not response.is_streamed:
        response.set_data(_UP_TO_SHORT_PATH.sub(rf"\g<0>{request.script_root}", response.get_data(as_text=True)))
    return response
