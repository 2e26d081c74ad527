"""The one HTTP client for checks, webhooks and push, with limits on where, how long and how much."""

import http.client
import socket
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from urllib.parse import unquote, urljoin

import certifi
from urllib3 import HTTPHeaderDict
from urllib3.connection import HTTPConnection
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Retry, Url, make_headers

from app.core.outbound import addresses
from app.core.outbound.addresses import Unreachable
from app.core.replies import clip

_REDIRECTS = (301, 302, 303, 307, 308)
_CONNECT_SECONDS = 4


@dataclass(frozen=True, slots=True)
class Response:
    url: Url
    """Where the redirects ended."""
    status: int
    headers: HTTPHeaderDict
    body: bytes
    cut: bool
    """There was more than `max_bytes`."""

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def retry_after(self) -> float:
        with suppress(InvalidHeader, ValueError, OverflowError):
            return Retry().parse_retry_after(self.headers.get("Retry-After", "0"))
        return 0

    def describe(self) -> str:
        printable = "".join(each if each.isprintable() else " " for each in self.body[:1000].decode(errors="replace"))
        said = clip(" ".join(printable.split()), 200)
        return f"{self.url.host} answered {self.status}" + (f": {said}" if said else ".")


def request(
    method: str,
    address: str,
    *,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    seconds: float = 10,
    max_bytes: int = 2000,
    redirects: int = 0,
) -> Response:
    """`seconds` limits the whole exchange, however slowly the server sends. Raises `Unreachable`."""
    deadline = time.monotonic() + seconds
    for _ in range(redirects + 1):
        url = addresses.parse(address)
        try:
            response = _exchange(method, url, headers or {}, body, deadline, max_bytes)
            if not (redirects and response.status in _REDIRECTS and "Location" in response.headers):
                return response
            address = urljoin(url.url, response.headers["Location"])
        except (OSError, HTTPError, http.client.HTTPException, ValueError) as error:
            late = time.monotonic() >= deadline
            raise Unreachable(f"{url.host} {f'took over {seconds:g} seconds' if late else _why(error)}.") from error
    raise Unreachable(f"It redirected more than {redirects} times.")


def _exchange(
    method: str, url: Url, headers: Mapping[str, str], body: bytes | None, deadline: float, max_bytes: int
) -> Response:
    own = make_headers(user_agent="Dibs", accept_encoding="gzip", disable_cache=method == "GET")
    if url.auth:
        own |= make_headers(basic_auth=unquote(url.auth, "latin-1"))
    host = addresses.host_of(url)
    with (
        _connect(url, deadline) as raw,
        _cut_off_at(deadline, raw),
        closing(HTTPConnection(host, addresses.port_of(url), timeout=_left(deadline))) as connection,
    ):
        connection.sock = tls().wrap_socket(raw, server_hostname=host) if url.scheme == "https" else raw
        sent = {"Host": url.netloc or "", "Accept": "*/*", "Connection": "close", **own, **headers}
        connection.request(method, url.request_uri, body, sent, preload_content=False)
        with connection.getresponse() as reply:
            content = reply.read(max_bytes + 1)
        _left(deadline)  # A body that was cut off can look whole.
        return Response(url, reply.status, reply.headers, content[:max_bytes], len(content) > max_bytes)


def _connect(url: Url, deadline: float) -> socket.socket:
    *first, last = addresses.permitted(url)
    for address in first:
        with suppress(OSError):
            return socket.create_connection((address, addresses.port_of(url)), min(_left(deadline), _CONNECT_SECONDS))
    return socket.create_connection((last, addresses.port_of(url)), _left(deadline))


@contextmanager
def _cut_off_at(deadline: float, connected: socket.socket) -> Iterator[None]:
    def cut() -> None:
        with suppress(OSError):
            handle.shutdown(socket.SHUT_RDWR)

    connected.settimeout(_left(deadline))
    with connected.dup() as handle:  # TLS takes over the original.
        timer = threading.Timer(_left(deadline), cut)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()


def _left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left


@cache
def tls() -> ssl.SSLContext:
    """The system's authorities, so that an operator's own counts, and certifi's for systems that have none."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


def _why(error: Exception) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            return f"has a certificate that is not trusted ({error.verify_message.rstrip('.')})"
        case ssl.SSLError():
            return "did not set up a secure connection"
        case ConnectionRefusedError():
            return "refused the connection"
        case OSError(strerror=str(reason)):
            return f"could not be reached ({reason})"
    return "did not give a whole HTTP answer"
