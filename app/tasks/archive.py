"""Archiving tasks, which takes them off the board and keeps them for good."""

from pydantic import Field

from app.claims.rules.fencing import needs_lease, permit, refuse_trashed, require_lease
from app.core.actors import Scope
from app.core.arguments import Reference, WriteArgs
from app.core.catalogue import operation
from app.core.replies import Reply
from app.db.events import EventType
from app.db.tables.tasks import ON_BOARD
from app.db.transactions import Change
from app.tasks.fields import write_reply
from app.tasks.off_board import OneTask, take_off_board
from app.tasks.rules.loading import load_task
from app.tasks.rules.references import find_project
from app.tasks.rules.writing import change_tasks

_FINISHED = f"""SELECT number FROM tasks
    WHERE workspace_id = %(ws)s AND state IN ('done', 'dropped') AND {ON_BOARD} AND finished_at <= %(before)s
      AND (%(project)s::text IS NULL OR project_id = %(project)s)"""


class ArchiveDoneTasks(WriteArgs):
    project_id: Reference | None = None
    older_than_days: int = Field(0, ge=0, le=36_500)


@operation(Scope.PERSON, "POST /tasks/{id}/archive", tool=False)
def archive_task(c: Change, args: OneTask) -> Reply:
    """Take one task off the board. Search still finds it, and restore_task brings it back."""
    task = load_task(c, args.id)
    refuse_trashed(task)
    if not task.archived_at:
        take_off_board(c, task, permit(c, task, args), EventType.ARCHIVED, {"archived_at": c.now})
    return write_reply(load_task(c, task.number))


@operation(Scope.FULL, "POST /tasks/archive-done", destructive=True)
def archive_done_tasks(c: Change, args: ArchiveDoneTasks) -> Reply:
    """Take done and dropped tasks off the board. Search still finds them."""
    project = args.project_id and find_project(c, args.project_id).id
    # A finished task has no run, item or approval, so this is all that `permit` would ask of each.
    if needs_lease(c, takes_work=False):
        require_lease(c, None)
    numbers = c.values(int, _FINISHED, before=c.after(-args.older_than_days * 86_400), project=project)
    change_tasks(c, numbers, archived_at=c.now)
    for number in numbers:
        c.event(EventType.ARCHIVED, number)
    return {"archived": len(numbers)}
