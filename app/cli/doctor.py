"""`dibs doctor`: each check says what it found and, if that is wrong, the fix."""

import shlex
import shutil
from collections.abc import Iterator

import click

from app.cli.connect.clients import Client, configured_url, installed_hooks, known_clients
from app.cli.connect.json_settings import JsonSettings
from app.cli.exchange import read_json, request
from app.cli.failures import Json, Refused
from app.cli.hooks.events import EVENTS
from app.cli.output import json_option, report
from app.cli.server import Server
from app.core.mcp_addresses import server_of

SECONDS = 10.0


def _good(name: str, message: str) -> Json:
    return {"name": name, "ok": True, "level": "ok", "message": message}


def _note(name: str, message: str, fix: str) -> Json:
    """Something optional that is not in use."""
    return {"name": name, "ok": True, "level": "note", "message": f"{message} {fix}"}


def _problem(name: str, message: str, fix: str) -> Json:
    return {"name": name, "ok": False, "level": "problem", "message": f"{message} {fix}"}


@click.command()
@json_option
def doctor() -> None:
    """Check the server, your login, the worker, mail, push, the public URL and each client's hooks."""
    configured = Server.configured()
    server = Server(configured.url, configured.token, SECONDS)
    checks = [*_server_checks(server), *_client_checks(server.url)]
    healthy = all(check["level"] != "problem" for check in checks)
    width = max(len(check["name"]) for check in checks)
    lines = [f"{check['level']:<8} {check['name']:<{width}}  {check['message']}" for check in checks]
    report({"ok": healthy, "checks": checks}, "\n".join(lines))
    click.get_current_context().exit(0 if healthy else 1)


def _is_ready(url: str) -> None:
    with request("GET", f"{url}/readyz", None, {}, SECONDS) as response:
        if not (reply := read_json(response)).get("ok"):
            raise Refused.because("unreachable", reply.get("message", f"{url} is not Dibs."), reply.get("hint", ""))


def _server_checks(server: Server) -> Iterator[Json]:
    name = "server"
    try:
        _is_ready(server.url)
        yield _good(name, f"{server.url} is ready.")
        name = "login"
        me = server.call("GET", "/me")
        yield _good(name, f"{me['name']} in {me['workspace']}, with the {me['scope']} scope.")
        name = "status"
        yield from _status_checks(server.call("GET", "/status"))
    except Refused as refusal:
        yield _problem(name, refusal.message, refusal.reply["hint"])


def _status_checks(status: Json) -> Iterator[Json]:
    yield from status["checks"]
    if public := status.get("publicUrl"):
        try:
            _is_ready(public)
            yield _good("reach", f"{public} answers from here.")
        except Refused as refusal:
            yield _problem("reach", refusal.message, "Start the tunnel or proxy, or correct `dibs up --url`.")


def _client_checks(url: str) -> Iterator[Json]:
    present = [client for client in known_clients().values() if client.folder.exists() or client.servers.exists()]
    if not present:
        yield _note("hooks", "No agent client has been used here.", "Run `dibs connect claude`, or another client.")
    for client in present:
        try:
            yield _client_check(client, url)
        except (OSError, ValueError, TypeError, AttributeError) as error:
            yield _problem(client.title, f"Its settings cannot be read: {error}", f"Repair them in {client.folder}.")


def _client_check(client: Client, url: str) -> Json:
    name, fix = client.title, f"Run `dibs connect {client.name}`."
    settings = JsonSettings(client.hooks.read_bytes().decode() if client.hooks.exists() else "")
    hooks, endpoint = installed_hooks(client, settings), configured_url(client)
    if not hooks and not endpoint:
        return _note(name, "It is not connected.", fix)
    if missing := EVENTS[client.name].keys() - {route[1] for route in hooks}:
        return _problem(name, f"Hooks are missing, so leases may run out: {', '.join(sorted(missing))}.", fix)
    if not endpoint:
        return _problem(name, "It has the hooks, but no MCP server named dibs.", fix)
    for program, *arguments in map(shlex.split, hooks.values()):
        if not shutil.which(program):
            return _problem(name, f"Its hooks run {program}, which is gone.", fix)
        if arguments[-1] != server_of(endpoint):
            return _problem(name, f"Its hooks call {arguments[-1]}, but its MCP server is {endpoint}.", fix)
    if settings.get(("disableAllHooks",)) or settings.get(("hooksConfig", "enabled")) is False:
        return _problem(name, "All its hooks are switched off.", f"Switch them on in {client.hooks}.")
    if client.name == "codex" and client.servers.read_bytes().count(bytes(client.hooks)) < len(hooks):
        return _problem(name, "Its hooks are not trusted yet, so they do not run.", "Type `/hooks` in Codex.")
    elsewhere = "" if endpoint.startswith(f"{url}/") else f", at {endpoint}"
    return _good(name, f"MCP server and hooks are in place{elsewhere}.")
