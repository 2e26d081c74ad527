"""Planning sprints: one sprint beside the open tasks that are in none."""

from flask import Blueprint, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from app.board.sprints import show_sprint
from app.dispatch import call
from app.replies import Reply
from app.rules.references import find_sprint
from app.web import overwrites, visitor
from app.web.board.actions import sent, write
from app.web.board.cards import cards
from app.web.board.filters import filtered
from app.web.outcomes import back
from app.web.shell import looking
from app.web.widgets import plural

routes = Blueprint("sprints", __name__, url_prefix="/sprints")

ROWS = 100
_OPTIONAL = ("goal", "startDate", "endDate")
_IN_SPRINT = "t.sprint_id = %(sprint)s AND t.trashed_at IS NULL"


@routes.get("")
def page() -> str:
    with looking() as r:
        wanted = request.args.get("show", "").replace("\x00", "")
        shown = show_sprint(r, find_sprint(r, wanted)) if wanted else None
    sprints = call(visitor.caller(), "list_sprints")["sprints"]
    shown = shown or next(iter(sprints), None)
    tasks, unplanned = [], []
    if shown:
        with looking() as r:
            order = f"ORDER BY t.finished_at IS NOT NULL, t.priority, t.number LIMIT {ROWS + 1}"
            tasks = cards(r, _IN_SPRINT, order, sprint=shown["id"])
            where, params = filtered(r, {"q": request.args.get("q", "")})
            where += " AND t.sprint_id IS NULL AND t.finished_at IS NULL"
            unplanned = cards(r, where, f"ORDER BY t.number DESC LIMIT {ROWS + 1}", **params)
    return render_template("lists/sprints.html", sprints=sprints, sprint=shown, rows=tasks, pool=unplanned, most=ROWS)


@routes.post("")
def create() -> ResponseReturnValue:
    sprint = call(visitor.caller(), "create_sprint", sent("name", *_OPTIONAL))["sprint"]
    return redirect(f"/sprints?show={sprint['id']}", 303)


def _do(operation: str, id: str, **more: object) -> Reply:
    return call(visitor.caller(), operation, {"sprintId": id, **more})


@routes.post("/<id>/edit")
def edit(id: str) -> ResponseReturnValue:
    """Only what the person changed is written, so that another's change to the rest stands."""
    with looking() as r:
        stored = show_sprint(r, find_sprint(r, id))
    edits = overwrites.edits(("name", *_OPTIONAL), stored)
    _do("update_sprint", id, **edits, clear=[name for name in _OPTIONAL if edits.get(name) == ""])
    return back(otherwise="/sprints")


@routes.post("/<id>/start")
def start(id: str) -> ResponseReturnValue:
    return back(f"{_do('start_sprint', id)['sprint']['name']} has started.", "/sprints")


@routes.post("/<id>/complete")
def complete(id: str) -> ResponseReturnValue:
    reply = _do("complete_sprint", id)
    carried = reply.get("carriedTo")
    moved = f" {plural(reply['carriedOver'], 'unfinished task')} went to {carried['name']}." if carried else ""
    flash(f"{reply['sprint']['name']} is complete.{moved}", "success")
    return redirect("/sprints", 303)


@routes.post("/<id>/delete")
def delete(id: str) -> ResponseReturnValue:
    _do("delete_sprint", id)
    return redirect("/sprints", 303)


@routes.post("/<id>/tasks")
def plan(id: str) -> ResponseReturnValue:
    if "add" in request.form:
        write("add_task_to_sprint", id=request.form["add"], sprintId=id)
    else:
        write("remove_task_from_sprint", id=request.form.get("remove"), sprintId=id)
    return back(otherwise="/sprints")
