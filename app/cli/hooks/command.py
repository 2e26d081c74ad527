"""`dibs hook`, as a person or git calls it. Agent clients take the short cut in `app.cli.__main__`."""

import shlex
from datetime import UTC, datetime
from pathlib import Path

import click

from app.cli import private
from app.cli.credentials import server_url
from app.cli.failures import Refused
from app.cli.hooks.events import EVENTS
from app.cli.hooks.fence import fence_path, move_fence, unfence
from app.cli.hooks.respond import respond
from app.cli.lease import GIVEN_UP, renew
from app.cli.terminal import printable


@click.command()
@click.argument("client", type=click.Choice([*EVENTS, "git"]))
@click.option("--url", help="The server that the client's tasks come from.")
def hook(client: str, url: str | None) -> None:
    """Handle one hook event, read from standard input. `dibs connect` sets this up."""
    if client == "git":
        _before_push()
    else:
        respond(client, server_url(url))


def _before_push() -> None:
    path = fence_path(Path.cwd())
    if not path or not (held := private.read(path)):
        return
    try:
        reply = renew(held["url"], held["leaseToken"])
    except Refused as refusal:
        reply = refusal.reply
    move_fence(Path.cwd(), held["leaseToken"], reply)
    if reply.get("reason") in GIVEN_UP:
        unfence(Path.cwd(), held["leaseToken"])
    elif reply.get("code") == "lease_lost":
        raise _refusal(path, f"this worktree lost its lease on {held['id']}, which someone else may hold now.")
    elif not reply["ok"]:
        if not held["expiresAt"] or datetime.fromisoformat(held["expiresAt"]) <= datetime.now(UTC):
            raise _refusal(path, f"as far as is known here, the lease on {held['id']} has ended. {reply['message']}")
        ends = f"the lease on {held['id']} is good until {held['expiresAt']}"
        click.echo(printable(f"dibs: pushing, since {ends}. {reply['message']}"), err=True)


def _refusal(path: Path, why: str) -> Refused:
    hint = f"Start the task again. If you are a person taking over: rm {shlex.quote(str(path))}"
    return Refused.because("lease_lost", f"Push refused: {why}", hint)
