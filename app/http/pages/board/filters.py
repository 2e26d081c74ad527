"""Filters, as the address bar keeps them."""

from collections.abc import Mapping
from urllib.parse import urlencode

from flask import Blueprint, request

from app.core.ids import task_number
from app.db.transactions import Reading
from app.tasks.listing import ListTasks, task_filter

routes = Blueprint("filters", __name__)

ARGUMENTS = {
    "project": "projectId",
    "sprint": "sprintId",
    "assignee": "assignee",
    "label": "labels",
    "priority": "priority",
    "state": "state",
    "column": "columnId",
}
_LONGEST_TEXT = 200


def filtered(r: Reading, asked: Mapping[str, str], shelf: str = "board") -> tuple[str, dict[str, object]]:
    """A condition on `tasks t`, and its parameters."""
    arguments = {argument: asked.get(name) for name, argument in ARGUMENTS.items()}
    where, params = task_filter(r, ListTasks.parse(arguments | {"shelf": shelf}))
    if text := asked.get("q", "").replace("\x00", "")[:_LONGEST_TEXT].strip():
        where += " AND (t.number = %(q_number)s OR strpos(dibs_fold(t.title), dibs_fold(%(q)s)) > 0)"
        params |= {"q": text, "q_number": task_number(text)}
    return where, params


def asked_number(name: str, default: int, most: int) -> int:
    return min(max(request.args.get(name, default, int), 1), most)


@routes.app_template_global()
def filters() -> dict[str, str]:
    return {name: request.args[name] for name in ("q", *ARGUMENTS) if request.args.get(name)}


@routes.app_template_global()
def address(path: str | None = None, **changes: object) -> str:
    """This page's address with some parameters changed, or another page's with this one's filters."""
    kept = filters() if path else request.args.to_dict()
    query = urlencode({name: value for name, value in (kept | changes).items() if value})
    return (path or request.path) + (f"?{query}" if query else "")
