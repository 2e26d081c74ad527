"""`dibs logs`."""

import time
from collections.abc import Iterator
from urllib.parse import quote

import click

from app.cli.failures import Exit, Json, Refused
from app.cli.logs.lines import as_text
from app.cli.server import Server
from app.cli.streams.events import Entry, Kind
from app.cli.terminal import printable, printable_json

POLL_EVERY = 0.4


@click.command()
@click.argument("task_id", metavar="ID")
@click.option("--follow", "-f", is_flag=True, help="Keep printing until the run is over. Wait if it has not begun.")
@click.option("--run", "run_id", metavar="RUN_ID", help="An earlier run, in place of the latest.")
@click.option("--details", is_flag=True, help="Also print each tool call's input and result.")
@click.option("--json", "as_json", is_flag=True, help="Print each entry as a line of JSON.")
def logs(task_id: str, follow: bool, run_id: str | None, details: bool, as_json: bool) -> None:
    """Print what the agent of a task's latest run said and did."""
    for entry in _entries(Server.configured(), task_id, run_id, follow=follow):
        if as_json:
            click.echo(printable_json(entry))
        elif entry["kind"] == "gap":
            click.echo(f"[{entry['bytes']:,} bytes left out. A log keeps its first and last megabyte.]")
        else:
            known = Entry(Kind(entry["kind"]), entry.get("text", ""), entry.get("detail", ""), "", "failed" in entry)
            if (text := as_text(known, with_details=details)) is not None:
                click.echo(printable(text))


def _entries(server: Server, task_id: str, run_id: str | None, *, follow: bool) -> Iterator[Json]:
    after, may_wait = 0, follow and not run_id
    while True:
        try:
            reply = server.call("GET", f"/tasks/{quote(task_id, safe='')}/log", {"runId": run_id, "after": after})
        except Refused as refusal:
            is_restarting = follow and after and refusal.kind in (Exit.UNREACHABLE, Exit.TRY_LATER)
            if not (is_restarting or (may_wait and not after and refusal.reply.get("field") == "runId")):
                raise
        else:
            yield from reply["entries"]
            run_id, after = reply["runId"], reply["next"]
            if reply["entries"]:
                continue
            if not (follow and reply["live"]):
                return
        time.sleep(POLL_EVERY)
