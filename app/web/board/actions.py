"""What a person does to one task."""

from typing import Any

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue

from app.dispatch import call
from app.refusals import Code, Refusal, invalid
from app.replies import Reply, to_json
from app.rules.tasks import load_task
from app.store.tables.tasks import Task
from app.web import markup, visitor
from app.web.board import editing
from app.web.board.task import number_in
from app.web.outcomes import back, by_script
from app.web.shell import looking

routes = Blueprint("task_actions", __name__, url_prefix="/tasks")


def write(operation: str, **arguments: Any) -> Reply:
    """An edit that a live run stands in the way of, until an owner has been asked and says to override it."""
    return call(visitor.caller(), operation, arguments | {"override": "override" in request.form})


def sent(*names: str) -> dict[str, str | None]:
    return {name: request.form.get(name) for name in names}


def _add(operation: str, **arguments: Any) -> Reply:
    return call(visitor.caller(), operation, arguments | {"idempotencyKey": request.headers.get("Idempotency-Key")})


def _current(id: str) -> Task:
    with looking() as r:
        return load_task(r, number_in(id))


def _back(id: str, message: str | None = None) -> ResponseReturnValue:
    return back(message, f"/tasks/{id}")


def _as_seen(name: str, text: str) -> None:
    if request.form.get("seen") != editing.fingerprint(text):
        raise Refusal(Code.VERSION_CONFLICT, f"The {name} changed just now.", "Look again, then repeat that.")


@routes.post("")
def add() -> ResponseReturnValue:
    fields = sent("title", "description", "columnId", "projectId", "sprintId", "parentId", "priority", "assignee")
    fields |= sent("labels") | ({"columnId": "todo"} if "ready" in request.form else {})
    task = _add("create_task", **fields)["task"]
    return back(f"Added {task['id']}.")


@routes.post("/<id>/edit")
def edit(id: str) -> ResponseReturnValue:
    with looking() as r:
        task = load_task(r, number_in(id))
        current = editing.as_form(r, task)
    edits = editing.changed(request.form)
    if not edits.get("title", "kept").strip():
        raise invalid("title", "A task needs a title.", "Type one.")
    if names := editing.contested(request.form, current):
        theirs = [(name, editing.NAMES[name], current[name], editing.fingerprint(current[name])) for name in names]
        if not by_script():
            return render_template("tasks/conflict.html", id=id, theirs=theirs, edits=edits), 409
        what = " and ".join(editing.NAMES[name].lower() for name in names)
        raise Refusal(
            Code.VERSION_CONFLICT, f"Someone else changed the {what} just now.", "Nothing was saved.", theirs=theirs
        )
    if edits:
        write("update_task", id=id, expectedVersion=task.version, **editing.as_arguments(edits))
    return _back(id) if by_script() else redirect(f"/tasks/{id}", 303)


@routes.post("/<id>/tick")
def tick(id: str) -> ResponseReturnValue:
    task = _current(id)
    _as_seen("description", markup.unticked(task.description or ""))
    done = "tick" in request.form
    description = markup.ticked(task.description or "", request.form.get("tick" if done else "untick", -1, int), done)
    write("update_task", id=id, expectedVersion=task.version, description=description)
    return _back(id)


@routes.post("/<id>/checks")
def add_check(id: str) -> ResponseReturnValue:
    task = _current(id)
    check: dict[str, Any] = sent("type", "url", "status", "absent", "quote", "items")
    check["contains"] = request.form.get("present")  # A field named "contains" would hide its form's DOM method.
    if check["items"]:
        check["items"] = editing.lines(check["items"])
    write("update_task", id=id, expectedVersion=task.version, verification=[*(task.verification or []), check])
    return _back(id)


@routes.post("/<id>/checks/<int:place>/remove")
def remove_check(id: str, place: int) -> ResponseReturnValue:
    task = _current(id)
    checks = task.verification or []
    _as_seen("list of checks", to_json(checks).decode())
    write("update_task", id=id, expectedVersion=task.version, verification=checks[:place] + checks[place + 1 :])
    return _back(id)


@routes.post("/<id>/move")
def move(id: str) -> ResponseReturnValue:
    write("move_task", id=id, **sent("columnId", "beforeId"))
    return _back(id)


@routes.post("/<id>/comments")
def comment(id: str) -> ResponseReturnValue:
    _add("add_comment", id=id, **sent("body"))
    return _back(id)


@routes.post("/<id>/time")
def log_time(id: str) -> ResponseReturnValue:
    _add("log_time", id=id, **sent("minutes", "day", "note"))
    return _back(id)


@routes.post("/<id>/time/<log>/remove")
def remove_time(id: str, log: str) -> ResponseReturnValue:
    call(visitor.caller(), "delete_time_log", {"timeLogId": log})
    return _back(id)


@routes.post("/<id>/force-release")
def force_release(id: str) -> ResponseReturnValue:
    call(visitor.caller(), "force_release", {"id": id, **sent("reason", "runId")})
    return _back(id, "The run has ended, and its agent will be told why.")


@routes.post("/<id>/approve-step")
def approve_step(id: str) -> ResponseReturnValue:
    call(visitor.caller(), "approve_step", {"id": id, **sent("runId")})
    return _back(id, f"Approved. {id} is first in the queue.")


@routes.post("/<id>/trash")
def trash(id: str) -> ResponseReturnValue:
    write("trash_task", id=id)
    return _back(id, f"Moved {id} to the trash.")


@routes.post("/<id>/archive")
def archive(id: str) -> ResponseReturnValue:
    write("archive_task", id=id)
    return _back(id, f"Archived {id}.")


@routes.post("/<id>/restore")
def restore(id: str) -> ResponseReturnValue:
    call(visitor.caller(), "restore_task", {"id": id})
    return _back(id, f"Restored {id}.")
