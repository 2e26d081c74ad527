"""Putting a task back as it was before a person's move or bulk edit."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict

from app.core.ids import task_id
from app.core.refusals import Code, Refusal
from app.db.enums import AssignedBy, Priority, State
from app.db.events import EventType, differences
from app.db.tables.task_changes import TaskChanges
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.tasks.rules.loading import describe, load_task
from app.tasks.rules.references import find_assignee, find_column, find_project, find_sprint
from app.tasks.rules.writing import change_task

_EDITS = ("priority", "dueAt", "assignee", "projectId", "sprintId", "labels")


class Snapshot(BaseModel):
    """Every field that a change which can be undone may write."""

    model_config = ConfigDict(from_attributes=True)

    state: State
    column_id: str
    position: float
    priority: Priority | None
    due_at: datetime | None
    due_is_date: bool
    assignee_id: str | None
    assigned_by: AssignedBy | None
    project_id: str | None
    sprint_id: str | None
    labels: list[str]
    rework_note: str | None
    fruitless_runs: int
    entered_doing_at: datetime | None
    finished_at: datetime | None
    archived_at: datetime | None
    trashed_at: datetime | None


def put_back(c: Change, number: int, was: Snapshot, version: int | None) -> None:
    """`version` is the one that the change left, or None if it left the task in the trash, where nothing changes.

    A refusal comes before any write.
    """
    task = load_task(c, number)
    if task.run_id or not (task.version == version if version else task.trashed_at):
        raise Refusal(Code.VERSION_CONFLICT, f"{task_id(number)} has changed since.", "Change it back by hand.")
    _require_targets(c, task, was)
    before, shown = Snapshot.model_validate(task), describe(task)
    values: TaskChanges = was.model_dump()  # type: ignore[assignment]
    change_task(c, task, **values)
    _record(c, number, before, was)
    changes = differences(shown, describe(load_task(c, number)))
    if edits := {name: changes[name] for name in _EDITS if name in changes}:
        c.event(EventType.UPDATED, number, changes=edits, undo=True)


def _require_targets(c: Change, task: Task, was: Snapshot) -> None:
    """What it belonged to may have been deleted meanwhile."""
    find_column(c, was.column_id)
    if was.project_id and was.project_id != task.project_id:
        find_project(c, was.project_id)
    if was.sprint_id and was.sprint_id != task.sprint_id:
        find_sprint(c, was.sprint_id)
    if was.assignee_id and was.assignee_id != task.assignee_id:
        find_assignee(c, was.assignee_id)


def _record(c: Change, number: int, before: Snapshot, after: Snapshot) -> None:
    for event, shelf, was_there, is_there in (
        (EventType.TRASHED, "trash", before.trashed_at, after.trashed_at),
        (EventType.ARCHIVED, "archive", before.archived_at, after.archived_at),
    ):
        if is_there and not was_there:
            c.event(event, number, undo=True)
        elif was_there and not is_there:
            c.event(EventType.RESTORED, number, **{"from": shelf}, undo=True)
    if (before.column_id, before.position) != (after.column_id, after.position):
        left, entered = (find_column(c, each.column_id)["name"] for each in (before, after))
        c.event(EventType.MOVED, number, **{"from": left}, to=entered, undo=True)
