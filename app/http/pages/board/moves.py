"""Moving one task: to another place on the board, or off it and back."""

from dataclasses import replace

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from app.core.ids import task_id, task_number
from app.core.refusals import invalid
from app.core.replies import Reply
from app.db.enums import ColumnKind, Priority
from app.db.tables.base import BoardColumn
from app.db.tables.tasks import ON_BOARD, Task
from app.db.transactions import Change, Reading
from app.http.pages.board.changing import Step, carry_out
from app.http.pages.edits import with_clear
from app.http.pages.outcomes import Button, back
from app.http.pages.shell import page_reading
from app.http.pages.tasks.task import number_in
from app.http.pages.times import day
from app.tasks.consequences import Intent
from app.tasks.ordering import column_order, out_of_order, rank_of
from app.tasks.rules.loading import TASK, due, load_task
from app.tasks.rules.references import find_column

routes = Blueprint("moves", __name__, url_prefix="/tasks")

_IN_COLUMN = f"{TASK} WHERE t.workspace_id = %(ws)s AND t.column_id = %(column)s AND {ON_BOARD}"
_PLACE = ("columnId", "afterId", "beforeId")


@routes.post("/<id>/move")
def move(id: str) -> ResponseReturnValue:
    """The form names the cards that it was dropped between. It may also carry the rank that lets it stay there."""
    number, column_id = number_in(id), request.form.get("columnId")
    if not column_id:
        raise invalid("columnId", "No column was chosen.", "Choose one.")

    def place(c: Change, task: Task) -> Reply:
        above, below = _neighbours(c, find_column(c, column_id))
        return {"columnId": column_id, "afterId": above and above.number, "beforeId": below and below.number}

    steps = [Step(number, "move_task", Intent(column_id), place)]
    if rank := {name: request.form[name] for name in ("priority", "dueAt") if name in request.form}:
        steps.insert(0, Step(number, "update_task", Intent(), lambda c, task: with_clear(rank)))
    outcome = carry_out(steps)
    with page_reading() as r:
        column = find_column(r, column_id)
        reason, buttons = _why_not_where_dropped(r, load_task(r, number), column)
    subtasks = len(outcome.changed) - 1
    moved = task_id(number) + (f" and {subtasks} of its subtasks" if subtasks else "")
    was = outcome.undoable.get(number)
    said = f"Moved {moved} {'within' if was and was.was.column_id == column['id'] else 'to'} {column['name']}."
    outcome.tell(reason or said, *buttons)
    return back(otherwise=f"/tasks/{id}")


@routes.post("/<id>/trash")
def trash(id: str) -> ResponseReturnValue:
    return _one(id, "trash_task", Intent(takes_off_board=True), "Moved {} to the trash.")


@routes.post("/<id>/archive")
def archive(id: str) -> ResponseReturnValue:
    return _one(id, "archive_task", Intent(takes_off_board=True), "Archived {}.")


@routes.post("/<id>/restore")
def restore(id: str) -> ResponseReturnValue:
    return _one(id, "restore_task", Intent(restores=True), "Restored {}.")


def _one(id: str, operation: str, intent: Intent, done: str) -> ResponseReturnValue:
    outcome = carry_out([Step(number_in(id), operation, intent)])
    outcome.tell(done.format(outcome.tasks))
    return back(otherwise=f"/tasks/{id}")


def _neighbours(r: Reading, column: BoardColumn) -> tuple[Task | None, Task | None]:
    """Those of the two that are still in the column. An agent may have taken either while the card was in the air."""
    above, below = (task_number(request.form.get(name, "")) for name in ("afterId", "beforeId"))
    query = f"{_IN_COLUMN} AND t.number = ANY(%(numbers)s::int[])"
    there: dict[int | None, Task] = {
        task.number: task for task in r.all(Task, query, column=column["id"], numbers=[above, below])
    }
    if below and not above and not there:  # It was dropped at the top.
        condition, order = column_order(column)
        return None, r.one(Task, f"{_IN_COLUMN} AND {condition} ORDER BY {order} LIMIT 1", column=column["id"])
    return there.get(above), there.get(below)


def _why_not_where_dropped(r: Reading, task: Task, column: BoardColumn) -> tuple[str | None, list[Button]]:
    """Why a card in Todo is not where it was dropped, and the button that would put it there."""
    if column["kind"] != ColumnKind.TODO:
        return None, []
    neighbours, rank = _neighbours(r, column), rank_of(task, column)
    if not (other := out_of_order(rank, column, *neighbours)):
        return None, []
    theirs, id = rank_of(other, column), task_id(task.number)
    first, second = (task, other) if rank < theirs else (other, task)
    said = f"Agents get {task_id(first.number)} before {task_id(second.number)}, because {task_id(first.number)}"
    if rank.is_new_work != theirs.is_new_work:
        return f"{said} follows up earlier work.", []

    fields, words = {name: request.form.get(name, "") for name in _PLACE}, []
    if rank.priority != theirs.priority:
        fields["priority"] = other.priority or Priority.MEDIUM
        words.append(f"{fields['priority']} priority")
    if dated := out_of_order(replace(rank, priority=theirs.priority), column, *neighbours):
        when = due(dated)
        fields["dueAt"] = when.isoformat() if when else ""
        words.append(f"the due date {day(when)}" if when else "no due date")
    why = "has a higher priority" if "priority" in fields else "is due sooner" if second.due_at else "has a due date"
    return f"{said} {why}.", [Button(f"Give {id} {' and '.join(words)}", f"/tasks/{id}/move", fields)]
