"""Planning sprints: one sprint beside the open tasks that are in none."""

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue

from app.core.replies import Reply
from app.db.transactions import Change
from app.dispatch import call
from app.http.pages import visitor
from app.http.pages.board.cards import cards
from app.http.pages.board.filters import filtered
from app.http.pages.edits import edits, with_clear
from app.http.pages.outcomes import back, onward
from app.http.pages.saving import save, sent
from app.http.pages.shell import page_reading
from app.http.pages.tasks.actions import write
from app.http.pages.widgets import plural
from app.sprints.planning import show_sprint
from app.tasks.rules.references import find_sprint

routes = Blueprint("sprints", __name__, url_prefix="/sprints")

ROWS = 100
_FIELDS = ("name", "goal", "startDate", "endDate")
_IN_SPRINT = "t.sprint_id = %(sprint)s AND t.trashed_at IS NULL"


@routes.get("")
def page() -> str:
    with page_reading() as r:
        wanted = request.args.get("show", "").replace("\x00", "")
        shown = show_sprint(r, find_sprint(r, wanted)) if wanted else None
    listed = call(visitor.caller(), "list_sprints", {"limit": 50, "cursor": request.args.get("cursor")})
    sprints, older = listed["sprints"], listed.get("nextCursor")
    shown = shown or next(iter(sprints), None)
    tasks, unplanned = [], []
    if shown:
        with page_reading() as r:
            order = f"ORDER BY t.finished_at IS NOT NULL, t.priority, t.number LIMIT {ROWS + 1}"
            tasks = cards(r, _IN_SPRINT, order, sprint=shown["id"])
            where, params = filtered(r, {"q": request.args.get("q", "")})
            where += " AND t.sprint_id IS NULL AND t.finished_at IS NULL"
            unplanned = cards(r, where, f"ORDER BY t.number DESC LIMIT {ROWS + 1}", **params)
    return render_template(
        "sprints/sprints.html", sprints=sprints, older=older, sprint=shown, rows=tasks, pool=unplanned, most=ROWS
    )


@routes.post("")
def create() -> ResponseReturnValue:
    sprint = save("create_sprint", **sent(*_FIELDS))["sprint"]
    return redirect(f"/sprints?show={sprint['id']}", 303)


@routes.post("/<id>/edit")
def edit(id: str) -> ResponseReturnValue:
    def edited(c: Change) -> Reply:
        sprint = show_sprint(c, find_sprint(c, id))
        return with_clear(edits({name: sprint.get(name) for name in _FIELDS}, "name"))

    save("update_sprint", edited, sprintId=id)
    return back(otherwise="/sprints")


@routes.post("/<id>/start")
def start(id: str) -> ResponseReturnValue:
    return back(f"{save('start_sprint', sprintId=id)['sprint']['name']} has started.", "/sprints")


@routes.post("/<id>/complete")
def complete(id: str) -> ResponseReturnValue:
    reply = save("complete_sprint", sprintId=id)
    carried = reply.get("carriedTo")
    moved = f" {plural(reply['carriedOver'], 'unfinished task')} went to {carried['name']}." if carried else ""
    return onward("/sprints", f"{reply['sprint']['name']} is complete.{moved}")


@routes.post("/<id>/delete")
def delete(id: str) -> ResponseReturnValue:
    save("delete_sprint", sprintId=id)
    return redirect("/sprints", 303)


@routes.post("/<id>/tasks")
def plan(id: str) -> ResponseReturnValue:
    if "add" in request.form:
        write("add_task_to_sprint", id=request.form["add"], sprintId=id)
    else:
        write("remove_task_from_sprint", id=request.form.get("remove"), sprintId=id)
    return back(otherwise="/sprints")
