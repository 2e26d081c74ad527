"""A person's approval of one step, for one run."""

from app.claims.rules.runs import force_end, latest_run
from app.core.settings import settings
from app.db.enums import FollowUp
from app.db.tables.runs import Run
from app.db.tables.task_changes import TaskChanges
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.inbox.rules.items import Stuck, open_stuck_item
from app.landing.rules.stalls import resume_after_restore
from app.tasks.rules.loading import TASK, load_task


def approval(c: Change, step: str, proposer_id: str | None) -> TaskChanges:
    """The task's fields while the step waits. Its proposer alone is handed it for one renewal period."""
    lasts = settings().approval_seconds
    head_start = min(settings().lock_default_ttl_seconds / 4, lasts / 2)
    present = c.value(str, "SELECT id FROM actors WHERE id = %(id)s AND removed_at IS NULL", id=proposer_id)
    return {
        "follow_up": FollowUp.STEP,
        "follow_up_for": present,
        "approved_step": step,
        "approved_until": c.due_at(c.after(lasts)),
        "offered_until": c.due_at(c.after(head_start)) if present else None,
    }


IMPORTED = "Its workspace was exported and imported."
RESTORED = "Dibs was restored from a backup. This work may have been finished since, so check before redoing it."


def after_restore(c: Change, why: str = RESTORED, first_task: int = 0) -> None:
    """After a restore, end every run, and ask again for each approval, which may have been used since the backup."""
    live = "SELECT * FROM runs WHERE workspace_id = %(ws)s AND ended_at IS NULL AND task >= %(first)s"
    approved = f"{TASK} WHERE t.workspace_id = %(ws)s AND t.approved_until IS NOT NULL AND t.number >= %(first)s"
    resume_after_restore(c, first_task)
    for run in c.all(Run, live, first=first_task):
        force_end(c, load_task(c, run.task), run, why)
    for task in c.all(Task, approved, first=first_task):
        open_stuck_item(c, task, latest_run(c, task), Stuck.RESTORED, step=task.approved_step)
