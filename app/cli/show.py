"""`dibs show`."""

from urllib.parse import quote

import click

from app.cli.failures import Json
from app.cli.outline import outline
from app.cli.output import json_option, report
from app.cli.server import Server

_SAID_ELSEWHERE = ("id", "title", "description", "text", "projectId")


@click.command()
@click.argument("task_id", metavar="ID")
@json_option
def show(task_id: str) -> None:
    """Show a task with its runs, receipt and comments."""
    task = whole_task(Server.configured(), task_id)
    fields = {name: value for name, value in task.items() if name not in _SAID_ELSEWHERE}
    text = "" if task["text"] == task["title"] else task["text"]
    report(task, f"{task['id']}  {task['title']}\n{outline(fields)}\n\n{text}".rstrip())


def whole_task(server: Server, task_id: str) -> Json:
    path = f"/tasks/{quote(task_id, safe='')}"
    task = server.call("GET", path)
    while cursor := task.pop("nextCursor", None):
        more = server.call("GET", path, {"cursor": cursor})
        task |= {**more, "text": task["text"] + more["text"]}
    return task
