"""Where a task sits on the board, and what follows from its state."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any, TypedDict

from app.db.enums import AssignedBy, ColumnKind, State
from app.db.tables.base import Json
from app.db.tables.task_changes import TaskChanges, task_changes
from app.db.tables.tasks import Task
from app.db.transactions import Change, Reading
from app.tasks.rules import ancestors, counts

KINDS = tuple(ColumnKind)
DEFAULT_COLUMNS = [{"id": kind.value, "name": kind.title(), "kind": kind.value} for kind in ColumnKind]
KIND_OF: dict[str, ColumnKind] = {
    State.BACKLOG: ColumnKind.BACKLOG,
    State.TODO: ColumnKind.TODO,
    State.DOING: ColumnKind.DOING,
    State.WAITING: ColumnKind.DOING,
    State.VERIFYING: ColumnKind.DOING,
    State.REVIEW: ColumnKind.DOING,
    State.DONE: ColumnKind.DONE,
    State.DROPPED: ColumnKind.DONE,
}
# The task waits for a person's word, or for its checks.
AWAITING = (State.WAITING, State.VERIFYING, State.REVIEW)


class _NoFollowUp(TypedDict):
    follow_up: None
    follow_up_for: None
    approved_step: None
    approved_until: None
    offered_until: None


class _Unassigned(TypedDict, total=False):
    assignee_id: None
    assigned_by: None


NO_FOLLOW_UP = _NoFollowUp(
    follow_up=None, follow_up_for=None, approved_step=None, approved_until=None, offered_until=None
)


def first_column(r: Reading, kind: str) -> Json:
    return next(column for column in r.workspace.columns if column["kind"] == kind)


def placement(c: Change, task: Task, state: State) -> TaskChanges:
    """What else changes when the task enters this state."""
    kind = KIND_OF[state]
    changes = TaskChanges()
    if kind != KIND_OF[task.state]:
        changes["column_id"] = first_column(c, kind)["id"]
    if kind == ColumnKind.DONE:
        changes |= task_changes(**NO_FOLLOW_UP, rework_note=None, has_answers=False, fruitless_runs=0)
        changes |= {"finished_at": c.now, "position": -float(c.next_seq)}  # The latest is on top.
    elif task.finished_at:
        changes |= {"finished_at": None, "archived_at": None}
    if kind in (ColumnKind.BACKLOG, ColumnKind.TODO):
        changes |= task_changes(**without_claimant(task))
    return changes


def without_claimant(task: Task) -> _Unassigned:
    """An assignment that came only from starting the task does not outlast the attempt."""
    return {"assignee_id": None, "assigned_by": None} if task.assigned_by == AssignedBy.CLAIM else {}


# OLD FORMS, deleted as soon as nothing calls them. Use `app.tasks.rules.writing`.


def edit(c: Change, task: Task, **values: Any) -> None:
    version = task.version
    amend(c, task, **values)
    c.update(Task, task, version=version + 1, updated_at=c.now)


def amend(c: Change, task: Task, **values: Any) -> None:
    version = task.version
    for name in ("has_dependents", "depends_on"):
        vars(task).setdefault(name, [])
    import_module("app.tasks.rules.writing").change_task(c, task, **values)
    if task.version != version:
        c.update(Task, task, version=version)


def place(c: Change, task: Task, state: str, **values: Any) -> None:
    import_module("app.tasks.rules.writing").change_task(c, task, state=State(state), **values)


def holds_up(task: Task) -> int | None:
    return None if task.finished_at or task.trashed_at or task.archived_at else task.parent


def count_subtasks(c: Change, parent: int | None, more: int) -> None:
    if parent:
        c.defer(
            "UPDATE tasks SET open_subtasks = open_subtasks + %(by)s::int "
            "WHERE workspace_id = %(ws)s AND number = %(n)s",
            by=more,
            n=parent,
        )


def recount(c: Change, numbers: Iterable[int | None]) -> None:
    if present := [number for number in numbers if number]:
        counts.count_blockers(c, present)
        ancestors.refresh_from(c, present)
        c.defer(
            """UPDATE tasks t SET open_subtasks = (
                   SELECT count(*) FROM tasks s WHERE s.parent = t.number AND s.workspace_id = t.workspace_id
                   AND coalesce(s.finished_at, s.trashed_at, s.archived_at) IS NULL)
               WHERE t.workspace_id = %(ws)s AND t.number = ANY(%(numbers)s::int[])""",
            numbers=present,
        )
