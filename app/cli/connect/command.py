"""`dibs connect`."""

import click

from app.cli.connect import changes
from app.cli.connect.clients import adding, known_clients, removing
from app.cli.connect.pre_push import pre_push_edits
from app.cli.credentials import given_token, server_url
from app.cli.hooks.events import EVENTS


@click.command()
@click.argument("name", type=click.Choice([*EVENTS, "git"], case_sensitive=False))
@click.option("--url", help="The server's address.  [default: DIBS_URL, your login, or localhost]")
@click.option("--token", help="Save this access token in place of the client's own sign-in; `-` reads it from input.")
@click.option("--loop", is_flag=True, help="Offer only the tools for working on tasks, to save context.")
@click.option("--remove", is_flag=True, help="Take out what this command adds.")
@click.option("--dry-run", is_flag=True, help="Show the changes without making them.")
def connect(name: str, url: str | None, token: str | None, loop: bool, remove: bool, dry_run: bool) -> None:
    """Add the MCP server, the hooks and the skill to an agent client, for all your projects.

    `dibs connect git` adds a pre-push hook to this repository, which refuses a push from a worktree
    whose lease is lost.
    """
    client = known_clients().get(name)
    token = None if token is None else given_token(token)
    if client is None:
        edits = pre_push_edits(remove=remove)
    else:
        edits = removing(client) if remove else adding(client, server_url(url), token, loop=loop)
    planned = changes.plan(edits)
    # Before any output, since a closed pipe would end the command half way.
    for path, (_, after) in () if dry_run else planned.items():
        changes.save(path, after, secret=bool(token) and f"Bearer {token}" in after, program=client is None)
    for path, (before, after) in planned.items():
        changes.show(path, before, after)
    if dry_run or not planned:
        click.echo("Nothing was changed." if planned else "Nothing to change.")
    elif remove:
        click.echo("Removed.")
    elif client is None:
        click.echo("Pushes from a worktree whose lease is lost will be refused.")
    else:
        signing_in = "" if token else f" If it is not signed in yet, {client.sign_in}."
        click.echo(f"Dibs is added. Restart {client.title}.{signing_in}")
        if not loop:
            click.echo("If this agent only works on tasks and does not plan them, add --loop to save context.")
        if name == "codex":
            click.echo("Codex runs no hook until you trust it: type `/hooks` in Codex.")
