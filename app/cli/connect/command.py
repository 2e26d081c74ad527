"""`dibs connect`: every edit is worked out before any file is touched."""

import difflib
import re
from contextlib import suppress
from pathlib import Path

import click

from app.cli import private
from app.cli.connect.clients import Edit, adding, known_clients, removing
from app.cli.connect.pre_push import pre_push_edits
from app.cli.hooks.events import EVENTS
from app.cli.server import server_url


@click.command()
@click.argument("name", type=click.Choice([*EVENTS, "git"], case_sensitive=False))
@click.option("--url", help="The server's address.  [default: DIBS_URL, your login, or localhost]")
@click.option("--token", help="Save this access token in the client's settings, in place of its own sign-in.")
@click.option("--remove", is_flag=True, help="Take out what this command adds.")
@click.option("--dry-run", is_flag=True, help="Show the changes without making them.")
def connect(name: str, url: str | None, token: str | None, remove: bool, dry_run: bool) -> None:
    """Add the MCP server, the hooks and the skill to an agent client, for all your projects.

    `dibs connect git` adds a pre-push hook to this repository, which refuses a push from a worktree
    whose lease is lost.
    """
    client = known_clients().get(name)
    if client is None:
        edits = pre_push_edits(remove=remove)
    else:
        edits = removing(client) if remove else adding(client, server_url(url), token)
    changes = _changes(edits)
    for path, (_, after) in () if dry_run else changes.items():
        _save(path, after, secret=bool(token) and f"Bearer {token}" in after, program=client is None)
    for path, (before, after) in changes.items():
        _show(path, before, after)
    if dry_run or not changes:
        click.echo("Nothing was changed." if changes else "Nothing to change.")
    elif remove:
        click.echo("Removed.")
    elif client is None:
        click.echo("Pushes from a worktree whose lease is lost will be refused.")
    else:
        click.echo(f"Dibs is added. Restart {client.title}{'' if token else f', and {client.sign_in}'}.")
        if name == "codex":
            click.echo("Codex runs no hook until you trust it: type `/hooks` in Codex.")


def _changes(edits: list[tuple[Path, Edit]]) -> dict[Path, tuple[str, str]]:
    texts: dict[Path, tuple[str, str]] = {}
    for path, edit in edits:
        try:
            saved = path.read_bytes().decode() if path.exists() else ""
            before, current = texts.get(path, (saved, saved))
            texts[path] = before, edit(current)
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise click.ClickException(f"Nothing was changed. Fix {path} first: {error}") from error
    return {path: (before, after) for path, (before, after) in texts.items() if before != after}


def _show(path: Path, before: str, after: str) -> None:
    click.secho(f"{'Create' if not before else 'Change' if after else 'Delete'} {path}", bold=True)
    if path.name == "SKILL.md":
        return
    # No lines of context: a neighbour may be another server's secret.
    for line in list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=0))[2:]:
        if color := {"+": "green", "-": "red"}.get(line[0]):
            click.secho(re.sub(r"Bearer [^\"]+", "Bearer ...", line), fg=color)


def _save(path: Path, text: str, *, secret: bool, program: bool) -> None:
    # Settings are often links into a dotfiles repository.
    target = path.resolve()
    try:
        if not text and not path.is_symlink():
            path.unlink()
            if path.name == "SKILL.md":
                with suppress(OSError):
                    path.parent.rmdir()
            return
        mode = target.stat().st_mode & 0o777 if target.exists() and not secret else 0o600
        empty = "{}\n" if path.suffix == ".json" else ""
        private.replace(target, text or empty, mode | (0o700 if program else 0))
    except OSError as error:
        raise click.ClickException(f"Could not write {path}: {error.strerror}.") from error
