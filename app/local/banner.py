"""What `dibs up` says once it is serving."""

import io
import os
from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

import click
import segno

from app.core.loopback import LOOPBACK_HOSTS
from app.local.instance import Instance


def banner(instance: Instance, host: str) -> str:
    return _text(instance, instance.url, _reach(instance, host))


def tailnet_banner(instance: Instance, problems: list[str]) -> str:
    """This computer's own browser and agents are given localhost, which works while Tailscale is off too."""
    return _text(instance, f"http://localhost:{instance.port}", _tailnet_reach(instance, problems))


def _text(instance: Instance, url: str, reach: Iterable[str]) -> str:
    where = "the Postgres at DATABASE_URL" if os.environ.get("DATABASE_URL") else instance.folder.path
    lines = [
        "",
        click.style(f"Dibs is up at {url}", bold=True),
        "",
        f"{'Create your account' if instance.first else 'Sign in'} (this link works once):",
        "  " + click.style(url + instance.link.removeprefix(instance.url), fg="cyan"),
        "",
        "Connect an agent:",
        "  " + click.style(f"claude mcp add --transport http --scope user dibs {url}/api/mcp", fg="cyan"),
        "  Any other MCP client takes the same address. `dibs connect` also adds hooks that keep leases.",
        "",
        *reach,
        f"Your data is in {where}. Ctrl-C stops everything.",
        "",
    ]
    return "\n".join(f"  {line}".rstrip() for line in lines)


def _tailnet_reach(instance: Instance, problems: list[str]) -> Iterator[str]:
    if problems:
        yield f"Phones cannot reach {instance.url} now. Start with --no-tailscale if you no longer want it."
        yield from problems
    elif code := instance.pairing_code:
        yield f"Pair your phone{', once you have an account' * instance.first}. Turn on Tailscale there, and scan this:"
        yield from _qr_code(f"{instance.url}/pair?code={code}")
        yield f"Or open {instance.url}/pair and type {click.style(code, bold=True)}."
        yield "The code works once, for 10 minutes. Settings, Phone shows a new one."
    else:
        yield f"Phones on your tailnet use {instance.url}. Pair one under Settings, Phone."


def _qr_code(address: str) -> list[str]:
    drawing = io.StringIO()
    segno.make_qr(address).terminal(drawing, compact=True, border=2)
    # The light squares are the ones drawn, so on a light terminal the code would come out inverted.
    return ["  " + click.style(line, fg="bright_white", bg="black") for line in drawing.getvalue().splitlines()]


def _reach(instance: Instance, host: str) -> Iterator[str]:
    public, in_shell = urlsplit(instance.url), os.environ.get("DIBS_URL", "")
    if public.hostname in LOOPBACK_HOSTS:
        yield "A phone cannot reach this server. For that, and for push, start it with --tailscale, or put"
        yield f"an HTTPS tunnel or proxy in front of port {instance.port} and give its address with --url."
        if host not in LOOPBACK_HOSTS:
            yield f"Dibs listens on {host}, but without --url it answers only to the name localhost."
        if in_shell and not any(name in in_shell for name in LOOPBACK_HOSTS):
            yield "DIBS_URL in this shell is for client commands; the public address comes only from --url."
    elif public.scheme == "https":
        yield f"Phones can sign in and get push at that address, once it leads to port {instance.port} here."
    elif host in LOOPBACK_HOSTS:
        yield "Other devices reach that address only through a proxy, or with --host 0.0.0.0. Push needs HTTPS."
    else:
        yield "Phones on this network can sign in at that address, unencrypted. Push needs HTTPS."
