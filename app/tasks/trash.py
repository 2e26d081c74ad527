"""Putting a task in the trash, and bringing one back from there or from the archive."""

from app.claims.rules.fencing import permit
from app.core.actors import Scope
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.replies import Reply
from app.db.events import EventType
from app.db.transactions import Change
from app.tasks.fields import write_reply
from app.tasks.off_board import OneTask, take_off_board
from app.tasks.purge import TRASH_KEEPS
from app.tasks.rules.loading import load_task
from app.tasks.rules.writing import change_task
from app.tasks.safeguards import against_restoring, against_trashing


class RestoreTask(OneTask):
    unlisted = OneTask.unlisted | {"leaseToken"}


@operation(Scope.FULL, "POST /tasks/{id}/trash", destructive=True)
def trash_task(c: Change, args: OneTask) -> Reply:
    """Put a task in the trash, where it can be restored for 30 days."""
    task = load_task(c, args.id)
    if not task.trashed_at:
        allowed = permit(c, task, args, objection=against_trashing(c, task))
        take_off_board(c, task, allowed, EventType.TRASHED, {"trashed_at": c.now})
    purge_at = (task.trashed_at or c.now) + TRASH_KEEPS
    return {"id": task_id(task.number), "trashedAt": task.trashed_at, "purgeAt": purge_at}


@operation(Scope.WRITE, "POST /tasks/{id}/restore")
def restore_task(c: Change, args: RestoreTask) -> Reply:
    """Bring a task back from the trash or the archive."""
    # One that was archived and then trashed goes back to the archive.
    task = load_task(c, args.id)
    if task.trashed_at or task.archived_at:
        permit(c, task, args, objection=against_restoring(c, task))
        c.event(EventType.RESTORED, task.number, **{"from": "trash" if task.trashed_at else "archive"})
        change_task(c, task, trashed_at=None, archived_at=task.archived_at if task.trashed_at else None)
    return write_reply(task)
