"""`dibs show`."""

from urllib.parse import quote

import click

from app.cli.failures import Json
from app.cli.outline import one_line, outline
from app.cli.output import json_option, report
from app.cli.server import Server

_SAID_ELSEWHERE = ("id", "title", "description", "text", "projectId", "cut")


@click.command()
@click.argument("task_id", metavar="ID")
@json_option
def show(task_id: str) -> None:
    """Show a task with its runs, receipt and comments."""
    task = whole_task(Server.configured(), task_id)
    fields = {name: value for name, value in task.items() if name not in _SAID_ELSEWHERE}
    text = None if task["text"] == task["title"] else task["text"]
    report(task, f"{task['id']}  {one_line(task['title'])}\n{outline(fields)}\n\n{outline({'text': text})}".rstrip())


def whole_task(server: Server, task_id: str) -> Json:
    """Or anything else that `fetch` takes, with all the pages of its `text`."""
    path = f"/tasks/{quote(task_id, safe='')}"
    pages = [server.call("GET", path)]
    while cursor := pages[-1].pop("nextCursor", None):
        pages.append(server.call("GET", path, {"cursor": cursor}))
    return pages[0] | {"text": "".join(page["text"] for page in pages)}
