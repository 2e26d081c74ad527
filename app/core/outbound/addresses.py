"""Which addresses a user may make Dibs connect to: public ones, and private ones that the operator lists."""

import socket
from contextlib import suppress
from ipaddress import IPv6Address, ip_address, ip_network

from requests_hardened.ip_filter import EXTRA_BLOCKED_NET_RANGES
from urllib3.exceptions import LocationParseError
from urllib3.util import Url, parse_url

from app.core.settings import settings

_PORTS = {"http": 80, "https": 443}


class Unreachable(Exception):
    """Its text is a sentence for people. It never holds the URL's path, which may be a secret."""


def parse(address: str) -> Url:
    """Refuses what can be seen to be wrong without asking DNS."""
    try:
        url = parse_url(address)
    except LocationParseError:
        url = Url()
    if url.scheme not in _PORTS or not (url.host and url.host.isprintable()) or url.port == 0:
        raise Unreachable("That is not a web address such as https://example.com/path.")
    host, literal = host_of(url), None
    with suppress(ValueError):
        literal = str(ip_address(host))
    if literal and not _may_reach(url, literal):
        raise _private(host)
    return url


def host_of(url: Url) -> str:
    return (url.host or "").strip("[]")


def port_of(url: Url) -> int:
    return url.port or _PORTS[url.scheme or ""]


def resolve(host: str, port: int) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


def permitted(url: Url) -> list[str]:
    """The addresses to connect to. The name is looked up only here, so it cannot change after being judged."""
    try:
        found = resolve(host_of(url), port_of(url))
    except (OSError, UnicodeError):
        raise Unreachable(f"The name {host_of(url)} was not found.") from None
    if allowed := [address for address in found if _may_reach(url, address)]:
        return allowed
    raise _private(host_of(url))


def is_listed(url: Url, address: str | None = None) -> bool:
    """An entry is a host, a host and port, or a network."""
    for entry in settings().outbound_allow:
        if entry.lower() in (url.host, host_of(url), f"{url.host}:{port_of(url)}"):
            return True
        with suppress(ValueError):
            if ip_address(address or host_of(url)) in ip_network(entry, strict=False):
                return True
    return False


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if ip.ipv4_mapped:
            return is_public(str(ip.ipv4_mapped))
        if ip.is_site_local:
            return False
    special = ip.is_multicast or ip.is_reserved or any(ip in network for network in EXTRA_BLOCKED_NET_RANGES)
    return ip.is_global and not special


def _may_reach(url: Url, address: str) -> bool:
    return is_public(address) or is_listed(url, address)


def _private(host: str) -> Unreachable:
    return Unreachable(f"{host} is a private address. The operator can allow it in DIBS_OUTBOUND_ALLOW.")
