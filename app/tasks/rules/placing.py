"""Where a task sits on the board, and what follows from its state."""

from typing import TypedDict

from app.db.enums import AssignedBy, ColumnKind, State
from app.db.tables.base import BoardColumn
from app.db.tables.task_changes import TaskChanges, task_changes
from app.db.tables.tasks import Task
from app.db.transactions import Change, Reading

KINDS = tuple(ColumnKind)
DEFAULT_COLUMNS = [BoardColumn(id=kind.value, name=kind.title(), kind=kind) for kind in ColumnKind]
KIND_OF: dict[str, ColumnKind] = {
    State.BACKLOG: ColumnKind.BACKLOG,
    State.TODO: ColumnKind.TODO,
    State.DOING: ColumnKind.DOING,
    State.WAITING: ColumnKind.DOING,
    State.VERIFYING: ColumnKind.DOING,
    State.REVIEW: ColumnKind.DOING,
    State.LANDING: ColumnKind.DOING,
    State.DONE: ColumnKind.DONE,
    State.DROPPED: ColumnKind.DONE,
}
# The task waits for a person, for its checks, or for the trunk.
AWAITING = (State.WAITING, State.VERIFYING, State.REVIEW, State.LANDING)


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


def first_column(r: Reading, kind: ColumnKind) -> BoardColumn:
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
