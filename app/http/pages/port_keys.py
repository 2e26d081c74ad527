"""Browsers send a cookie for localhost to every port, but keep storage apart for each.

So a sign-in there is tied to a key in that storage (static/js/port-key.js), and another program that is handed the
cookie cannot send a form with it.
"""

import hmac

from flask import request

from app.core.ids import hashed
from app.http.gate import is_loopback


def port_suffix(host: str) -> str:
    """For a cookie's name, so that a restored copy on another port does not take its place."""
    port = host.rpartition(":")[2]
    return f"_{port}" if is_loopback(host) and port.isdigit() else ""


def seal() -> str:
    """What a new sign-in's secret begins with. A browser without scripts has no key, and gets none."""
    return _seal_of(key) if is_loopback(request.host) and (key := _shown()) else ""


def may_use(secret: str) -> bool:
    """A page is opened before any script runs, so only writes can be asked for the key."""
    sealed, dot, _ = secret.partition(".")
    if not dot or request.method in ("GET", "HEAD"):
        return True
    return hmac.compare_digest(f"{sealed}.".encode(), _seal_of(_shown()).encode())


def _shown() -> str:
    return request.headers.get("X-Dibs-Port-Key") or request.form.get("port_key", "")


def _seal_of(key: str) -> str:
    return hashed(key).hex()[:32] + "."
