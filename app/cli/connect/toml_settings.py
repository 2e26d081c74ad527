"""Dibs's entry in Codex's config.toml. An edit is used only if the file then means what it did, but for that entry."""

import re
import tomllib
from contextlib import suppress

import tomlkit
from tomlkit.exceptions import TOMLKitError

from app.cli.failures import Json

_OUR_HEADER = re.compile(r"""[ \t]*\[[ \t]*mcp_servers\.["']?dibs["']?[ \t]*[.\]]""")
_BOM = "\ufeff"


def server_entry(text: str) -> Json:
    return _meaning(text)[1]


def with_server_entry(text: str, entry: Json) -> str:
    """An empty entry removes it."""
    others, present = _meaning(text)
    if entry == present:
        return text
    bom, body = _BOM * text.startswith(_BOM), text.removeprefix(_BOM)
    for edit in (_as_tables, _inline):
        with suppress(ValueError, TOMLKitError):
            if _meaning(edited := edit(body, entry)) == (others, entry):
                return bom + edited
    raise ValueError("write each of its MCP servers as a table, such as [mcp_servers.NAME]")


def _meaning(text: str) -> tuple[Json, Json]:
    """The parsed file without Dibs's entry, and that entry."""
    settings = tomllib.loads(text.removeprefix(_BOM))
    servers = settings.setdefault("mcp_servers", {})
    if not isinstance(servers, dict) or not isinstance(entry := servers.pop("dibs", {}), dict):
        raise ValueError("mcp_servers is not laid out as Codex documents")
    return settings, entry


def _as_tables(text: str, entry: Json) -> str:
    # Not through tomlkit, which drops a table's trailing comments and can move later keys into the new table.
    rest = _without_our_tables(text)
    if not entry:
        return rest
    gap = "" if not rest else "\n" if rest.endswith("\n") else "\n\n"
    added = gap + tomlkit.dumps({"mcp_servers": {"dibs": entry}})
    return rest + (added.replace("\n", "\r\n") if "\r\n" in text else added)


def _without_our_tables(text: str) -> str:
    """Each goes with the blank line before it. Comments after its last key are about what follows, and stay."""
    kept: list[str] = []
    for table in re.split(r"(?m)^(?=[ \t]*\[)", text):
        if not _OUR_HEADER.match(table):
            kept.append(table)
            continue
        lines = re.findall(r".*\n|.+", table)
        last_key = max(at for at, line in enumerate(lines) if line.strip()[:1] not in ("", "#"))
        before = re.sub(r"(?m)^\r?\n\Z", "", "".join(kept))
        after = "".join(lines[last_key + 1 :])
        kept = [before, after if before else after.lstrip("\r\n")]
    return "".join(kept)


def _inline(text: str, entry: Json) -> str:
    document = tomlkit.parse(text)
    servers = document.setdefault("mcp_servers", {})
    if entry:
        servers["dibs"] = entry
    else:
        del servers["dibs"]
    return tomlkit.dumps(document)
