"""Tasks as a table: the list, the archive and the trash, and changing many at once."""

from collections.abc import Callable

from flask import Blueprint, flash, render_template, request
from flask.typing import ResponseReturnValue

from app.core.refusals import Code, Refusal, invalid
from app.core.replies import Reply
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.http.pages.board.choices import choices
from app.http.pages.board.filters import asked_number, filtered
from app.http.pages.board.sorting import ORDERS, sorted_cards
from app.http.pages.edits import with_clear
from app.http.pages.outcomes import back
from app.http.pages.saving import save
from app.http.pages.shell import page_reading
from app.http.pages.tasks.actions import update, write
from app.http.pages.widgets import plural

routes = Blueprint("table", __name__)

ROWS = 100
_LAST_PAGE = 10_000
_REFUSALS_TOLD = 3


@routes.get("/list", defaults={"shelf": "board"})
@routes.get("/archive", defaults={"shelf": "archive"})
@routes.get("/trash", defaults={"shelf": "trash"})
def table(shelf: str) -> str:
    page = asked_number("page", 1, _LAST_PAGE)
    sort = request.args.get("sort", "")
    sort = sort if sort in ORDERS else "trashed" if shelf == "trash" else "newest"
    with page_reading() as r:
        where, params = filtered(r, request.args, shelf)
        rows = sorted_cards(r, where, sort, (page - 1) * ROWS, ROWS + 1, **params)
        offered = choices(r)
    return render_template(
        f"board/lists/{shelf}.html", rows=rows[:ROWS], more=len(rows) > ROWS, page=page, sort=sort, choices=offered
    )


@routes.post("/list/edit")
def edit() -> ResponseReturnValue:
    """A menu left alone changes nothing, and its "-" empties the field."""
    names = ("columnId", "priority", "assignee", "projectId", "sprintId")
    edits = {name: "" if value == "-" else value for name in names if (value := request.form.get(name))}
    add, remove = (request.form.get(name, "").strip() for name in ("addLabel", "removeLabel"))
    if not (edits or add or remove):
        raise invalid("columnId", "No change was chosen.", "Choose one, then apply it.")

    def edited(c: Change, task: Task) -> Reply:
        labels = [label for label in (*task.labels, add) if label and label != remove]
        return with_clear(edits) | ({"labels": labels} if add or remove else {})

    return _for_each_selected(lambda id: update(id, edited), "Changed {}.")


@routes.post("/list/trash")
def trash() -> ResponseReturnValue:
    return _for_each_selected(lambda id: write("trash_task", id=id), "Moved {} to the trash.")


@routes.post("/list/archive")
def archive_selected() -> ResponseReturnValue:
    return _for_each_selected(lambda id: write("archive_task", id=id), "Archived {}.")


@routes.post("/list/restore")
def restore() -> ResponseReturnValue:
    return _for_each_selected(lambda id: save("restore_task", id=id), "Restored {}.")


@routes.post("/list/purge")
def purge() -> ResponseReturnValue:
    return _for_each_selected(lambda id: save("purge_task", id=id), "Deleted {} for good.")


@routes.post("/trash")
def empty_trash() -> ResponseReturnValue:
    return back(f"Deleted {plural(save('empty_trash')['purged'], 'task')} for good.", "/trash")


@routes.post("/archive")
def archive() -> ResponseReturnValue:
    count = save("archive_done_tasks")["archived"]
    return back(f"Archived {plural(count, 'finished task')}.", "/archive")


def _for_each_selected(act: Callable[[str], object], done: str) -> ResponseReturnValue:
    """One refusal does not stop the rest. If all are refused, the form keeps its selection and shows the first."""
    ids = list(dict.fromkeys(request.form.getlist("id")))
    if not 0 < len(ids) <= ROWS:
        raise invalid("id", f"Select from 1 to {ROWS} tasks.", "Tick the box beside each.")
    refused: dict[str, Refusal] = {}
    for id in ids:
        try:
            act(id)
        except Refusal as refusal:
            if refusal.code in (Code.UNAUTHORIZED, Code.FORBIDDEN):
                raise
            refused[id] = refusal
    if len(refused) == len(ids):
        raise refused[ids[0]]
    if refused:
        reasons = " ".join(refusal.message for refusal in list(refused.values())[:_REFUSALS_TOLD])
        flash(f"Left {', '.join(refused)} alone. {reasons}", "error")
    return back(done.format(plural(len(ids) - len(refused), "task")), "/list")
