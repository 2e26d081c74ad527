"""The first middleware: it applies trusted proxies' headers, and refuses a request for another host."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from ipaddress import ip_address, ip_network
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from app.core.refusals import forbidden
from app.core.settings import settings

_LOOPBACK = re.compile(r"(localhost|127(\.[0-9]{1,3}){3}|\[::1])(:[0-9]{1,5})?")
_DEFAULT_PORT = {"http": ":80", "https": ":443"}

_WRONG_HOST = json.dumps(
    forbidden(
        "Dibs is not served under this host name.",
        "Use localhost, or start Dibs with this address as --url (DIBS_URL).",
    ).reply()
).encode()


def guarded(application: WSGIApplication) -> WSGIApplication:
    """Behind it, `REMOTE_ADDR`, `HTTP_HOST` and the scheme can be trusted."""
    public = settings().url
    proxies = tuple(map(ip_network, settings().trusted_proxies))

    @lru_cache(maxsize=1024)
    def trusted(address: str) -> bool:
        try:
            parsed = ip_address(address)
        except ValueError:
            return False
        return any((getattr(parsed, "ipv4_mapped", None) or parsed) in network for network in proxies)

    def apply_forwarded_headers(environ: WSGIEnvironment) -> None:
        # Each proxy appends its own peer, so entries left of the last untrusted address could be forged.
        for hop in reversed(environ.get("HTTP_X_FORWARDED_FOR", "").split(",")):
            environ["REMOTE_ADDR"] = hop.strip() or environ["REMOTE_ADDR"]
            if not trusted(environ["REMOTE_ADDR"]):
                break
        if host := _last(environ, "HTTP_X_FORWARDED_HOST"):
            environ["HTTP_HOST"] = host
        if (scheme := _last(environ, "HTTP_X_FORWARDED_PROTO")) in _DEFAULT_PORT:
            environ["wsgi.url_scheme"] = scheme

    def gate(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if proxies and trusted(environ.get("REMOTE_ADDR", "")):
            apply_forwarded_headers(environ)
        if not (origin := served_origin(environ["wsgi.url_scheme"], environ.get("HTTP_HOST", ""), public)):
            start_response("403 Forbidden", [("Content-Type", "application/json")])
            return [_WRONG_HOST]
        environ["wsgi.url_scheme"], environ["HTTP_HOST"] = origin
        return application(environ, start_response)

    return gate


@lru_cache(maxsize=64)
def served_origin(scheme: str, host: str, public: str | None) -> tuple[str, str] | None:
    """The scheme and host, if they are this server's. A tunnel speaks plain HTTP, so the public scheme is taken."""
    host = host.lower()
    if public:
        public_scheme, _, public_host = public.partition("://")
        public_host = public_host.removesuffix(_DEFAULT_PORT[public_scheme])
        if host.removesuffix(_DEFAULT_PORT[public_scheme]) == public_host:
            return public_scheme, public_host
    return (scheme, host) if is_loopback(host) else None


def is_loopback(host: str) -> bool:
    """With or without a port."""
    return _LOOPBACK.fullmatch(host) is not None


def _last(environ: WSGIEnvironment, header: str) -> str:
    return str(environ.get(header, "")).rpartition(",")[2].strip().lower()
