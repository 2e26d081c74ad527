"""Lists of tasks."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from app.core.actors import Scope
from app.core.arguments import Labels, PageArgs, Reference, TaskId
from app.core.catalogue import operation
from app.core.days import Since
from app.core.replies import Reply, clip, lean, page
from app.db import enums
from app.db.pipeline import PLAN_AFRESH
from app.db.tables.base import BoardColumn
from app.db.tables.tasks import LABELLED, ON_BOARD
from app.db.transactions import Reading
from app.tasks.fields import Priority
from app.tasks.ordering import column_order
from app.tasks.rules.loading import SUMMARY_COLUMNS, TaskSummary, summary
from app.tasks.rules.references import find_assignee, find_column, find_project, find_sprint

_OUTCOME = """(SELECT receipt->>'outcome' FROM runs
    WHERE task = t.number AND workspace_id = t.workspace_id AND receipt IS NOT NULL ORDER BY fencing DESC LIMIT 1)"""
_SHELVES = {
    "board": ON_BOARD,
    "archive": "archived_at IS NOT NULL AND trashed_at IS NULL",
    "trash": "trashed_at IS NOT NULL",
}


@dataclass(slots=True)
class _Listed(TaskSummary):
    position: float
    updated_at: datetime | None
    outcome: str | None


@dataclass(slots=True)
class _Queued(_Listed):
    is_new_work: bool


class ListTasks(PageArgs):
    column_id: Reference | None = None
    state: (
        Literal["backlog", "todo", "doing", "waiting", "verifying", "review", "landing", "done", "dropped"] | None
    ) = None
    project_id: Reference | None = None
    sprint_id: Reference | None = None
    parent_id: TaskId | None = None
    priority: Priority | None = None
    labels: Labels | None = None
    assignee: Reference | None = None
    since: Since | None = None
    """Changed since: ISO time, or 12h, 7d."""
    shelf: Literal["board", "archive", "trash"] = "board"


def task_filter(r: Reading, args: ListTasks) -> tuple[str, dict[str, object]]:
    """A condition on `tasks t`, and its parameters."""
    equal = {
        "column_id": args.column_id and find_column(r, args.column_id)["id"],
        "state": args.state,
        "project_id": args.project_id and find_project(r, args.project_id).id,
        "sprint_id": args.sprint_id and find_sprint(r, args.sprint_id).id,
        "parent": args.parent_id,
        "priority": args.priority,
        "assignee_id": args.assignee and find_assignee(r, args.assignee).id,
    }
    params: dict[str, object] = {name: value for name, value in equal.items() if value is not None}
    conditions = [
        f"{PLAN_AFRESH} t.workspace_id = %(ws)s",
        _SHELVES[args.shelf],
        *(f"t.{name} = %({name})s" for name in params),
    ]
    if args.labels:
        conditions.append(LABELLED)
    if args.since:
        conditions.append("t.updated_at >= %(since)s")
        params["since"] = r.instant(args.since)
    return " AND ".join(conditions), params | {"labels": args.labels}


@operation(Scope.READ, "GET /tasks")
def list_tasks(r: Reading, args: ListTasks) -> Reply:
    """List tasks briefly: newest first, or in board order with columnId."""
    where, params = task_filter(r, args)
    if args.column_id and (column := find_column(r, args.column_id))["kind"] == enums.ColumnKind.TODO:
        return _todo_page(r, column, args, where, params)
    if args.column_id:
        params["position"], params["number"] = args.after(float, int) or (float("-inf"), 0)
        rest = "(t.position, t.number) > (%(position)s, %(number)s) ORDER BY t.position, t.number"
    else:
        (params["number"],) = args.after(int) or (2**31 - 1,)
        rest = "t.number < %(number)s ORDER BY t.number DESC"
    rows = r.all(
        _Listed,
        f"SELECT {_columns(args)} FROM tasks t WHERE {where} AND {rest} LIMIT {args.limit + 1:d}",
        **params,
    )
    return page(
        "tasks",
        rows,
        args.limit,
        _show,
        lambda t: f"{t.position!r},{t.number}" if args.column_id else t.number,
    )


def _columns(args: ListTasks) -> str:
    """Whoever asks what changed also gets when, and what came of it."""
    what_changed = f"t.updated_at, {_OUTCOME} AS outcome" if args.since else "NULL AS updated_at, NULL AS outcome"
    return f"{SUMMARY_COLUMNS}, t.position, {what_changed}"


def _show(task: _Listed) -> Reply:
    if task.updated_at is None:
        return summary(task)
    return summary(task) | lean(updatedAt=task.updated_at, outcome=task.outcome and clip(task.outcome, 200))


def _todo_page(r: Reading, column: BoardColumn, args: ListTasks, where: str, params: dict[str, object]) -> Reply:
    condition, order = column_order(column)
    if after := args.after(_flag, _priority, _moment, float, int):
        condition += f""" AND ({order}) > (%(is_new)s, %(rank)s::priority,
            coalesce(%(due)s::timestamptz, 'infinity'), %(position)s, %(number)s)"""
        params = params | dict(zip(("is_new", "rank", "due", "position", "number"), after, strict=True))
    rows = r.all(
        _Queued,
        f"""SELECT {_columns(args)}, t.follow_up IS NULL AS is_new_work FROM tasks t
            WHERE {where} AND {condition} ORDER BY {order} LIMIT {args.limit + 1:d}""",
        **params,
    )
    return page("tasks", rows, args.limit, _show, _todo_cursor)


def _todo_cursor(task: _Queued) -> str:
    due = task.due_at.astimezone(UTC).isoformat().replace("+00:00", "Z") if task.due_at else ""
    return f"{task.is_new_work:d},{task.priority or 'medium'},{due},{task.position!r},{task.number}"


def _flag(text: str) -> bool:
    return text == "1"


def _priority(text: str) -> str:
    return enums.Priority(text).value


def _moment(text: str) -> datetime | None:
    return datetime.fromisoformat(text) if text else None
