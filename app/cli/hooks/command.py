"""`dibs hook`, as a person or git calls it. Agent clients take the short cut in `app.cli.__main__`."""

import shlex
from pathlib import Path

import click

from app.cli import private
from app.cli.failures import Refused
from app.cli.hooks.events import EVENTS
from app.cli.hooks.fence import fence_path
from app.cli.hooks.respond import respond
from app.cli.lease import GIVEN_UP, renew
from app.cli.server import server_url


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
        renew(held["url"], held["leaseToken"])
    except Refused as refusal:
        if refusal.code != "lease_lost":
            click.echo(f"dibs: pushing without checking {held['id']}. {refusal.message}", err=True)
        elif refusal.reply["reason"] in GIVEN_UP:
            path.unlink(missing_ok=True)
        else:
            raise Refused.because(
                "lease_lost",
                f"Push refused: this worktree lost its lease on {held['id']}, which someone else may hold now.",
                f"Start the task again. If you are a person taking over: rm {shlex.quote(str(path))}",
            ) from refusal
