"""Calling a server's REST API."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPResponse
from typing import IO
from urllib.parse import urlencode

from app.cli.credentials import TOKEN, expire_saved_token, saved_token, server_url, signed_out
from app.cli.exchange import TIMEOUT, read_json, request, unreachable
from app.cli.failures import Json, Refused

# Between long polls, since a server that is busy or stopping ends them at once.
POLL_GAP_SECONDS = 0.5
LARGEST_PAGE = 200


@dataclass(frozen=True)
class Server:
    """A Dibs server and a bearer token for it. With no token, the saved login is used and kept fresh."""

    url: str
    token: str | None = None
    timeout: float = TIMEOUT

    @classmethod
    def configured(cls) -> "Server":
        return cls(server_url(), os.environ.get("DIBS_TOKEN", "").strip() or None)

    def bearer(self) -> str:
        return self.token or saved_token(self.url)

    def call(self, method: str, path: str, arguments: Json | None = None) -> Json:
        """Call a route under /api/v1. Arguments that are None are left out; a refusal raises Refused."""
        if method == "GET":
            with self._send(method, path, arguments) as response:
                return read_json(response)
        body = json.dumps(_given(arguments)).encode()
        with self._send(method, path, None, body, "application/json") as response:
            return read_json(response)

    def pages(self, path: str, name: str, arguments: Json, limit: int | None = None) -> Json:
        """A list's first `limit` entries, or all of them, as if they had come in one reply."""
        entries: list[Json] = []
        cursor = None
        while True:
            size = min(LARGEST_PAGE, limit - len(entries)) if limit else LARGEST_PAGE
            reply = self.call("GET", path, arguments | {"limit": size, "cursor": cursor})
            entries += reply.get(name, [])
            if not (cursor := reply.get("nextCursor")) or len(entries) == limit:
                return reply | {name: entries}

    def upload(
        self, path: str, body: bytes | IO[bytes], query: Json | None = None, kind: str = "application/octet-stream"
    ) -> Json:
        with self._send("POST", path, query, body, kind) as response:
            return read_json(response)

    def download(self, path: str, into: IO[bytes], query: Json | None = None) -> None:
        for chunk in self._chunks(path, query):
            into.write(chunk)

    def _chunks(self, path: str, query: Json | None) -> Iterator[bytes]:
        with self._send("GET", path, query) as response:
            yield from iter(lambda: response.read(1 << 16), b"")
            if response.length:
                raise unreachable(self.url, "the download was cut short")

    @contextmanager
    def _send(
        self, method: str, path: str, query: Json | None, body: bytes | IO[bytes] | None = None, kind: str | None = None
    ) -> Iterator[HTTPResponse]:
        url = f"{self.url}/api/v1{path}"
        if pairs := {name: _as_text(value) for name, value in _given(query).items()}:
            url += "?" + urlencode(pairs)
        for may_refresh in (not self.token, False):
            if not TOKEN.fullmatch(token := self.bearer()):
                raise signed_out("The token holds a space or a character that no token has.")
            headers = {"Authorization": f"Bearer {token}"} | ({"Content-Type": kind} if kind else {})
            if body is not None and not isinstance(body, bytes):  # A file is sent as it is read.
                headers["Content-Length"] = str(body.seek(0, os.SEEK_END))
                body.seek(0)
            with request(method, url, body, headers, self.timeout) as response:
                if response.status < 300:
                    yield response
                    return
                if response.status != 401:
                    reply = read_json(response)
                    raise Refused(reply) if "code" in reply else unreachable(url, f"HTTP {response.status}")
            if not (may_refresh and expire_saved_token(self.url, token)):
                raise signed_out(f"{self.url} does not accept this token.")


def _given(arguments: Json | None) -> Json:
    return {name: value for name, value in (arguments or {}).items() if value is not None}


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
