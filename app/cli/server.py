"""The REST client, on the standard library alone because a hook cannot wait for a larger one to load."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPException, HTTPResponse
from typing import IO, Any
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request

from app.cli import private
from app.cli.failures import Json, Refused

DEFAULT_URL = "http://localhost:7420"
LOOPBACK = ("localhost", "127.0.0.1", "::1")
LONGEST_WAIT = 50
# Between long polls, since a server that is busy or stopping ends them at once.
BREATH = 0.5
LARGEST_PAGE = 200
TIMEOUT = LONGEST_WAIT + 20.0


def saved_login() -> Json:
    return dict(private.read(private.home() / "login.json"))


def save_login(login: Json) -> None:
    private.write(private.home() / "login.json", login, flush=True)


def server_url(given: str | None = None) -> str:
    url = (given or os.environ.get("DIBS_URL") or saved_login().get("url") or DEFAULT_URL).strip()
    parts = re.fullmatch(r"https?://(?:\[[\w:]+]|[\w-]{1,63}(?:\.[\w-]{1,63})*)(?::(\d{1,5}))?(/[!-~]*)?", url)
    if not parts or int(parts[1] or 0) > 65535:
        raise Refused.because(
            "invalid_input", f"The server's address, {url!r}, is not a URL.", f"Write it like {DEFAULT_URL}."
        )
    return url.rstrip("/").removesuffix("/api/mcp")


@contextmanager
def request(
    method: str, url: str, body: bytes | None, headers: dict[str, str], timeout: float = TIMEOUT
) -> Iterator[HTTPResponse]:
    """One exchange, whatever its status. Redirects are not followed: they would carry the token along."""
    address = urlsplit(url)
    opener = OpenerDirector()
    opener.add_handler(HTTPSHandler() if address.scheme == "https" else HTTPHandler())
    if address.hostname not in LOOPBACK:
        opener.add_handler(ProxyHandler())
    try:
        asked = Request(url, body, {"User-Agent": "dibs-cli", **headers}, method=method)
        with opener.open(asked, timeout=timeout) as response:
            yield response
    except (OSError, HTTPException) as error:
        raise _unreachable(url, str(getattr(error, "reason", error))) from error


def read_json(response: HTTPResponse) -> Json:
    if response.status >= 500 or response.headers.get_content_type() != "application/json":
        raise _unreachable(response.url, f"HTTP {response.status} {response.reason}")
    try:
        reply: Json = json.load(response)
    except ValueError as error:
        raise _unreachable(response.url, "its reply is not JSON") from error
    return reply


def grant(url: str, endpoint: str, form: dict[str, str]) -> Json:
    """Trade a code or a refresh token for tokens, and save them as the login."""
    kind = {"Content-Type": "application/x-www-form-urlencoded"}
    with request("POST", endpoint, urlencode(form).encode(), kind) as response:
        tokens = read_json(response)
    if response.status == 429:
        raise Refused.because("rate_limited", f"{url} is turning sign-ins away for now.", "Try again in a minute.")
    if "access_token" not in tokens:
        raise _signed_out(f"{url} did not accept the login: {tokens.get('error')}.")
    login = {
        "url": url,
        "token": tokens["access_token"],
        "expiresAt": time.time() + tokens["expires_in"],
        "refreshToken": tokens.get("refresh_token", form.get("refresh_token")),
        "tokenEndpoint": endpoint,
        "clientId": form["client_id"],
    }
    save_login(login)
    return login


def _saved_token(url: str) -> str:
    # Only a refresh writes, so a login also serves where the home folder is read-only.
    if _is_stale(login := _login_for(url)):
        with private.locked(private.home() / "login.lock"):
            if _is_stale(login := _login_for(url)):
                form = {"refresh_token": login["refreshToken"], "client_id": login["clientId"]}
                login = grant(url, login["tokenEndpoint"], {"grant_type": "refresh_token", **form})
    return str(login["token"])


def _login_for(url: str) -> Json:
    if (login := saved_login()).get("url") != url:
        raise _signed_out(f"You are not logged in to {url}.")
    return login


def _is_stale(login: Json) -> bool:
    return bool(login.get("refreshToken")) and login["expiresAt"] - time.time() < 2 * TIMEOUT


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
        return self.token or _saved_token(self.url)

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

    def upload(self, path: str, body: bytes, query: Json | None = None, kind: str = "application/octet-stream") -> Json:
        with self._send("POST", path, query, body, kind) as response:
            return read_json(response)

    def download(self, path: str, into: IO[bytes], query: Json | None = None) -> None:
        for chunk in self._chunks(path, query):
            into.write(chunk)

    def _chunks(self, path: str, query: Json | None) -> Iterator[bytes]:
        with self._send("GET", path, query) as response:
            yield from iter(lambda: response.read(1 << 16), b"")
            if response.length:
                raise _unreachable(self.url, "the download was cut short")

    @contextmanager
    def _send(
        self, method: str, path: str, query: Json | None, body: bytes | None = None, kind: str | None = None
    ) -> Iterator[HTTPResponse]:
        url = f"{self.url}/api/v1{path}"
        if pairs := {name: _as_text(value) for name, value in _given(query).items()}:
            url += "?" + urlencode(pairs)
        if not re.fullmatch(r"[!-~]+", token := self.bearer()):
            raise _signed_out("The token holds a space or a character that no token has.")
        headers = {"Authorization": f"Bearer {token}"} | ({"Content-Type": kind} if kind else {})
        with request(method, url, body, headers, self.timeout) as response:
            if response.status == 401:
                raise _signed_out(f"{self.url} does not accept this token.")
            if response.status >= 300:
                reply = read_json(response)
                raise Refused(reply) if "code" in reply else _unreachable(url, f"HTTP {response.status}")
            yield response


def _given(arguments: Json | None) -> Json:
    return {name: value for name, value in (arguments or {}).items() if value is not None}


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _signed_out(message: str) -> Refused:
    return Refused.because("unauthorized", message, "Run `dibs login`, or set DIBS_TOKEN.")


def _unreachable(url: str, why: str) -> Refused:
    address = urlsplit(url)
    return Refused.because(
        "unreachable",
        f"Dibs did not answer at {address.scheme}://{address.netloc}: {why}.",
        "Start it with `dibs up`, or set DIBS_URL to where it runs.",
    )
