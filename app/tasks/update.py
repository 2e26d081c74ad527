"""Editing a task, field by field."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from app.claims.rules.fencing import TaskWrite, object_to, permit, refuse_trashed
from app.core.actors import Scope
from app.core.arguments import Name, TaskId, comma_separated
from app.core.catalogue import operation
from app.core.clearing import edited
from app.core.replies import Reply, clip
from app.db.events import EventType, differences
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.tasks.fields import VALUE_FIELDS, TaskFields, index_task, to_columns, written
from app.tasks.links import add_dependencies, refuse_cycles, require_tasks
from app.tasks.move import keep_if_ending, relocate, repeated_ending, takes_work
from app.tasks.rules.ancestors import with_blockers_above
from app.tasks.rules.loading import BRIEF, describe, load_task
from app.tasks.rules.placing import amend, edit, recount
from app.tasks.rules.references import find_column
from app.tasks.rules.resources import resource_conflict
from app.tasks.safeguards import against_edit, against_move, against_relinking

_EDITABLE = VALUE_FIELDS | {"parent_id", "depends_on"}
_SEARCHED = {"title", "description", "labels", *BRIEF}


class UpdateTask(TaskFields, TaskWrite):
    unlisted = TaskWrite.unlisted

    id: TaskId
    clear: Annotated[list[Name], Field(max_length=50), BeforeValidator(comma_separated)] | None = None
    """Names of fields to empty."""


@operation(Scope.WRITE, "PATCH /tasks/{id}", grouped=True)
def update_task(c: Change, args: UpdateTask) -> Reply:
    """Change only the fields given; a list replaces the old one. Send leaseToken if you hold the task."""
    if args.column_id and (first := repeated_ending(c, args)):
        return first
    task = load_task(c, args.id)
    refuse_trashed(task)
    fields = edited(args, _EDITABLE, args.clear, always="title")
    values = to_columns(c, {name: fields[name] for name in fields.keys() & VALUE_FIELDS})
    if project_id := _inherited_project(c, task, fields):
        values["project_id"] = project_id
    column = find_column(c, args.column_id) if args.column_id else None
    column = None if column and column["id"] == task.column_id else column
    parent, depends_on = fields.get("parent_id", task.parent), set(fields.get("depends_on", task.depends_on) or [])
    objection = (
        against_edit(c, task, values)
        or against_relinking(c, task, parent, depends_on)
        or (against_move(c, task, column["kind"]) if column else None)
    )
    allowed = permit(c, task, args, takes_work=bool(column and takes_work(task, column)), objection=objection)

    before = describe(task)
    values = {name: value for name, value in values.items() if getattr(task, name) != value}
    if "assignee_id" not in values and c.actor.is_agent:
        values.pop("assigned_by", None)  # Repeating a person's assignment does not make it an agent's.
    if _relink(c, task, parent, depends_on) or values:
        edit(c, task, **values)
        task = load_task(c, task.number)
        _after_edit(c, task, values)
        c.event(EventType.UPDATED, task.number, changes=_changes(before, describe(task)), override=allowed.override)
    if column:
        object_to(c, task.number, against_move(c, task, column["kind"]))  # The edit may have added a safeguard.
        relocate(c, task, column, allowed)
        task = load_task(c, task.number)
    return keep_if_ending(c, allowed, args, written(task))


def _inherited_project(c: Change, task: Task, fields: dict[str, Any]) -> str | None:
    """Unfinished work with no project takes that of its new parent."""
    parent = fields.get("parent_id")
    if parent in (None, task.parent) or task.project_id or task.finished_at or "project_id" in fields:
        return None
    return load_task(c, parent, "parentId").project_id


def _relink(c: Change, task: Task, parent: int | None, depends_on: set[int]) -> bool:
    if parent == task.parent and depends_on == set(task.depends_on):
        return False
    require_tasks(c, depends_on, "dependsOn")
    require_tasks(c, [] if parent is None else [parent], "parentId")
    # Whether an ancestor's dependency is on its own subtask can change with the parent.
    relinked = [task.number, *(with_blockers_above(c, [task.parent, parent]) if parent != task.parent else [])]
    amend(c, task, parent=parent)
    c.defer("DELETE FROM dependencies WHERE task = %(task)s AND workspace_id = %(ws)s", task=task.number)
    add_dependencies(c, task.number, depends_on)
    refuse_cycles(c, relinked)
    recount(c, relinked)
    return True


def _after_edit(c: Change, task: Task, values: dict[str, Any]) -> None:
    if task.run_id and values.keys() & {"resource_keys", "project_id"} and (conflict := resource_conflict(c, task)):
        raise conflict
    if values.keys() & _SEARCHED:
        index_task(c, task)


def _changes(before: Reply, after: Reply) -> Reply:
    return {
        name: {side: clip(value, 200) if isinstance(value, str) else value for side, value in change.items()}
        for name, change in differences(before, after).items()
        if name not in ("version", "blocked")
    }
