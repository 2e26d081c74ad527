"""Browsers send a host's cookies to all its ports, but keep storage apart for each. That holds over HTTPS too.

So a sign-in is sealed to a key in that storage, and the cookie alone opens nothing.
Scripts and forms send the key (static/js/port-key.js), and so does a navigation, by way of the service worker. Where
there is no worker, a small page trades the key for a pass that lasts a minute, and asks again with that in the address.
"""

import hmac
import re
import time
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Response, make_response, render_template, request

from app.core.ids import hashed
from app.db.secrets import signed
from app.http.gate import is_loopback

PASS_SECONDS = 60
_PASS_IN_QUERY = re.compile(r"(?:^|&)port_pass=((?:[0-9]{1,12}\.[0-9a-f]+)?)\Z")


def port_suffix(host: str) -> str:
    """For a cookie's name, so that a restored copy on another port does not take its place."""
    port = host.rpartition(":")[2]
    return f"_{port}" if is_loopback(host) and port.isdigit() else ""


def seal() -> str:
    """What a new sign-in's secret begins with. A browser without scripts has no key, and gets none."""
    return _seal_of(key) if (key := _sent_key()) else ""


def has_key(secret: str) -> bool:
    """Whether the request shows the key that this cookie is sealed to, if it is sealed."""
    sealed, dot, _ = secret.partition(".")
    return not dot or hmac.compare_digest(f"{sealed}.".encode(), _seal_of(_sent_key()).encode())


def new_pass(secret: str) -> str:
    return _pass_for(secret, int(time.time()) + PASS_SECONDS)


def image_pass(secret: str, path: str) -> str:
    """An `img` can send no key. Its pass opens that one address, and lasts, so that a refresh loads nothing again."""
    return f"0.{signed(f'image-pass:{path}:{secret}')}"


def sent_pass() -> str | None:
    """Empty if the browser asked for one and had no key to show."""
    sent: str | None = request.environ.get("dibs.port_pass")
    return sent


def has_pass(secret: str) -> bool:
    sent = sent_pass() or ""
    expires = int(sent.partition(".")[0] or 0)
    if not expires:
        return hmac.compare_digest(sent, image_pass(secret, request.path))
    return expires > time.time() and hmac.compare_digest(sent, _pass_for(secret, expires))


def ask_for_pass() -> Response:
    return make_response(render_template("layouts/port_pass.html"), 401, {"Cache-Control": "no-store"})


def taking_passes(site: WSGIApplication) -> WSGIApplication:
    """Takes the pass out of the query, so that no page copies it into a link."""

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if found := _PASS_IN_QUERY.search(environ.get("QUERY_STRING", "")):
            environ["dibs.port_pass"], environ["QUERY_STRING"] = found[1], found.string[: found.start()]
        return site(environ, start_response)

    return serve


def _sent_key() -> str:
    # The browser sets the second header itself, only on a GET that opens a page, which no other origin can read.
    sent = request.headers.get("X-Dibs-Port-Key") or request.headers.get("Service-Worker-Navigation-Preload")
    return sent or request.form.get("port_key", "")


def _seal_of(key: str) -> str:
    return hashed(key).hex()[:32] + "."


def _pass_for(secret: str, expires: int) -> str:
    return f"{expires}.{signed(f'port-pass:{expires}:{secret}')}"
