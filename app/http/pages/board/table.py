"""Tasks as a table: the list, the archive and the trash, and changing many at once."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from app.core.names import same_name
from app.core.refusals import invalid
from app.core.replies import Reply
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.http.pages.board.changing import Step, carry_out, each_unless_refused
from app.http.pages.board.choices import choices
from app.http.pages.board.filters import asked_number, filtered
from app.http.pages.board.sorting import ORDERS, sorted_cards
from app.http.pages.edits import with_clear
from app.http.pages.outcomes import back
from app.http.pages.saving import save
from app.http.pages.shell import page_reading
from app.http.pages.tasks.task import number_in
from app.http.pages.widgets import plural
from app.tasks.consequences import Intent

routes = Blueprint("table", __name__)

ROWS = 100
_LAST_PAGE = 10_000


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
        labels = [label for label in (*task.labels, add) if label and not same_name(label, remove)]
        return with_clear(edits) | ({"labels": labels} if add or remove else {})

    intent = Intent(edits.get("columnId"), edits.get("assignee"))
    return _change([Step(number, "update_task", intent, edited) for number in _selected()], "Changed {}.")


@routes.post("/list/trash")
def trash() -> ResponseReturnValue:
    return _change(_steps("trash_task", Intent(takes_off_board=True)), "Moved {} to the trash.")


@routes.post("/list/archive")
def archive_selected() -> ResponseReturnValue:
    return _change(_steps("archive_task", Intent(takes_off_board=True)), "Archived {}.")


@routes.post("/list/restore")
def restore() -> ResponseReturnValue:
    return _change(_steps("restore_task", Intent(restores=True)), "Restored {}.")


@routes.post("/list/purge")
def purge() -> ResponseReturnValue:
    purged = each_unless_refused(_selected(), lambda number: save("purge_task", id=number))
    return back(f"Deleted {plural(len(purged), 'task')} for good.", "/list")


@routes.post("/trash")
def empty_trash() -> ResponseReturnValue:
    return back(f"Deleted {plural(save('empty_trash')['purged'], 'task')} for good.", "/trash")


@routes.post("/archive")
def archive() -> ResponseReturnValue:
    count = save("archive_done_tasks")["archived"]
    return back(f"Archived {plural(count, 'finished task')}.", "/archive")


def _selected() -> list[int]:
    ids = list(dict.fromkeys(request.form.getlist("id")))
    if not 0 < len(ids) <= ROWS:
        raise invalid("id", f"Select from 1 to {ROWS} tasks.", "Tick the box beside each.")
    return [number_in(id) for id in ids]


def _steps(operation: str, intent: Intent) -> list[Step]:
    return [Step(number, operation, intent) for number in _selected()]


def _change(steps: list[Step], done: str) -> ResponseReturnValue:
    outcome = carry_out(steps)
    outcome.tell(done.format(outcome.tasks))
    return back(otherwise="/list")
