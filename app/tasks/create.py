"""Making tasks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Annotated

from pydantic import BeforeValidator, Field

from app.claims.rules.fencing import LeasedWrite, carried_lease, object_to, require_lease
from app.claims.rules.limits import is_limited
from app.core.actors import Scope
from app.core.arguments import comma_separated, text
from app.core.catalogue import operation
from app.core.ids import task_id, task_number
from app.core.refusals import Refusal, invalid
from app.core.replies import Reply, lean
from app.db.enums import AssignedBy, ColumnKind, State
from app.db.events import EventType
from app.db.tables.runs import Run
from app.db.tables.task_changes import TaskChanges
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.schedules.rules.templates import refuse_unfit_template
from app.tasks.fields import MAX_DEPENDENCIES, TaskFields, Title, to_changes, write_reply
from app.tasks.links import refuse_cycles, refuse_own_dependency, require_tasks
from app.tasks.rules.loading import load_task
from app.tasks.rules.placing import first_column
from app.tasks.rules.references import find_column, find_project
from app.tasks.rules.writing import add_tasks

MAX_AT_ONCE = 200
_TITLES_UP_TO = 25  # Beyond this, the reply names tasks by id and ref alone.
_PROJECTS_OF = "SELECT number, project_id FROM tasks WHERE workspace_id = %(ws)s AND number = ANY(%(numbers)s::int[])"

Ref = Annotated[str, text(60)]


@dataclass
class _Filed:
    number: int
    project_id: str | None


class CreateTask(TaskFields, LeasedWrite):
    title: Title


class NewTask(TaskFields):
    title: Title
    ref: Ref | None = None
    """Its name in this call's dependsOn and parentId."""
    parent_id: Ref | None = None  # type: ignore[assignment]
    depends_on: Annotated[list[Ref], Field(max_length=MAX_DEPENDENCIES), BeforeValidator(comma_separated)] | None = None  # type: ignore[assignment]


# A tool that takes many tasks lists only what a plan needs, and points to create_task for the rest.
_PLAN_FIELDS = {"title", "description", "columnId", "projectId", "parentId", "dependsOn", "doneCheck", "ref"}
UNLISTED_IN_TASKS = frozenset(
    f"tasks.{field.alias}" for field in NewTask.model_fields.values() if field.alias not in _PLAN_FIELDS
)


class BulkCreateTasks(LeasedWrite):
    unlisted = LeasedWrite.unlisted | UNLISTED_IN_TASKS

    tasks: list[NewTask] = Field(min_length=1, max_length=MAX_AT_ONCE)


@operation(Scope.WRITE, "POST /tasks", grouped=True)
def create_task(c: Change, args: CreateTask) -> Reply:
    """Add a task, to Backlog unless columnId says otherwise."""
    task = add_one_task(c, args)
    # Postgres works out whether a linked task is blocked, and holds the assignee's name.
    is_whole = not (task.parent or task.depends_on or task.assignee_id)
    return write_reply(task if is_whole else load_task(c, task.number))


def add_one_task(c: Change, args: CreateTask) -> Task:
    run = carried_lease(c, args, None)
    require_tasks(c, args.depends_on or [], "dependsOn")
    require_tasks(c, [args.parent_id] if args.parent_id is not None else [], "parentId")
    [project_id] = _projects(c, [args], [args.parent_id], run)
    [task] = _add(c, [_new_task(c, args, args.parent_id, args.depends_on or [], project_id)])
    return task


@operation(Scope.WRITE, "POST /tasks/bulk")
def bulk_create_tasks(c: Change, args: BulkCreateTasks) -> Reply:
    """Add up to 200 tasks, all or none. Each takes all of create_task's fields."""
    run = carried_lease(c, args, None)
    first = c.workspace.last_task + 1
    refs: dict[str, int] = {}
    for index, new in enumerate(args.tasks):
        if new.ref and refs.setdefault(new.ref, first + index) != first + index:
            raise invalid(f"tasks.{index}.ref", f"Two tasks have the ref {new.ref!r}.", "Give each its own.")

    def numbers(names: list[str], field: str) -> list[int]:
        existing = [task_number(name) for name in names if name not in refs]
        if None in existing:
            raise invalid(field, f"{field} names neither a task id nor a ref in this call.", "Check its spelling.")
        require_tasks(c, [number for number in existing if number is not None], field)
        return [refs.get(name) or task_number(name) or 0 for name in names]

    # Links are resolved first, so that an id can only mean a task that was there before this call.
    links = [
        (
            numbers([new.parent_id] if new.parent_id else [], f"tasks.{index}.parentId"),
            numbers(new.depends_on or [], f"tasks.{index}.dependsOn"),
        )
        for index, new in enumerate(args.tasks)
    ]
    parents = [parent[0] if parent else None for parent, _ in links]
    projects = _projects(c, args.tasks, parents, run, listed=True)
    drafts = []
    for index, new in enumerate(args.tasks):
        with _naming_entry(index):
            drafts.append(_new_task(c, new, parents[index], links[index][1], projects[index]))
    made = _add(c, drafts)
    titled = len(made) <= _TITLES_UP_TO
    return {
        "tasks": [
            lean(id=task_id(task.number), ref=new.ref, title=task.title if titled else None, state=task.state)
            for new, task in zip(args.tasks, made, strict=True)
        ]
    }


@contextmanager
def _naming_entry(index: int) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if "field" in refusal.fields:
            refusal.fields["field"] = f"tasks.{index}.{refusal.fields['field']}"
        raise


def _projects(
    c: Change, new: Sequence[TaskFields], parents: list[int | None], run: Run | None, *, listed: bool = False
) -> list[str | None]:
    """Each new task's project: the one that it names, else its parent's, else that of the task under the lease."""
    first = c.workspace.last_task + 1
    known: dict[int | None, str | None] = {}
    for index, fields in enumerate(new):
        if fields.project_id:
            with _naming_entry(index) if listed else nullcontext():
                known[first + index] = find_project(c, fields.project_id).id
    if run or any(parents):
        sources = [*parents, run.task if run else None]
        known |= {task.number: task.project_id for task in c.all(_Filed, _PROJECTS_OF, numbers=sources)}

    def inherited(number: int | None) -> str | None:
        for _ in new:  # A parent may come later in the call, or be part of a loop that is refused afterwards.
            if number is None or number in known:
                break
            number = parents[number - first]
        return known.get(number) or (known[run.task] if run else None)

    projects = [inherited(first + index) for index in range(len(new))]
    for parent, project in zip(parents, projects, strict=True):
        if parent and project != (above := inherited(parent)) and is_limited(c, above):
            object_to(c, None, "An agent cannot put a subtask outside its parent's project's pause or budget.")
    return projects


def _new_task(
    c: Change, fields: TaskFields, parent: int | None, depends_on: list[int], project_id: str | None
) -> TaskChanges:
    column = find_column(c, fields.column_id) if fields.column_id else first_column(c, ColumnKind.BACKLOG)
    state = State(column["kind"])
    new = to_changes(c, fields, fields.model_fields_set - {"project_id"})
    new |= {"state": state, "column_id": column["id"], "project_id": project_id}
    new |= {"parent": parent, "depends_on": depends_on}
    if state == State.DONE:
        project_rule = c.value(bool, "SELECT needs_review FROM projects WHERE id = %(id)s", id=project_id)
        if project_rule or fields.needs_review or fields.verification:
            object_to(c, None, "A task with checks or a review reaches Done only by complete_task.")
    if state in (State.DOING, State.DONE):
        require_lease(c, None)
    if state == State.DOING and c.actor.is_person and not fields.assignee:
        new |= {"assignee_id": c.actor.self_id, "assigned_by": AssignedBy.DRAG}
    return new


def _add(c: Change, new: list[TaskChanges]) -> list[Task]:
    first = c.workspace.last_task + 1
    for number, each in enumerate(new, first):
        refuse_own_dependency(number, each["depends_on"])
    made = add_tasks(c, new)
    column_names = {column["id"]: column["name"] for column in c.workspace.columns}
    for task in made:
        c.event(EventType.CREATED, task.number, title=task.title, column=column_names[task.column_id])
    for task, fields in zip(made, new, strict=True):
        if fields.get("repeat"):
            refuse_unfit_template(c, task.number)
    # A loop needs a way back into the new tasks: from a parent, or from one another.
    if any(task.parent or max(task.depends_on, default=0) >= first for task in made):
        refuse_cycles(c, [task.number for task in made])
    return made
