"""When time passes, leases and approvals end, checks and landings time out, and what waited for a time goes on."""

from datetime import datetime, timedelta

from app.claims.rules.leases import renew_every
from app.claims.rules.receipts import conclude
from app.claims.rules.runs import give_back, latest_run
from app.core.actors import Caller
from app.db import uptime
from app.db.enums import Ending, State
from app.db.events import EventType
from app.db.tables.runs import Item, Run
from app.db.tables.tasks import Task
from app.db.transactions import Change, locked
from app.inbox.rules.items import Stuck, open_stuck_item
from app.landing.rules.stalls import NEXT_STALL, open_stalled_items
from app.landing.rules.trunks import NEXT_EXPIRY, expire_landings
from app.patches.rules.outcomes import patch_is_overdue
from app.schedules.rules.copies import copy_due_templates
from app.tasks.rules.loading import TASK, load_task
from app.tasks.rules.writing import end_postponements

_NEXT = f"""SELECT least(
    ({NEXT_EXPIRY}), ({NEXT_STALL}),
    (SELECT min(expires_at) FROM runs WHERE workspace_id = %(ws)s AND ended_at IS NULL),
    (SELECT min(not_before) FROM tasks WHERE workspace_id = %(ws)s AND is_postponed),
    (SELECT min(next_copy_at) FROM tasks WHERE workspace_id = %(ws)s),
    (SELECT min(snoozed_until) FROM items WHERE workspace_id = %(ws)s AND settled_at IS NULL),
    (SELECT min(least(approved_until, CASE WHEN offered_until > %(now)s THEN offered_until END))
     FROM tasks WHERE workspace_id = %(ws)s AND approved_until IS NOT NULL),
    (SELECT min(verify_by) FROM tasks
     WHERE workspace_id = %(ws)s AND state = 'verifying' AND trashed_at IS NULL AND archived_at IS NULL))"""


def catch_up(workspace_id: int) -> bool:
    """Apply what is due, as Dibs. False if something must wait because no server is serving."""
    with locked(Caller(workspace_id)) as c:
        if c.is_past_deadline:
            _expire_leases(c)
            _lapse_approvals(c)
            _fail_late_checks(c)
            expire_landings(c)
            open_stalled_items(c)
            _return_snoozed(c)
            if count := end_postponements(c):
                c.event(EventType.START_TIME_REACHED, tasks=count)
            copy_due_templates(c)
            c.workspace.next_due_at = c.value(datetime, _NEXT)
            c.wake("deadline")  # An offer that has ended leaves no event, but others may now take the step.
        return not c.is_past_deadline


def _expire_leases(c: Change) -> None:
    # A bare heartbeat takes no workspace lock, so each row is locked before it is judged.
    overdue = """SELECT * FROM runs WHERE workspace_id = %(ws)s AND ended_at IS NULL AND expires_at <= %(now)s
                 ORDER BY expires_at FOR UPDATE"""
    for run in c.all(Run, overdue):
        served = uptime.served_from(c, run.expires_at)
        if served is None:
            continue
        if served > run.expires_at and not run.graced:
            c.update(Run, run, graced=True, expires_at=served + timedelta(seconds=renew_every(run)))
            if run.expires_at > c.now:
                continue
        task = load_task(c, run.task)
        if run.unconfirmed:
            c.update(Run, run, excused=True)
        elif task.state != State.WAITING:
            c.send("run_expired", run=run.id)
        c.event(EventType.EXPIRED, task.number, runId=run.id, holder=run.holder)
        give_back(c, task, run, Ending.EXPIRED)


def _lapse_approvals(c: Change) -> None:
    for task in c.all(Task, f"{TASK} WHERE t.workspace_id = %(ws)s AND t.approved_until <= %(now)s"):
        open_stuck_item(c, task, latest_run(c, task), Stuck.STEP_LAPSED, step=task.approved_step)


def _fail_late_checks(c: Change) -> None:
    late = f"""{TASK} WHERE t.workspace_id = %(ws)s AND t.state = 'verifying' AND t.verify_by <= %(now)s
               AND t.trashed_at IS NULL AND t.archived_at IS NULL"""
    for task in c.all(Task, late):
        run = latest_run(c, task)
        if run.awaits_patch:
            patch_is_overdue(c, task, run)
            continue
        failed = {"passed": False, "detail": "It did not run within ten minutes."}
        conclude(c, task, run, [check | failed for check in run.checks or []])


def _return_snoozed(c: Change) -> None:
    due = "SELECT * FROM items WHERE workspace_id = %(ws)s AND settled_at IS NULL AND snoozed_until <= %(now)s"
    for item in c.all(Item, due):
        c.update(Item, item, snoozed_until=None)
        c.event(EventType.RETURNED, item.task, itemId=item.id)
        c.send("item_returned", item=item.id)
