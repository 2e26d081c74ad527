"""The port, and the process that runs gunicorn on it and the worker beside it."""

import errno
import http.client
import json
import math
import os
import socket
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

from app.core.dibs_launcher import python_module
from app.local.child import Child
from app.local.failure import Failure
from app.local.folder import DataFolder
from app.local.locks import wait_until
from app.local.programs import SOURCE_ROOT

PAIRING_VARIABLE = "EMBEDDED_SHOW_PAIRING_CODE"
"""Asks the starting web server to report a pairing code too."""


def listen(host: str, port: int) -> socket.socket:
    """We hold the port, not gunicorn: a taken one shows at once, and callers queue during a restart."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
        return socket.create_server(address, family=family, backlog=2048, dualstack_ipv6=host == "::")
    except (socket.gaierror, UnicodeError) as error:
        raise Failure(f"--host {host} is not an address: try 127.0.0.1, or 0.0.0.0 for all.") from error
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Failure(f"Port {port} is taken: stop what uses it, or choose another with --port.") from error
        reason = os.strerror(error.errno or 0)
        raise Failure(f"Cannot listen on {host}, port {port} ({reason}): change --host or --port.") from error


def web_server(folder: DataFolder, listener: socket.socket, env: Mapping[str, str]) -> Child:
    options = ["--config", "python:app.gunicorn_config", "--bind", f"fd://{listener.fileno()}"]
    return Child(
        "The web server",
        [*python_module("app.local.launcher"), *options, "wsgi:app"],
        folder.pid_file("web"),
        cwd=SOURCE_ROOT,
        env={**env, "DIBS_DATA": str(folder.path)},
        ready=lambda: _serves(listener),
        stop_seconds=15,  # Gunicorn may take 10, and then the worker 3.
        pass_fds=[listener.fileno()],
    )


def first_start(folder: DataFolder, web: Child, start_stores: Callable[[], None]) -> dict[str, Any]:
    """Start it, and return what it reports once the database is up to date, however long that takes.

    `start_stores` runs while it loads its code. Postgres's own files cannot tell it when to go on, because after a
    crash they still say "ready".
    """
    report = folder.report
    report.write_text("")
    folder.stores_starting.touch()
    try:
        web.spawn()
        start_stores()
        folder.stores_starting.unlink()
        wait_until(lambda: web.pid is None or report.read_text().endswith("\n"), math.inf)
        found: dict[str, Any] = json.loads(report.read_text() or "{}")
    finally:
        report.unlink()
    if "link" not in found:
        raise Failure(found.get("failure", "The web server did not start; its messages are above."))
    return found


def _serves(listener: socket.socket) -> bool:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    try:
        with closing(http.client.HTTPConnection(host, port, timeout=2)) as connection:
            connection.request("GET", "/readyz", headers={"Host": f"localhost:{port}"})
            return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False
