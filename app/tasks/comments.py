"""Comments. They need no lease. A person's must reach the task's run, or its receipt stops for review."""

from typing import Annotated

from app.claims.rules.fencing import LeasedWrite, refuse_trashed
from app.claims.rules.leases import leased_run, renew
from app.core.actors import Scope
from app.core.arguments import TaskId, text
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.replies import Reply, clip
from app.db.enums import FileOwner
from app.db.events import EventType
from app.db.transactions import Change
from app.files.rules.attaching import FileIds, attach_uploads
from app.inbox.rules.commenting import write_comment
from app.landing.rules.late_review import review_if_landing
from app.tasks.rules.loading import load_task
from app.tasks.rules.teammates import notify_of_comment


class AddComment(LeasedWrite):
    unlisted = frozenset({"fileIds"})

    id: TaskId
    body: Annotated[str, text(10_000)]
    file_ids: FileIds | None = None
    """Of files that you have uploaded."""


@operation(Scope.WRITE, "POST /tasks/{id}/comments", grouped=True)
def add_comment(c: Change, args: AddComment) -> Reply:
    """Comment on any task; no lease is needed. Its holder is told."""
    task = load_task(c, args.id)
    refuse_trashed(task)
    run = leased_run(c, args.lease_token) if args.lease_token else None
    if run and run.ended_at is None:
        renew(c, run)
    comment = write_comment(c, task, args.body, run.id if run else None)
    notify_of_comment(c, task, args.body)
    c.event(EventType.COMMENTED, task.number, commentId=comment.id, body=clip(args.body, 300))
    attach_uploads(c, task.number, args.file_ids, FileOwner.COMMENT, comment_id=comment.id)
    review_if_landing(c, task)
    return {"id": task_id(task.number), "commentId": comment.id}
