"""How a command reaches Dibs over MCP."""

import hmac
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any, NamedTuple

from app.cli.credentials import saved_login
from app.cli.exchange import request
from app.cli.failures import Refused
from app.cli.server import Server
from app.core.mcp_addresses import LOOP_PATH


class Endpoint(NamedTuple):
    url: str
    token: str


@contextmanager
def mcp_endpoint(server: Server) -> Iterator[Endpoint]:
    """A browser login's token expires in mid-task, so it is swapped in by a relay on loopback."""
    if server.token or not saved_login().get("refreshToken"):
        yield Endpoint(f"{server.url}{LOOP_PATH}", server.bearer())
        return
    key = secrets.token_urlsafe()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Relay, server, key)) as relay:
        Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield Endpoint(f"http://127.0.0.1:{relay.server_port}{LOOP_PATH}", key)
        finally:
            relay.shutdown()


class _Relay(BaseHTTPRequestHandler):
    def __init__(self, dibs: Server, key: str, *connection: Any) -> None:
        self.dibs, self.key = dibs, key
        super().__init__(*connection)

    def do_GET(self) -> None:
        self.send_error(405)

    def do_POST(self) -> None:
        if not hmac.compare_digest(self.headers.get("Authorization", "").encode(), f"Bearer {self.key}".encode()):
            self.send_error(403)
            return
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        passed = ("accept", "content-type")
        headers = {k: v for k, v in self.headers.items() if k.lower() in passed or k.lower().startswith("mcp-")}
        try:
            headers["Authorization"] = f"Bearer {self.dibs.bearer()}"
            with request("POST", f"{self.dibs.url}{LOOP_PATH}", body, headers) as response:
                reply = response.read()
        except Refused as refusal:
            self.send_error(502, explain=refusal.message)
            return
        self.send_response(response.status)
        self.send_header("Content-Type", response.headers.get_content_type())
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, format: str, *args: Any) -> None:
        """The runner's output is for its commands."""
