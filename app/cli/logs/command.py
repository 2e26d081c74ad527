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
    task, after, has_answered = f"/tasks/{quote(task_id, safe='')}", 0, False
    while True:
        try:
            reply = _next_page(server, task, run_id, after, may_wait=follow and not run_id)
        except Refused as refusal:
            is_restarting = has_answered and refusal.kind in (Exit.UNREACHABLE, Exit.TRY_LATER)
            if not (follow and is_restarting):
                raise
        else:
            has_answered = True
            if reply:
                yield from reply["entries"]
                run_id, after = reply["runId"], reply["next"]
                if reply["entries"]:
                    continue
                if not (follow and reply["live"]):
                    return
        time.sleep(POLL_EVERY)


def _next_page(server: Server, task: str, run_id: str | None, after: int, *, may_wait: bool) -> Json | None:
    """None while the task has no log and may yet get one."""
    is_finished = may_wait and server.call("GET", task)["state"] in ("done", "dropped")
    try:
        return server.call("GET", f"{task}/log", {"runId": run_id, "after": after})
    except Refused as refusal:
        if may_wait and not is_finished and refusal.reply.get("field") == "runId":
            return None
        raise
