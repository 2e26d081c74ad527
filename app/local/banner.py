"""What `dibs up` says once it is serving."""

import os
from collections.abc import Iterator
from urllib.parse import urlsplit

import click

from app.local.instance import Instance

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def banner(instance: Instance, host: str) -> str:
    return "\n".join(f"  {line}".rstrip() for line in _lines(instance, host))


def _lines(instance: Instance, host: str) -> Iterator[str]:
    yield ""
    yield click.style(f"Dibs is up at {instance.url}", bold=True)
    yield ""
    yield f"{'Create your account' if instance.first else 'Sign in'} (this link works once):"
    yield "  " + click.style(instance.link, fg="cyan")
    yield ""
    yield "Connect an agent:"
    yield "  " + click.style(f"claude mcp add --transport http --scope user dibs {instance.url}/api/mcp", fg="cyan")
    yield "  Any other MCP client takes the same address. `dibs connect` also adds hooks that keep leases."
    yield ""
    yield from _reach(instance, host)
    where = "the Postgres at DATABASE_URL" if os.environ.get("DATABASE_URL") else instance.folder.path
    yield f"Your data is in {where}. Ctrl-C stops everything."
    yield ""


def _reach(instance: Instance, host: str) -> Iterator[str]:
    public, in_shell = urlsplit(instance.url), os.environ.get("DIBS_URL", "")
    if public.hostname in LOOPBACK:
        yield "A phone cannot reach this server. For that, and for push, put an HTTPS tunnel or proxy"
        yield f"in front of port {instance.port} and give its address with --url."
        if host not in LOOPBACK:
            yield f"Dibs listens on {host}, but without --url it answers only to the name localhost."
        if in_shell and not any(name in in_shell for name in LOOPBACK):
            yield "DIBS_URL in this shell is for client commands; the public address comes only from --url."
    elif public.scheme == "https":
        yield f"Phones can sign in and get push at that address, once it leads to port {instance.port} here."
    elif host in LOOPBACK:
        yield "Other devices reach that address only through a proxy, or with --host 0.0.0.0. Push needs HTTPS."
    else:
        yield "Phones on this network can sign in at that address, unencrypted. Push needs HTTPS."
