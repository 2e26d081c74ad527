"""Setting a board up. What is already there is left as it is, so it is safe to repeat."""

from dataclasses import dataclass

from pydantic import Field

from app.core.actors import Scope
from app.core.arguments import WriteArgs
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.refusals import Refusal
from app.core.replies import Reply, lean
from app.db.transactions import Change
from app.projects.operations import ProjectFields, add_project
from app.tasks.create import MAX_AT_ONCE, UNLISTED_IN_TASKS, BulkCreateTasks, NewTask, bulk_create_tasks
from app.tasks.rules.references import find_project, project_named

# A trashed or archived task counts as there: repeating must not undo a person's tidying.
_ALREADY_THERE = """
    SELECT w.at, min(t.number) AS number
    FROM unnest(%(titles)s::text[], %(projects)s::text[]) WITH ORDINALITY w(title, project_id, at)
    JOIN tasks t ON t.workspace_id = %(ws)s AND lower(t.title) = lower(w.title)
        AND (w.project_id IS NULL OR t.project_id = w.project_id) GROUP BY w.at
"""


@dataclass(frozen=True, slots=True)
class _Existing:
    at: int
    number: int


class InitializeBoard(WriteArgs):
    unlisted = UNLISTED_IN_TASKS | {
        "projects.reviewer",
        "tasks.parentId",
        "tasks.dependsOn",
        "tasks.doneCheck",
        "tasks.ref",
    }

    projects: list[ProjectFields] = Field([], max_length=50)
    tasks: list[NewTask] = Field([], max_length=MAX_AT_ONCE)


@operation(Scope.WRITE, "POST /board/initialize")
def initialize_board(c: Change, args: InitializeBoard) -> Reply:
    """Add projects and tasks (as in bulk_create_tasks), skipping those that exist. With one project, the tasks
    go in it."""
    projects = []
    for fields in args.projects:
        existing = project_named(c, fields.name)
        project = existing or add_project(c, fields)
        projects.append({"id": project.id, "name": project.name, "created": not existing})
        if fields.needs_review and not project.needs_review:  # Somebody may have made it first, without the rule.
            projects[-1]["hint"] = "It was already there, and its tasks are not reviewed. Use update_project for that."

    default = projects[0]["id"] if len(projects) == 1 else None
    tasks = [_in_project(c, at, task, default) for at, task in enumerate(args.tasks)]
    rows = c.all(
        _Existing, _ALREADY_THERE, titles=[task.title for task in tasks], projects=[task.project_id for task in tasks]
    )
    ids = {row.at - 1: task_id(row.number) for row in rows}
    fresh = [at for at in range(len(tasks)) if at not in ids]
    if fresh:
        known = {tasks[at].ref: name for at, name in ids.items()}
        ids |= _create(c, {at: _linked(tasks[at], known) for at in fresh})
    return {
        "projects": projects,
        "tasks": [lean(id=ids[at], ref=task.ref, created=at in fresh) for at, task in enumerate(tasks)],
        "columns": [column["name"] for column in c.workspace.columns],
    }


def _in_project(c: Change, at: int, task: NewTask, default: object) -> NewTask:
    try:
        return task.model_copy(
            update={"project_id": find_project(c, task.project_id).id if task.project_id else default}
        )
    except Refusal as refusal:
        refusal.fields["field"] = f"tasks.{at}.projectId"
        raise


def _linked(task: NewTask, known: dict[str | None, str]) -> NewTask:
    """A ref to a task that was already there becomes its id."""
    links: dict[str, object] = {"depends_on": [known.get(name, name) for name in task.depends_on or []]}
    links["parent_id"] = task.parent_id and known.get(task.parent_id, task.parent_id)
    return task.model_copy(update=links)


def _create(c: Change, tasks: dict[int, NewTask]) -> dict[int, str]:
    try:
        made = bulk_create_tasks(c, BulkCreateTasks.model_construct(tasks=list(tasks.values())))["tasks"]
    except Refusal as refusal:
        if (path := refusal.fields.get("field", "").split("."))[0] == "tasks":
            refusal.fields["field"] = ".".join(["tasks", str(list(tasks)[int(path[1])]), *path[2:]])
        raise
    return {at: task["id"] for at, task in zip(tasks, made, strict=True)}
