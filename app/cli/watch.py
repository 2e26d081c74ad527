"""`dibs watch`: history as it is written."""

import time
from datetime import datetime

import click

from app.cli.exchange import LONGEST_WAIT
from app.cli.failures import Exit, Json, Refused
from app.cli.output import json_option, report
from app.cli.server import POLL_GAP_SECONDS, Server

_SAID = ("title", "question", "answer", "outcome", "note", "body", "reason", "name")


@click.command()
@click.option("--after", type=click.IntRange(0), metavar="SEQ", help="Begin after this event; 0 is all history.")
@json_option
def watch(after: int | None) -> None:
    """Print events as they happen, one to a line, missing none across a restart of the server."""
    server = Server.configured()
    now = server.call("GET", "/events")["cursor"]
    cursor, connected = now if after is None else after, True
    while True:
        try:
            reply = server.call("GET", "/events", {"after": cursor, "waitSeconds": LONGEST_WAIT})
        except Refused as refusal:
            if refusal.kind not in (Exit.UNREACHABLE, Exit.TRY_LATER):
                raise
            if connected:
                click.echo(f"Waiting. {refusal.message}", err=True)
            connected = False
            time.sleep(refusal.reply.get("retryAfterSeconds", 2))
            continue
        for event in reply["events"]:
            report(event, _line(event))
        cursor, connected = reply["cursor"], True
        if not reply["events"]:
            time.sleep(POLL_GAP_SECONDS)


def _line(event: Json) -> str:
    clock = datetime.fromisoformat(event["at"]).astimezone().strftime("%H:%M:%S")
    said = next((f": {' '.join(str(event[name]).split())[:200]}" for name in _SAID if name in event), "")
    return f"{clock}  {event.get('taskId', ''):<6} {event['type'].replace('_', ' ')} ({event['actor']}){said}"
