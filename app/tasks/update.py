"""Editing a task, field by field."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from app.claims.rules.brief_changes import brief_of
from app.claims.rules.fencing import TaskWrite, object_to, permit, refuse_trashed
from app.core.actors import Scope
from app.core.arguments import Name, TaskId, comma_separated
from app.core.catalogue import operation
from app.core.clearing import edited
from app.core.replies import Reply
from app.db.events import EventType, differences
from app.db.tables.task_changes import TaskChanges
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.inbox.rules.commenting import as_reworded, tell_run_of_change
from app.landing.rules.late_review import review_if_landing
from app.schedules.rules.templates import refuse_unfit_template
from app.tasks.fields import TaskFields, to_changes, write_reply
from app.tasks.links import refuse_cycles, refuse_own_dependency, require_tasks
from app.tasks.move import keep_if_ending, relocate, repeated_ending, takes_work
from app.tasks.rules.ancestors import with_blockers_above
from app.tasks.rules.loading import describe, load_task
from app.tasks.rules.references import find_column
from app.tasks.rules.resources import resource_conflict
from app.tasks.rules.writing import change_task
from app.tasks.safeguards import against_edit, against_move, against_relinking
from app.tasks.subtask_projects import take_subtasks_along

_DERIVED = ("version", "blocked", "nextCopyAt")
_EDITABLE = set(TaskFields.model_fields) - {"column_id"}


class UpdateTask(TaskFields, TaskWrite):
    unlisted = TaskWrite.unlisted | TaskFields.unlisted | {"verification", "reviewMinutes"}

    id: TaskId
    clear: Annotated[list[Name], Field(max_length=50), BeforeValidator(comma_separated)] | None = None
    """Names of fields to empty."""


@operation(Scope.WRITE, "PATCH /tasks/{id}", grouped=True)
def update_task(c: Change, args: UpdateTask) -> Reply:
    """Change any of create_task's fields; a list replaces the old one. Send leaseToken if you hold the task."""
    if args.column_id and (first := repeated_ending(c, args)):
        return first
    task = load_task(c, args.id)
    refuse_trashed(task)
    changes = _asked_for(c, task, args)
    column = find_column(c, args.column_id) if args.column_id else None
    column = None if column and column["id"] == task.column_id else column
    objection = (
        against_edit(c, task, changes)
        or against_relinking(c, task, changes.get("parent", task.parent), changes.get("depends_on", task.depends_on))
        or (against_move(c, task, column["kind"]) if column else None)
    )
    allowed = permit(c, task, args, takes_work=bool(column and takes_work(task, column)), objection=objection)

    if differing := {name for name, value in changes.items() if getattr(task, name) != value}:
        before, brief, project_id = describe(task), brief_of(task), task.project_id
        _write(c, task, changes, differing)
        task = load_task(c, task.number)
        reworded = [as_reworded(f"the {name}", now) for name, now in brief_of(task).items() if now != brief[name]]
        if reworded and not allowed.own_run:
            tell_run_of_change(c, task, "\n\n".join(reworded))
        c.event(EventType.UPDATED, task.number, changes=_changes(before, describe(task)), override=allowed.override)
        if "project_id" in differing:
            take_subtasks_along(c, task, project_id)
    if column:
        object_to(c, task.number, against_move(c, task, column["kind"]))  # The edit may have added a safeguard.
        relocate(c, task, column, allowed, keep_assignee="assignee_id" in changes)
        task = load_task(c, task.number)
    if task.repeat and "repeat" in differing:
        refuse_unfit_template(c, task.number)
    review_if_landing(c, task)
    return keep_if_ending(c, allowed, args, write_reply(task))


def _asked_for(c: Change, task: Task, args: UpdateTask) -> TaskChanges:
    names = edited(args, _EDITABLE, args.clear, always="title").keys()
    changes = to_changes(c, args, names)
    if c.actor.is_agent and changes.get("assignee_id") == task.assignee_id:
        changes.pop("assigned_by", None)  # Repeating a person's assignment does not make it an agent's.
    if "depends_on" in names and set(args.depends_on or []) != set(task.depends_on):
        changes["depends_on"] = sorted(set(args.depends_on or []))
    if "parent_id" in names and args.parent_id != task.parent:
        changes["parent"] = args.parent_id
        # Unfinished work with no project takes that of its new parent.
        if args.parent_id and not (task.project_id or task.finished_at or "project_id" in names):
            changes["project_id"] = load_task(c, args.parent_id, "parentId").project_id
    return changes


def _write(c: Change, task: Task, changes: TaskChanges, differing: set[str]) -> None:
    relinked = [task.number] if differing & {"parent", "depends_on"} else []
    if "depends_on" in changes:
        require_tasks(c, changes["depends_on"], "dependsOn")
        refuse_own_dependency(task.number, changes["depends_on"])
    if "parent" in changes:
        require_tasks(c, [] if changes["parent"] is None else [changes["parent"]], "parentId")
        relinked += with_blockers_above(c, [task.parent])  # One of those may depend on what is no longer its subtask.
    change_task(c, task, **changes)
    if relinked:
        refuse_cycles(c, relinked)
    if task.run_id and differing & {"resources", "project_id"} and (conflict := resource_conflict(c, task)):
        raise conflict


def _changes(before: Reply, after: Reply) -> Reply:
    """Whole, since history is the only record of what a task said before."""
    return {name: change for name, change in differences(before, after).items() if name not in _DERIVED}
