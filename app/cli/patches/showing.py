"""A patch for a person at a terminal. The same rules as on its page decide what is folded, marked and warned of."""

import re
import textwrap
from collections.abc import Iterator
from urllib.parse import quote

import click

from app.cli.failures import Json
from app.cli.server import Server
from app.cli.terminal import printable
from app.core.diff_reading import INVISIBLE, code_point, gaps, is_generated
from app.core.forges import forge_of
from app.core.own_tokens import REMOVED

_LISTED_FILES = 50
_OUTPUT_LINES = {True: 3, False: 30}
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_MARKED = re.compile(f"({re.escape(REMOVED)}|{INVISIBLE.pattern})")


def with_every_file(server: Server, task: Json) -> Json:
    """The `patch` of a fetched task, which lists only its first files."""
    patch: Json = task["patch"]
    if len(patch.get("files", ())) < patch["fileCount"]:
        return patch | {"files": server.pages(f"/tasks/{quote(task['id'])}/patch", "files", {})["files"]}
    return patch


def describe(patch: Json) -> Iterator[str]:
    """Its branch, checks and files, and last whatever its diff does not show."""
    files = patch.get("files", [])
    count = f"{patch['fileCount']:,} file{'' if patch['fileCount'] == 1 else 's'}"
    place = f"{visible(patch['branch'])} at {patch['head'][:8]}"
    yield f"Patch: {count}, +{patch['added']:,} -{patch['removed']:,}, on {place}"
    if forge := forge_of(patch.get("repository")):
        yield f"  {forge.commit(patch['head'])}"
    if pull := patch.get("pullRequest"):
        yield visible(f"  Pull request: {pull.get('url', pull['number'])} {pull.get('waitsFor', '')}".rstrip())
    yield from _checks(patch)
    yield "  Files:"
    in_order = sorted(files, key=lambda file: is_generated(file["path"]))
    yield from (f"    {_file(file)}" for file in in_order[:_LISTED_FILES])
    if patch["fileCount"] > _LISTED_FILES:
        yield f"    and {patch['fileCount'] - _LISTED_FILES:,} more"
    for name, words in (
        ("secretCommits", "A SECRET WAS COMMITTED, in"),
        ("reviewPaths", "These need a person:"),
        ("uncommitted", "Left uncommitted:"),
    ):
        if patch.get(name):
            yield f"  {words} {', '.join(map(visible, patch[name]))}"
    if missing := gaps(
        cut=sum("cut" in file for file in files),
        binary=sum("binary" in file for file in files),
        unlisted=patch["fileCount"] - len(files),
        uncommitted=len(patch.get("uncommitted", ())),
    ):
        yield f"  THE DIFF IS NOT SHOWN WHOLE. {' '.join(missing)}"


def coloured(diff: str, *, fold: bool) -> Iterator[str]:
    for file in re.split(r"(?m)^(?=diff --git )", diff):
        lines = file.removesuffix("\n").split("\n") if file else []
        if fold and lines and _is_generated(lines):
            yield _coloured(lines[0])
            yield click.style(f"{len(lines):,} lines of a generated file are folded. --all shows them.", dim=True)
            continue
        code = [line for line in lines if line[:1] in "+- " and not line.startswith(("--- ", "+++ "))]
        ending = "\r" if all(line.endswith("\r") for line in code) else ""
        yield from (_coloured(line.removesuffix(ending)) for line in lines)


def visible(text: str) -> str:
    """A control character could hide code from its reviewer, and so could dropping one."""
    return INVISIBLE.sub(lambda found: f"<{code_point(found[0])}>", text)


def _is_generated(lines: list[str]) -> bool:
    """A line of code may look like the header that names the file, so the first line has to agree."""
    path = next((line[6:].removesuffix("\t") for line in lines[:8] if line.startswith("+++ b/")), "")
    return bool(path) and lines[0].endswith(f" b/{path}") and is_generated(path)


def _coloured(line: str) -> str:
    colour, bold = _COLOURS.get(line[:1]), line.startswith("diff --git ")
    parts = enumerate(_MARKED.split(line))
    return "".join(click.style(visible(part), fg=colour, bold=bold, reverse=bool(at % 2)) for at, part in parts)


def _checks(patch: Json) -> Iterator[str]:
    yield f"  Checks, run by {visible(patch['runner'])}:" if patch.get("checks") else "  No check was run on it."
    if patch.get("trunkFailed"):
        yield "    The trunk failed its check without this patch too. The patch is checked again before it lands."
    for check in patch.get("checks", ()):
        yield f"    {'passed' if check['passed'] else 'FAILED'}  {visible(check['command'])}"
        if output := printable(check.get("output", "")).strip().splitlines()[-_OUTPUT_LINES[check["passed"]] :]:
            yield textwrap.indent("\n".join(output), "      | ", lambda _: True)


def _file(file: Json) -> str:
    name = f"{file['oldPath']} → {file['path']}" if "oldPath" in file else file["path"]
    size = "binary" if "binary" in file else f"+{file['added']:,} -{file['removed']:,}"
    notes = ("cut" if "cut" in file else "", "generated" if is_generated(file["path"]) else "")
    return "  ".join(filter(None, (file["status"][0].upper(), visible(name), size, *notes)))
