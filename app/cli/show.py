"""`dibs show`, and the plain layout of any part of a reply."""

import re
import textwrap
from typing import Any
from urllib.parse import quote

import click

from app.cli.failures import Json
from app.cli.output import json_option, report
from app.cli.server import Server
from app.cli.terminal import relative

_NOT_FOR_READING = ("ok", "version", "columnId", "runId", "questionId", "cut", "earlierComments")
# Stored JSON comes back in no useful order.
_FIRST = ("question", "answer", "message", "receipt", "outcome", "checks", "artifacts", "claims", "notDone", "unknowns")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")


@click.command()
@click.argument("task_id", metavar="ID")
@json_option
def show(task_id: str) -> None:
    """Show a task with its runs, receipt and comments."""
    task = whole_task(Server.configured(), task_id)
    fields = {name: value for name, value in task.items() if name not in ("id", "title", "description", "text")}
    text = "" if task["text"] == task["title"] else task["text"]
    report(task, f"{task['id']}  {task['title']}\n{outline(fields)}\n\n{text}".rstrip())


def whole_task(server: Server, task_id: str) -> Json:
    path = f"/tasks/{quote(task_id, safe='')}"
    task = server.call("GET", path)
    while cursor := task.pop("nextCursor", None):
        more = server.call("GET", path, {"cursor": cursor})
        task |= {**more, "text": task["text"] + more["text"]}
    return task


def outline(value: Any) -> str:
    """Whatever fields the server sends, one to a line, with their names in words."""
    if isinstance(value, dict) and "uri" in value:
        return f"{value['kind']} {value['uri']}"
    if isinstance(value, dict):
        names = value if "state" in value else sorted(value, key=lambda name: (*_FIRST, name).index(name))
        return "\n".join(_field(name, value[name]) for name in names if name not in _NOT_FOR_READING)
    if isinstance(value, list):
        return "\n".join("- " + textwrap.indent(outline(each), "  ").lstrip() for each in value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return relative(value) if _TIME.fullmatch(str(value)) else str(value)


def _field(name: str, value: Any) -> str:
    label = re.sub(r"(?=[A-Z])", " ", name.removesuffix("At") if name != "stopAt" else name).capitalize()
    text = ", ".join(value) if name in ("labels", "dependsOn", "reasons") else outline(value)
    if "\n" in text or text.startswith("- ") or isinstance(value, dict):
        return f"{label}:\n{textwrap.indent(text, '  ')}"
    return f"{label}: {text}"
