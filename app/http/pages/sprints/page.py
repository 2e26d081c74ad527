"""Planning sprints: one sprint beside the open tasks that are in none."""

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue

from app.core.refusals import invalid
from app.core.replies import Reply
from app.db.enums import SprintState
from app.db.tables.tasks import Sprint
from app.db.transactions import Change, Reading
from app.dispatch import call
from app.http.pages import visitor
from app.http.pages.board.cards import Card, cards
from app.http.pages.board.filters import filtered
from app.http.pages.edits import edits, with_clear
from app.http.pages.outcomes import back, onward
from app.http.pages.saving import save, sent
from app.http.pages.shell import page_reading
from app.http.pages.tasks.actions import write
from app.http.pages.widgets import plural
from app.sprints.endings import free_name_after, next_planned
from app.sprints.planning import SPRINT_ORDER, show_sprint
from app.tasks.rules.references import find_sprint

routes = Blueprint("sprints", __name__, url_prefix="/sprints")

ROWS = 100
_RECORDED_ROWS = 500
_FIELDS = ("name", "goal", "startDate", "endDate")
_IN_SPRINT = "t.sprint_id = %(sprint)s AND t.trashed_at IS NULL"
# A task that was reopened after its sprint ended needs planning again.
_UNPLANNED = """t.finished_at IS NULL AND (t.sprint_id IS NULL
    OR t.sprint_id = ANY(ARRAY(SELECT id FROM sprints WHERE workspace_id = %(ws)s AND state = 'completed')))"""
_PLANNED = f"SELECT * FROM sprints WHERE workspace_id = %(ws)s AND state = 'planned' ORDER BY {SPRINT_ORDER}"


@routes.get("")
def page() -> str:
    listed = call(visitor.caller(), "list_sprints", {"limit": 50, "cursor": request.args.get("cursor")})
    sprints = listed["sprints"]
    wanted = request.args.get("show", "").replace("\x00", "") or (sprints and sprints[0]["id"])
    context: dict[str, object] = {}
    if wanted:
        with page_reading() as r:
            sprint = find_sprint(r, wanted)
            context = {"sprint": show_sprint(r, sprint), **_contents(r, sprint)}
    return render_template(
        "sprints/sprints.html", sprints=sprints, older=listed.get("nextCursor"), most=ROWS, **context
    )


def _contents(r: Reading, sprint: Sprint) -> dict[str, object]:
    if sprint.finished_tasks is not None:
        finished, carried = _numbered(r, sprint.finished_tasks), _numbered(r, sprint.carried_tasks or [])
        return {"rows": finished, "carried": carried, "carried_to": sprint.carried_to, "is_recorded": True}
    order = f"ORDER BY t.finished_at IS NOT NULL, t.priority, t.number LIMIT {ROWS + 1}"
    where, params = filtered(r, {"q": request.args.get("q", "")})
    contents: dict[str, object] = {
        "rows": cards(r, _IN_SPRINT, order, sprint=sprint.id),
        "pool": cards(r, f"{where} AND {_UNPLANNED}", f"ORDER BY t.number DESC LIMIT {ROWS + 1}", **params),
    }
    if sprint.state == SprintState.ACTIVE:
        contents["planned"] = r.all(Sprint, _PLANNED)
        contents |= {"next_planned": next_planned(r, sprint), "next_name": free_name_after(r, sprint.name)}
    return contents


def _numbered(r: Reading, numbers: list[int]) -> list[Card]:
    these = "t.workspace_id = %(ws)s AND t.number = ANY(%(numbers)s::int[])"
    return cards(r, these, "ORDER BY t.number", numbers=numbers[:_RECORDED_ROWS])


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
    where = request.form.get("carryTo")
    choice: Reply = {"carryToNone": True} if where == "none" else {"carryTo": where}
    if where == "new":
        choice = sent("carryToNew")
        if not request.form.get("carryToNew", "").strip():
            raise invalid("carryToNew", "The new sprint has no name.", "Type one.")
    reply = save("complete_sprint", sprintId=id, **choice)
    target = reply["carriedTo"]["name"] if "carriedTo" in reply else "no sprint"
    moved = f" {plural(reply['carriedOver'], 'unfinished task')} went to {target}." if reply["carriedOver"] else ""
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
