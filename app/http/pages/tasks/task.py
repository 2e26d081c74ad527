"""One task's page."""

from dataclasses import dataclass
from datetime import datetime

from flask import Blueprint, render_template, request

from app.core.ids import task_number
from app.core.refusals import not_found
from app.core.workspace_paths import workspace_path
from app.db.tables.runs import Item, Run
from app.db.tables.tasks import Sprint, Task
from app.db.transactions import Reading
from app.http.pages.board.cards import Card, as_cards, cards
from app.http.pages.board.choices import choices
from app.http.pages.board.filters import asked_number
from app.http.pages.files.showing import task_files
from app.http.pages.logs.stretch import preview_of
from app.http.pages.patches.shown import patch_of_task
from app.http.pages.plan.drawing import plan_of
from app.http.pages.schedules.schedule import schedule_of
from app.http.pages.shell import page_reading
from app.http.pages.tasks import editing
from app.http.pages.tasks.history import history
from app.tasks.rules.loading import load_task
from app.tasks.time_logs import ListTimeLogs, list_time_logs

routes = Blueprint("task", __name__)

_RECENT = 50
_MOST = 10**9
_LINKED_PER_ROW = 2
_OF_TASK = "task = %(task)s AND workspace_id = %(ws)s"
_LINKS = {
    "subtasks": "t.parent = %(task)s AND t.trashed_at IS NULL",
    "depends_on": f"t.number = ANY(ARRAY(SELECT depends_on FROM dependencies WHERE {_OF_TASK}))",
    "blocks": """t.trashed_at IS NULL AND t.number = ANY(ARRAY(
        SELECT task FROM dependencies WHERE depends_on = %(task)s AND workspace_id = %(ws)s))""",
}
_COUNT_SUBTASKS = f"""SELECT count(*) AS total, count(finished_at) AS finished FROM tasks t
    WHERE t.workspace_id = %(ws)s AND {_LINKS["subtasks"]} AND (archived_at IS NULL OR finished_at IS NOT NULL)"""


@dataclass(frozen=True, slots=True)
class _Subtasks:
    total: int
    finished: int


@dataclass(frozen=True, slots=True)
class _Comment:
    id: str
    author: str
    body: str
    created_at: datetime
    run_id: str | None
    by_agent: bool | None


def number_in(id: str) -> int:
    number = task_number(id)
    if number is None:
        raise not_found("id", "That is not a task’s id.", "An id looks like T-42.")
    return number


@routes.get("/tasks/<id>")
def page(id: str) -> str:
    rows = asked_number("rows", _RECENT, _MOST)
    with page_reading() as r:
        task = load_task(r, number_in(id))
        values = editing.as_form(r, task)
        (card,) = as_cards(r, [task])
        subtask_count = r.only(_Subtasks, _COUNT_SUBTASKS, task=task.number)
        context = {
            "columns": r.workspace.columns,
            "url": r.link(workspace_path(r.workspace.id, f"/tasks/{card.id}", r.workspace.name)),
            "choices": choices(r),
            "sprint": r.one(Sprint, "SELECT * FROM sprints WHERE id = %(id)s", id=task.sprint_id),
            "parent": task.parent and load_task(r, task.parent),
            "runs": _runs(r, task, rows),
            "repo": task.project_id and r.value(str, "SELECT repo FROM projects WHERE id = %(id)s", id=task.project_id),
            "patch": patch_of_task(r, task.number) if task.fencing else None,
            "files": task_files(r, task.number),
            "stretch": preview_of(r, task),
            "comments": _comments(r, task, rows),
            "time": list_time_logs(r, ListTimeLogs.parse({"id": task.number, "cursor": request.args.get("time")})),
            "schedule": schedule_of(r, task),
            "questions": _questions(r, task),
            "history": history(r, task, request.args.get("actor"), rows),
            "most_linked": rows * _LINKED_PER_ROW,
            "subtask_count": subtask_count,
            "plan": plan_of(r, task.number, subtask_count.total, rows * _LINKED_PER_ROW),
        } | {name: _linked(r, task, condition, rows * _LINKED_PER_ROW + 1) for name, condition in _LINKS.items()}
    editors = {"values": values, "seen": editing.as_seen(task), "names": editing.NAMES}
    return render_template("tasks/task.html", task=card, id=card.id, rows=rows, **editors, **context)


def _linked(r: Reading, task: Task, condition: str, most: int) -> list[Card]:
    where = f"t.workspace_id = %(ws)s AND {condition}"
    return cards(r, where, "ORDER BY t.number LIMIT %(most)s", task=task.number, most=most)


def _runs(r: Reading, task: Task, rows: int) -> list[Run]:
    return r.all(
        Run, f"SELECT * FROM runs WHERE {_OF_TASK} ORDER BY fencing DESC LIMIT %(n)s", task=task.number, n=rows
    )


def _comments(r: Reading, task: Task, rows: int) -> list[_Comment]:
    return r.all(
        _Comment,
        f"""SELECT c.*, (SELECT kind = 'connection' FROM actors WHERE id = c.author_id) AS by_agent
            FROM comments c WHERE {_OF_TASK} ORDER BY seq DESC, created_at DESC LIMIT %(n)s""",
        task=task.number,
        n=rows,
    )[::-1]


def _questions(r: Reading, task: Task) -> list[Item]:
    return r.all(Item, f"SELECT * FROM items WHERE {_OF_TASK} AND kind = 'question' ORDER BY seq", task=task.number)
