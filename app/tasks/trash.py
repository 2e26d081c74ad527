"""Taking tasks off the board, into the trash or the archive, and bringing them back."""

from pydantic import Field

from app.claims.rules.fencing import Permit, TaskWrite, needs_lease, object_to, permit, refuse_trashed, require_lease
from app.claims.rules.runs import Ending, end_run, withdraw
from app.core.actors import Scope
from app.core.arguments import Reference, TaskId, WriteArgs
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.replies import Reply
from app.db.events import EventType
from app.db.tables.tasks import ON_BOARD, Task
from app.db.transactions import Change
from app.tasks.fields import written
from app.tasks.purge import TRASH_KEEPS
from app.tasks.rules.loading import load_task
from app.tasks.rules.placing import AWAITING, edit, place
from app.tasks.rules.references import find_project
from app.tasks.safeguards import against_restoring, against_trashing


class OneTask(TaskWrite):
    unlisted = TaskWrite.unlisted | {"idempotencyKey", "expectedVersion"}

    id: TaskId


class RestoreTask(OneTask):
    unlisted = OneTask.unlisted | {"leaseToken"}


class ArchiveDoneTasks(WriteArgs):
    unlisted = frozenset({"idempotencyKey"})

    project_id: Reference | None = None
    older_than_days: int = Field(0, ge=0, le=36_500)


@operation(Scope.FULL, "POST /tasks/{id}/trash", destructive=True)
def trash_task(c: Change, args: OneTask) -> Reply:
    """Put a task in the trash, where it can be restored for 30 days."""
    task = load_task(c, args.id)
    if not task.trashed_at:
        allowed = permit(c, task, args, objection=against_trashing(c, task))
        _shelve(c, task, allowed, EventType.TRASHED, trashed_at=c.now)
    purge_at = (task.trashed_at or c.now) + TRASH_KEEPS
    return {"id": task_id(task.number), "trashedAt": task.trashed_at, "purgeAt": purge_at}


@operation(Scope.WRITE, "POST /tasks/{id}/restore")
def restore_task(c: Change, args: RestoreTask) -> Reply:
    """Bring a task back from the trash or the archive."""
    task = load_task(c, args.id)
    if task.trashed_at or task.archived_at:
        permit(c, task, args, objection=against_restoring(c, task))
        c.event(EventType.RESTORED, task.number, **{"from": "trash" if task.trashed_at else "archive"})
        edit(c, task, trashed_at=None, archived_at=None)
    return written(task)


@operation(Scope.PERSON, "POST /tasks/{id}/archive", tool=False)
def archive_task(c: Change, args: OneTask) -> Reply:
    """Take one task off the board. Search still finds it, and restore_task brings it back."""
    task = load_task(c, args.id)
    refuse_trashed(task)
    if not task.archived_at:
        _shelve(c, task, permit(c, task, args), EventType.ARCHIVED, archived_at=c.now)
    return written(load_task(c, task.number))


@operation(Scope.FULL, "POST /tasks/archive-done", destructive=True)
def archive_done_tasks(c: Change, args: ArchiveDoneTasks) -> Reply:
    """Take done and dropped tasks off the board. Search still finds them."""
    project = args.project_id and find_project(c, args.project_id).id
    # A finished task has no run, item or approval, so this is all that `permit` would ask of each.
    if needs_lease(c, takes_work=False):
        require_lease(c, None)
    archived = c.all(
        f"""UPDATE tasks SET archived_at = %(now)s, updated_at = %(now)s, version = version + 1
            WHERE workspace_id = %(ws)s AND state IN ('done', 'dropped') AND {ON_BOARD}
              AND finished_at <= %(before)s
              AND (%(project)s::text IS NULL OR project_id = %(project)s) RETURNING number""",
        before=c.after(-args.older_than_days * 86_400),
        project=project,
    )
    for task in archived:
        c.event(EventType.ARCHIVED, task.number)
    return {"archived": len(archived)}


def _shelve(c: Change, task: Task, allowed: Permit, happened: EventType, **values: object) -> None:
    """What the task was waiting on ends here, so it is kept in a state that needs none of it."""
    run_id = task.run_id
    why = f"{c.actor.name} {happened} the task."
    if run := allowed.own_run:
        object_to(c, task.number, run.step and "Only a person can trash a task whose approved step has begun.")
        end_run(c, task, run, Ending.RELEASED, why)
    withdraw(c, task, why)
    if run_id or task.state in AWAITING:
        place(c, task, "todo", **values)
    else:
        edit(c, task, **values)
    c.event(happened, task.number, endedRun=run_id, override=allowed.override)
