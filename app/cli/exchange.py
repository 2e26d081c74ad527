"""One HTTP request, on the standard library alone because a larger client would slow every command's start."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException, HTTPResponse
from typing import IO
from urllib.parse import urlsplit
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request

from app.cli.failures import Json, Refused
from app.core.loopback import LOOPBACK_HOSTS

LONGEST_WAIT = 50
TIMEOUT = LONGEST_WAIT + 20.0


@contextmanager
def request(
    method: str, url: str, body: bytes | IO[bytes] | None, headers: dict[str, str], timeout: float = TIMEOUT
) -> Iterator[HTTPResponse]:
    """One exchange, whatever its status. Redirects are not followed: they would carry the token along."""
    address = urlsplit(url)
    opener = OpenerDirector()
    opener.add_handler(HTTPSHandler() if address.scheme == "https" else HTTPHandler())
    if address.hostname not in LOOPBACK_HOSTS:
        opener.add_handler(ProxyHandler())
    try:
        asked = Request(url, body, {"User-Agent": "dibs-cli", **headers}, method=method)
        with opener.open(asked, timeout=timeout) as response:
            yield response
    except (OSError, HTTPException) as error:
        raise unreachable(url, str(getattr(error, "reason", error))) from error


def read_json(response: HTTPResponse) -> Json:
    if (response.status >= 500 and response.status != 503) or response.headers.get_content_type() != "application/json":
        raise unreachable(response.url, f"HTTP {response.status} {response.reason}")
    try:
        reply: Json = json.load(response)
    except ValueError as error:
        raise unreachable(response.url, "its reply is not JSON") from error
    if response.status == 503:  # Dibs is there and its database is not. It says why, as for a full disk.
        raise Refused.because("unreachable", reply.get("message", "Dibs is unavailable."), reply.get("hint", ""))
    return reply


def unreachable(url: str, why: str) -> Refused:
    address = urlsplit(url)
    return Refused.because(
        "unreachable",
        f"Dibs did not answer at {address.scheme}://{address.netloc}: {why}.",
        "Start it with `dibs up`, or set DIBS_URL to where it runs.",
    )
