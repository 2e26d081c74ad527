"""Changing a user's settings files: every edit is worked out before any file is touched."""

import difflib
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click

from app.cli import private
from app.cli.connect.clients import Edit

# Splits a line into its settings and the text between them.
_PIECES = re.compile(r"""(?:"(?:[^"\\\n]|\\.)*"|[^{}\[\],\n])+|[^\0]""")


def plan(edits: list[tuple[Path, Edit]]) -> dict[Path, tuple[str, str]]:
    """The text before and after, of each file that would change."""
    texts: dict[Path, tuple[str, str]] = {}
    for path, edit in edits:
        try:
            saved = path.read_bytes().decode() if path.exists() else ""
            before, current = texts.get(path, (saved, saved))
            texts[path] = before, edit(current)
            if texts[path][1] != before and path.exists() and not path.stat().st_mode & stat.S_IWUSR:
                raise ValueError("it is read-only")
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise click.ClickException(f"Nothing was changed. Fix {path} first: {error}") from error
    return {path: (before, after) for path, (before, after) in texts.items() if before != after}


def show(path: Path, before: str, after: str) -> None:
    click.secho(f"{'Create' if not before else 'Change' if after else 'Delete'} {path}", bold=True)
    if path.name != "SKILL.md":
        for sign, line in _differences(before, after):
            click.secho(sign + re.sub(r"Bearer [^\"']+", "Bearer ...", line), fg="green" if sign == "+" else "red")


def _differences(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Changed lines, with whatever they still share with the old ones cut out: that may be another server's secret."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    for kind, a, b, c, d in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if kind == "equal":
            continue
        gone, come = _PIECES.findall("".join(old[a:b])), _PIECES.findall("".join(new[c:d]))
        shared = {piece.strip() for piece in gone} & {piece.strip() for piece in come}
        for sign, pieces in (("-", gone), ("+", come)):
            text = "".join("..." if '"' in piece and piece.strip() in shared else piece for piece in pieces)
            yield from ((sign, line) for line in text.splitlines() if re.search(r"[^\s.,{}\[\]]", line) or not shared)


def save(path: Path, text: str, *, secret: bool, program: bool) -> None:
    # Settings are often links into a dotfiles repository.
    target = path.resolve()
    try:
        if not text and not path.is_symlink():
            path.unlink()
            if path.name == "SKILL.md":
                with suppress(OSError):
                    path.parent.rmdir()
            return
        mode = stat.S_IMODE(target.stat().st_mode) if target.exists() and not secret else 0o700 if program else 0o600
        private.replace(target, text or ("{}\n" if path.suffix == ".json" else ""), flush=True)
        target.chmod(mode)
    except OSError as error:
        raise click.ClickException(f"Could not write {path}: {error.strerror}.") from error
