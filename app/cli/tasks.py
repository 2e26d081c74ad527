"""`dibs add` and `dibs list`."""

import sys
from collections.abc import Mapping
from typing import Any

import click

from app.cli.failures import Json
from app.cli.output import json_option, report
from app.cli.server import Server
from app.cli.terminal import table

PRIORITIES = click.Choice(["urgent", "high", "medium", "low"], case_sensitive=False)
STATES = ["backlog", "todo", "doing", "waiting", "verifying", "review", "landing", "done", "dropped"]
_MARKS = {"blocked": "blocked", "notBefore": "scheduled", "repeat": "repeats"}


def given(options: Mapping[str, object]) -> Json:
    """Options are named as the server's arguments are, so those that were used go as they came."""
    return {name: value for name, value in options.items() if value not in (None, ()) and value is not False}


def or_input(text: str | None) -> str | None:
    return sys.stdin.buffer.read().decode("utf-8-sig", "replace") if text == "-" else text


@click.command()
@click.argument("title")
@click.option("-d", "--description", help="Markdown; `-` reads it from input.")
@click.option("-c", "--column", "column_id", metavar="NAME", help="Its column.  [default: Backlog]")
@click.option("--todo", is_flag=True, help="Put it in Todo, where agents pick it up.")
@click.option("--project", "project_id", metavar="NAME", help="Its project's name, id or repository URL.")
@click.option("-p", "--priority", type=PRIORITIES)
@click.option("-l", "--label", "labels", multiple=True, help="A label. Repeat for more.")
@click.option("--due", "due_at", metavar="DATE", help="Such as 2030-01-31 or 2030-01-31T17:00.")
@click.option("--not-before", metavar="DATE", help="No agent starts it earlier.")
@click.option("--repeat", metavar="CRON", help="Put a copy in Todo at these times, such as '0 9 * * 1-5'.")
@click.option("--assignee", metavar="NAME", help="A person or a connection.")
@click.option("--after", "depends_on", multiple=True, metavar="ID", help="A task that must be done first.")
@click.option("--parent", "parent_id", metavar="ID", help="The task that this is part of.")
@click.option("--resource", "resources", multiple=True, help="A path or name that it needs alone.")
@click.option("--review", "needs_review", is_flag=True, help="A person must accept the result.")
@json_option
def add(todo: bool, **fields: Any) -> None:
    """Add a task."""
    if todo and fields["column_id"]:
        raise click.UsageError("Give either --todo or --column.")
    fields |= {"description": or_input(fields["description"])} | ({"column_id": "todo"} if todo else {})
    reply = Server.configured().call("POST", "/tasks", given(fields))
    task = reply["task"]
    report(reply, f"{task['id']} is in {task['state']}: {task['title']}")


@click.command("list")
@click.option("-s", "--state", type=click.Choice(STATES, case_sensitive=False))
@click.option("-c", "--column", "column_id", metavar="NAME", help="One column, in board order.")
@click.option("--project", "project_id", metavar="NAME", help="A project's name, id or repository URL.")
@click.option("-p", "--priority", type=PRIORITIES)
@click.option("-l", "--label", "labels", multiple=True, help="Only tasks with this label.")
@click.option("--assignee", metavar="NAME", help="A person or a connection.")
@click.option("--since", metavar="TIME", help="Only tasks changed since then, such as 12h, 7d or 2030-01-31.")
@click.option("-n", "--limit", type=click.IntRange(1), default=50, show_default=True)
@click.option("--all", "everything", is_flag=True, help="No limit.")
@json_option
def list_(limit: int, everything: bool, **filters: object) -> None:
    """List tasks, newest first."""
    reply = Server.configured().pages("/tasks", "tasks", given(filters), None if everything else limit)
    rows = [
        [
            task["id"],
            ", ".join([task["state"], *(word for field, word in _MARKS.items() if task.get(field))]),
            task.get("priority"),
            task.get("assignee"),
            task.get("dueAt", "")[:10],
            task["title"] + "".join(f" [{label}]" for label in task.get("labels", [])),
        ]
        for task in reply["tasks"]
    ]
    text = table(rows, ["ID", "STATE", "PRIORITY", "ASSIGNEE", "DUE", "TITLE"]) or "No tasks."
    report(reply, text + ("\nThere are more: add --all." if "nextCursor" in reply else ""))
