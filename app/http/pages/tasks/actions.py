"""What a person does to one task."""

from collections.abc import Callable

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from app.core.refusals import invalid
from app.core.replies import Reply
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.http.pages import markup
from app.http.pages.board.changing import Step, carry_out
from app.http.pages.edits import edits, refuse_unseen, with_clear
from app.http.pages.outcomes import back, onward
from app.http.pages.saving import save, sent
from app.http.pages.tasks.editing import as_form, as_seen
from app.http.pages.tasks.task import number_in
from app.tasks.consequences import Intent
from app.tasks.rules.loading import load_task

routes = Blueprint("task_actions", __name__, url_prefix="/tasks")


def write(operation: str, **arguments: object) -> Reply:
    """An edit that a live run stands in the way of, until an owner has been asked and says to override it."""
    return save(operation, **arguments, override="override" in request.form)


def update(id: str, work_out: Callable[[Change, Task], Reply]) -> None:
    """The same, for an edit that starts from the task as it is."""
    save("update_task", lambda c: work_out(c, load_task(c, number_in(id))), id=id, override="override" in request.form)


def _back(id: str, message: str | None = None) -> ResponseReturnValue:
    return back(message, f"/tasks/{id}")


def _lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


@routes.post("")
def add() -> ResponseReturnValue:
    fields = sent("title", "description", "columnId", "projectId", "sprintId", "parentId", "priority", "assignee")
    brief_next = "open" in request.form
    # In Todo, an agent could take it before its brief is written.
    fields |= sent("labels") | ({"columnId": "backlog"} if brief_next else _made_ready())
    id = save("create_task", **fields)["task"]["id"]
    added = f"Added {id}." + (" It waits in Backlog until you make it ready." if brief_next else "")
    # A browser opens the editor that holds the field in the address.
    return onward(f"/tasks/{id}#field-outcome", added) if brief_next else back(added)


def _made_ready() -> dict[str, str]:
    return {"columnId": "todo"} if "ready" in request.form else {}


@routes.post("/<id>/edit")
def edit(id: str) -> ResponseReturnValue:
    def edited(c: Change, task: Task) -> Reply:
        changed = edits(as_form(c, task), "title")
        if changed.get("resources"):
            changed["resources"] = _lines(changed["resources"])
        return with_clear(changed)

    if "assignee" in request.form:  # Taking a task in Todo from a person hands it to agents.
        step = Step(number_in(id), "update_task", Intent(assignee=request.form["assignee"]), edited)
        carry_out([step]).tell(f"{'Assigned' if request.form['assignee'] else 'Unassigned'} {id}.")
    else:
        update(id, edited)
    return _back(id)


@routes.post("/<id>/tick")
def tick(id: str) -> ResponseReturnValue:
    def ticked(c: Change, task: Task) -> Reply:
        refuse_unseen("description", as_seen(task)["checklist"])
        done = "tick" in request.form
        line = request.form.get("tick" if done else "untick", -1, int)
        return {"description": markup.ticked(task.description or "", line, done)}

    update(id, ticked)
    return _back(id)


@routes.post("/<id>/checks")
def add_check(id: str) -> ResponseReturnValue:
    check: Reply = sent("type", "url", "status", "absent", "quote", "items")
    check["contains"] = request.form.get("present")  # A field named "contains" would hide its form's DOM method.
    if check["type"] == "string_check" and not (check["contains"] or check["absent"]):
        raise invalid("present", "Both fields are empty.", "Fill in one of them, or both.")
    if check["items"]:
        check["items"] = _lines(check["items"])
    update(id, lambda c, task: {"verification": [*(task.verification or []), check]})
    return _back(id)


@routes.post("/<id>/checks/<int:place>/remove")
def remove_check(id: str, place: int) -> ResponseReturnValue:
    def without_it(c: Change, task: Task) -> Reply:
        refuse_unseen("list of checks", as_seen(task)["checks"])
        return {"verification": [check for at, check in enumerate(task.verification or []) if at != place]}

    update(id, without_it)
    return _back(id)


@routes.post("/<id>/comments")
def comment(id: str) -> ResponseReturnValue:
    save("add_comment", id=id, **sent("body"), fileIds=request.form.getlist("fileIds"))
    return _back(id)


@routes.post("/<id>/time")
def log_time(id: str) -> ResponseReturnValue:
    save("log_time", id=id, **sent("minutes", "day", "note"))
    return _back(id)


@routes.post("/<id>/time/<log>/remove")
def remove_time(id: str, log: str) -> ResponseReturnValue:
    save("delete_time_log", timeLogId=log)
    return _back(id)


@routes.post("/<id>/send-back")
def send_back(id: str) -> ResponseReturnValue:
    save("send_back", id=id, **sent("note"), fileIds=request.form.getlist("fileIds"))
    return _back(id, f"Sent {id} back with your note.")


@routes.post("/<id>/approve-step")
def approve_step(id: str) -> ResponseReturnValue:
    save("approve_step", id=id, **sent("runId"))
    return _back(id, f"Approved. {id} is first in the queue.")
