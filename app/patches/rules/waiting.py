"""A task that was completed under a runner is `verifying` until its patch arrives, for as long as the runner lives."""

from datetime import datetime, timedelta

from app.db.enums import State
from app.db.tables.runs import Run
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.tasks.rules.writing import change_task

# A runner that has been silent for this long, or for the length of the run's lease, is lost.
LONGEST_SILENCE = timedelta(minutes=2)


def is_waiting_for_patch(task: Task, run: Run) -> bool:
    return run.awaits_patch and task.state == State.VERIFYING and task.fencing == run.fencing and not task.trashed_at


def patch_deadline(c: Change, run: Run, heard_at: datetime | None = None) -> datetime:
    return c.due_at((heard_at or c.now) + min(LONGEST_SILENCE, timedelta(seconds=run.ttl_seconds)))


def keep_waiting(c: Change, task: Task, run: Run, heard_at: datetime | None = None) -> None:
    change_task(c, task, verify_by=patch_deadline(c, run, heard_at))
