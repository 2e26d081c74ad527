"""Which addresses a client may be sent back to, and which name this server."""

import re
from urllib.parse import SplitResult, urlsplit

from app.core.mcp_addresses import LOOP_PATH, MCP_PATH
from app.core.settings import settings
from app.http.gate import is_loopback

# No user name, fragment or backslash: with those, a browser and a parser can disagree about the host.
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:(//[A-Za-z0-9._:\[\]-]+([/?]|$)|/(?!/))[!\"$-\[\]-~]*")
# A browser acts on these itself, or sends them over the network in the clear. Any other belongs to an app.
_NOT_APPS = re.compile(
    r"about|blob|chrome.*|content|data|file|filesystem|s?ftps?|gopher|intent|jar|javascript|mailto|ms-.*"
    r"|search-ms|smb|ssh|telnet|vbscript|view-source|wss?"
)


def _parts(uri: str) -> SplitResult | None:
    try:
        parts = urlsplit(uri)
        return parts if _PLAIN.fullmatch(uri) and parts.port != 0 else None
    except ValueError:
        return None


def _is_local(parts: SplitResult) -> bool:
    return parts.scheme == "http" and is_loopback(parts.netloc.lower())


def may_register(uri: str) -> bool:
    """HTTPS, this computer, or an app's own scheme."""
    parts = _parts(uri)
    if parts is None or _NOT_APPS.fullmatch(parts.scheme):
        return False
    return {"http": _is_local(parts), "https": bool(parts.hostname)}.get(parts.scheme, True)


def document_host(client_id: str) -> str | None:
    """The host that describes the client, if its id is the address of a metadata document."""
    parts = _parts(client_id) if len(client_id) <= 500 else None
    if parts is None or not client_id.startswith("https://") or not parts.path.strip("/"):
        return None
    return None if {".", ".."} & set(parts.path.split("/")) else parts.netloc


def matches(registered: str, given: str) -> bool:
    """Exactly, except that a program on this computer listens on whichever port is free."""
    known, asked = _parts(registered), _parts(given)
    if known and asked and _is_local(known) and _is_local(asked):
        return (known.hostname, known.path or "/", known.query) == (asked.hostname, asked.path or "/", asked.query)
    return registered == given


def destination(uri: str) -> tuple[str, str]:
    """For the consent page: "local", "web" or "app", and the part of the address that says who gets the code."""
    parts = urlsplit(uri)
    if parts.scheme in ("http", "https"):
        return "local" if is_loopback(parts.netloc.lower()) else "web", parts.netloc
    return "app", f"{parts.scheme}://{parts.netloc}"


def names_this_server(resource: str, origin: str) -> bool:
    """Loopback and the public address are one server, so a token asked for under either works under both."""
    parts = _parts(resource)
    if parts is None or parts.query or parts.path.rstrip("/") not in ("", MCP_PATH, LOOP_PATH):
        return False
    if _is_local(parts) and (parts.port or 80) == settings().port:
        return True
    return _origin(parts) in [_origin(urlsplit(own)) for own in (origin, settings().base_url)]


def _origin(parts: SplitResult) -> tuple[str, str | None, int]:
    host = "localhost" if is_loopback(parts.netloc.lower()) else parts.hostname
    return parts.scheme, host, parts.port or (443 if parts.scheme == "https" else 80)
