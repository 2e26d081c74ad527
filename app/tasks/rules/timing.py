"""What follows from a task's `not_before` and `repeat`. Only `writing` calls this.

Both results are stored, so that the queue's index can leave waiting tasks out. Each is a deadline of the workspace.
"""

from datetime import datetime, timedelta

from app.core.cron import next_time
from app.db.tables.tasks import Task
from app.db.transactions import Change

TIMING_FOLLOWS = {"not_before", "repeat", "finished_at", "trashed_at", "archived_at"}


def timing_of(c: Change, task: Task) -> tuple[bool, datetime | None]:
    """Its `is_postponed` and `next_copy_at`, as of now."""
    is_postponed = bool(task.not_before and task.not_before > c.now)
    next_copy_at = _next_copy_at(c, task)
    if deadline := task.not_before if is_postponed else next_copy_at:
        c.due_at(deadline)
    return is_postponed, next_copy_at


def _next_copy_at(c: Change, task: Task) -> datetime | None:
    if not task.repeat or task.finished_at or task.trashed_at or task.archived_at:
        return None
    # A time that falls exactly on `not_before` counts.
    after = max(c.now, task.not_before - timedelta(microseconds=1)) if task.not_before else c.now
    return next_time(task.repeat, after, c.zone)
