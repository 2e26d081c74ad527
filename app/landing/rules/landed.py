"""What follows when a patch is found on the trunk. Git is the truth, so no lease is needed to say so."""

from app.claims.rules.runs import latest_run
from app.core.ids import task_id
from app.db.enums import FollowUp, LandMode, State
from app.db.events import EventType
from app.db.tables.patches import Patch
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.inbox.rules.alerts import raise_alert
from app.inbox.rules.items import Stuck, open_items, open_stuck_item, withdraw_items
from app.landing.rules.acceptance import go_on_as_accepted
from app.landing.rules.line import is_current
from app.tasks.rules.loading import load_task

_ACCEPTED_SINCE = """SELECT FROM patches WHERE task = %(task)s AND workspace_id = %(ws)s AND fencing > %(fencing)s
                     AND accepted_at IS NOT NULL"""


def record_merged(c: Change, patch: Patch, commit: str | None) -> None:
    """`commit` is None when a person only says so."""
    c.update(Patch, patch, merged_at=c.now, merged_in=commit, waits_for=None)
    task = load_task(c, patch.task) if patch.land != LandMode.OFF and patch.accepted_at else None
    is_finished_by_it = bool(task and _waits_only_for(c, task, patch))
    if task and is_finished_by_it:
        _go_on(c, task, patch)
    state = task.state if task and is_finished_by_it else None
    c.event(EventType.MERGED, patch.task, runId=patch.run_id, head=patch.head, commit=commit, state=state)
    if task and commit and not (is_finished_by_it or patch.landing_failure) and _was_withdrawn(c, task, patch):
        _report_withdrawn_merge(c, task, patch, commit)


def _waits_only_for(c: Change, task: Task, patch: Patch) -> bool:
    """It is landing, or landing itself sent it elsewhere and nobody has taken it up since."""
    if not is_current(task, patch):
        return False
    if task.state == State.TODO:
        return bool(patch.landing_failure) and task.follow_up in (FollowUp.CONFLICT, FollowUp.CHECK)
    if task.state == State.WAITING:
        return any(
            item.body.get("reason") in (Stuck.LANDING_STALLED, Stuck.FAILED_CHECKS) for item in open_items(c, task)
        )
    return task.state == State.LANDING


def _go_on(c: Change, task: Task, patch: Patch) -> None:
    run, approved = latest_run(c, task), patch.approved_step
    withdraw_items(c, task)
    c.update(Patch, patch, approved_step=None)
    if approved and approved.get("restored"):
        open_stuck_item(c, task, run, Stuck.RESTORED, step=approved["step"])
    else:
        go_on_as_accepted(c, task, run, approved)


def _was_withdrawn(c: Change, task: Task, patch: Patch) -> bool:
    """An earlier head also reaches the trunk inside a later one that was accepted, which is no news."""
    if task.state == State.DONE and not task.trashed_at:
        return False
    return not c.exists(_ACCEPTED_SINCE, task=task.number, fencing=patch.fencing)


def _report_withdrawn_merge(c: Change, task: Task, patch: Patch, commit: str) -> None:
    name = task_id(task.number)
    message = (
        f"{name} ({task.title}) was taken out of the line, but its code reached {patch.trunk} in commit {commit[:12]}. "
        "Dibs reverts nothing: revert that commit if you do not want it."
    )
    raise_alert(c, key=f"landed {patch.run_id}", title=f"{name} landed after it was withdrawn", message=message)
