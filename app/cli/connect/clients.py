"""Where each client keeps its settings, and the edits that add Dibs to them or take it out."""

import os
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from app.cli.connect.json_settings import JsonSettings, Route
from app.cli.connect.toml_settings import server_entry, with_server_entry
from app.cli.failures import Json
from app.cli.hooks.events import EVENTS, MATCHERS
from app.cli.own_path import own_path
from app.core.mcp_addresses import LOOP_PATH, MCP_PATH, server_of

# From a file's text to its new text. An absent file is empty.
Edit = Callable[[str], str]
# Codex allows its closing hooks no more.
HOOK_SECONDS = 3


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    folder: Path
    servers: Path
    hooks: Path
    sign_in: str

    @property
    def skill(self) -> Path:
        return self.folder / "skills" / "dibs" / "SKILL.md"


def known_clients() -> dict[str, Client]:
    home = Path.home()
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    claude = Path(moved or home / ".claude")
    codex = Path(os.environ.get("CODEX_HOME") or home / ".codex")
    gemini = Path(os.environ.get("GEMINI_CLI_HOME") or home) / ".gemini"
    cursor = home / ".cursor"
    rows = [
        ("claude", "Claude Code", claude, Path(moved or home) / ".claude.json", claude / "settings.json"),
        ("codex", "Codex", codex, codex / "config.toml", codex / "hooks.json"),
        ("gemini", "Gemini CLI", gemini, gemini / "settings.json", gemini / "settings.json"),
        ("cursor", "Cursor", cursor, cursor / "mcp.json", cursor / "hooks.json"),
    ]
    sign_in = {
        "claude": "run `claude mcp login dibs`",
        "codex": "run `codex mcp login dibs`",
        "gemini": "type `/mcp auth dibs` in Gemini CLI",
        "cursor": "press Connect beside dibs in Cursor's MCP settings",
    }
    return {row[0]: Client(*row, sign_in[row[0]]) for row in rows}


def adding(client: Client, url: str, token: str | None, *, loop: bool) -> list[tuple[Path, Edit]]:
    command = shlex.join([own_path(), "hook", client.name, "--url", url])
    skill = Path(__file__).with_name("SKILL.md").read_text(encoding="utf-8")
    return [
        (client.servers, lambda text: _with_server(client, text, url + (LOOP_PATH if loop else MCP_PATH), token)),
        (client.hooks, lambda text: _with_hooks(client, text, command)),
        (client.skill, lambda _: skill),
    ]


def removing(client: Client) -> list[tuple[Path, Edit]]:
    return [
        (client.servers, lambda text: _without_server(client, text)),
        (client.hooks, lambda text: _with_hooks(client, text, None)),
        (client.skill, lambda _: ""),
    ]


def installed_hooks(client: Client, settings: JsonSettings) -> dict[Route, str]:
    found: dict[Route, str] = {}
    for event in settings.get(("hooks",), {}):
        entries = settings.get(("hooks", event))
        # Gemini also keeps switches and lists of names here.
        for index, entry in enumerate(entries if isinstance(entries, list) else []):
            if not isinstance(entry, dict):
                continue
            nested: dict[Route, Json] = {("hooks", n): each for n, each in enumerate(entry.get("hooks", []))}
            for within, handler in (nested or {(): entry}).items():
                if re.search(rf"\bdibs'? hook {client.name}\b", handler.get("command", "")):
                    found["hooks", event, index, *within] = handler["command"]
    return found


def configured_url(client: Client) -> str | None:
    """The address of the MCP server that the client knows as dibs."""
    if not client.servers.exists():
        return None
    text = client.servers.read_bytes().decode()
    entry = server_entry(text) if client.name == "codex" else JsonSettings(text).get(("mcpServers", "dibs"), {})
    return _address(entry) or None


def _address(entry: Json) -> str:
    """Gemini CLI also takes `httpUrl`, and prefers it."""
    return str(entry.get("httpUrl") or entry.get("url") or "")


def _with_server(client: Client, text: str, endpoint: str, token: str | None) -> str:
    def entry(present: Json) -> Json:
        # Options that the user added stay, unless they were meant for another server, as a token would be.
        wanted = dict(present) if server_of(_address(present)) == server_of(endpoint) else {}
        wanted.pop("httpUrl", None)
        wanted |= {"type": "http", "url": endpoint} if client.name in ("claude", "gemini") else {"url": endpoint}
        if token:
            headers = "http_headers" if client.name == "codex" else "headers"
            wanted[headers] = {**wanted.get(headers, {}), "Authorization": f"Bearer {token}"}
        return wanted

    if client.name == "codex":
        return with_server_entry(text, entry(server_entry(text)))
    settings = JsonSettings(text)
    settings.put(("mcpServers", "dibs"), entry(settings.get(("mcpServers", "dibs"), {})))
    return settings.text


def _without_server(client: Client, text: str) -> str:
    if client.name == "codex":
        return with_server_entry(text, {})
    settings = JsonSettings(text)
    settings.drop(("mcpServers", "dibs"))
    return _unless_emptied(text, settings)


def _with_hooks(client: Client, text: str, command: str | None) -> str:
    settings = JsonSettings(text)
    missing = dict(EVENTS[client.name]) if command else {}
    # Backwards, so that removing one does not renumber the rest. Ours are changed where they stand,
    # because Codex remembers which hooks the user trusts by their places.
    for route in reversed(installed_hooks(client, settings)):
        if missing.pop(str(route[1]), None):
            settings.put((*route, "command"), command)
        else:
            alone = len(route) > 3 and len(settings.get(route[:4])) == 1
            settings.drop(route[:3] if alone else route)
    if command and client.name == "cursor":
        settings.put(("version",), settings.get(("version",), 1))
    for event in missing:
        handler: Json = {"command": command, "timeout": HOOK_SECONDS * (1000 if client.name == "gemini" else 1)}
        if client.name != "cursor":
            matcher = {"matcher": MATCHERS[event]} if event in MATCHERS else {}
            handler = {**matcher, "hooks": [{"type": "command", **handler}]}
        settings.put(("hooks", event, len(settings.get(("hooks", event), []))), handler)
    return _unless_emptied(text, settings)


def _unless_emptied(before: str, settings: JsonSettings) -> str:
    if not re.fullmatch(r'\s*{\s*("version": 1)?\s*}\s*', settings.text):
        return settings.text
    return before if JsonSettings(before).text == settings.text else ""
