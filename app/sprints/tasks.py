"""Putting a task in a sprint, and taking it out. Both are edits of the task like any other."""

from typing import ClassVar

from app.claims.rules.fencing import TaskWrite
from app.core.actors import Scope
from app.core.arguments import Reference, TaskId
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.refusals import invalid
from app.core.replies import Reply
from app.db.transactions import Change
from app.sprints.planning import open_sprint
from app.tasks.rules.loading import load_task
from app.tasks.rules.references import find_sprint
from app.tasks.update import UpdateTask, update_task

_FENCING = {"id", "lease_token", "expected_version", "override"}


class AddTaskToSprint(TaskWrite):
    synonyms: ClassVar[dict[str, str]] = {"taskId": "id"}
    unlisted = TaskWrite.unlisted | {"expectedVersion"}

    id: TaskId
    sprint_id: Reference | None = None
    """Default: the active sprint."""


class RemoveTaskFromSprint(AddTaskToSprint):
    unlisted = AddTaskToSprint.unlisted | {"sprintId"}


@operation(Scope.WRITE, "PUT /tasks/{id}/sprint")
def add_task_to_sprint(c: Change, args: AddTaskToSprint) -> Reply:
    """Put a task in a sprint."""
    sprint = open_sprint(c, args.sprint_id, "sprintId")
    return update_task(c, UpdateTask.parse(args.given(_FENCING) | {"sprintId": sprint.id}))


@operation(Scope.WRITE, "DELETE /tasks/{id}/sprint")
def remove_task_from_sprint(c: Change, args: RemoveTaskFromSprint) -> Reply:
    """Take a task out of its sprint."""
    if args.sprint_id and load_task(c, args.id).sprint_id not in (None, find_sprint(c, args.sprint_id).id):
        raise invalid("sprintId", f"{task_id(args.id)} is in another sprint.", "Leave sprintId out.")
    return update_task(c, UpdateTask.parse(args.given(_FENCING) | {"clear": ["sprintId"]}))
