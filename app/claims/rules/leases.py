"""Finding a run by its lease token, renewing its lease, and saying why a lease was lost."""

from datetime import datetime, timedelta
from typing import Protocol

from app.claims.rules.confirming import was_never_used
from app.core.ids import task_id
from app.core.refusals import Code, Refusal, invalid, not_found
from app.db.enums import Ending, State
from app.db.lease_tokens import run_id_of
from app.db.tables.runs import Run
from app.db.tables.tasks import Task
from app.db.transactions import Change

QUIET_AFTER = timedelta(minutes=30)

_REASONS: dict[Ending | None, tuple[str, str]] = {
    Ending.EXPIRED: ("lock_expired", "Your lease on {} expired."),
    Ending.RELEASED: ("released", "You released {}."),
    Ending.COMPLETED: ("completed", "This run has already completed {}."),
    Ending.FORCED: ("forced", "Your run on {} was ended for you."),
    Ending.TAKEN_OVER: ("stale_lock", "Another process took over your run on {}."),
}


class _HasTtl(Protocol):
    @property
    def ttl_seconds(self) -> int: ...


def renew_every(run: _HasTtl) -> int:
    return max(1, run.ttl_seconds // 4)


def is_quiet(run: Run, now: datetime) -> bool:
    """Whether only hooks, and not the agent itself, have renewed the lease for a long while."""
    return now - run.active_at >= QUIET_AFTER and run.seen_at > run.active_at


def leased_run(c: Change, token: str, run_id: str | None = None) -> Run:
    """The run that the token names, live or not. Its row is locked against a bare heartbeat."""
    named = run_id_of(token)
    if named is None:
        raise invalid("leaseToken", "That is not a lease token.", "Send leaseToken exactly as start_task gave it.")
    if run_id not in (None, named):
        raise invalid("runId", "runId is not this lease's run.", "Leave runId out: the token names the run.")
    run = c.one(Run, "SELECT * FROM runs WHERE id = %(id)s FOR NO KEY UPDATE", id=named)
    if run is None or run.workspace_id != c.workspace.id:
        raise not_found("leaseToken", "No run here has that lease.", "Call start_task for a new one.")
    return run


def renewal(now: str) -> str:
    """What a renewal sets, as SQL that takes `seconds` and `by_hook`. It never moves the deadline earlier."""
    return f"""
        expires_at = greatest(expires_at, {now} + make_interval(secs => greatest(ttl_seconds, %(seconds)s::int))),
        seen_at = {now}, active_at = CASE WHEN %(by_hook)s THEN active_at ELSE {now} END,
        graced = false, unconfirmed = false"""


_RENEW = f"""UPDATE runs SET {renewal("%(now)s::timestamptz")}
    WHERE id = %(run)s AND workspace_id = %(ws)s AND ended_at IS NULL"""


def renew_by_id(c: Change, run_id: str | None, *, seconds: int = 0, by_hook: bool = False) -> None:
    """Only a row that is read afterwards has the new deadline. A run that has ended is left alone."""
    c.defer(_RENEW, run=run_id, seconds=seconds, by_hook=by_hook)


def renew(c: Change, run: Run) -> None:
    renew_by_id(c, run.id)


def why_lost(run: Run, task: Task) -> tuple[str, str]:
    """The reason's code, and a sentence."""
    reason, sentence = _REASONS[run.ending]
    if task.fencing > run.fencing:
        reason, sentence = "stale_lock", "A newer run has taken {}."
    because = f" Reason: {run.end_note}" if reason == "forced" and run.end_note else ""
    return reason, sentence.format(task_id(task.number)) + because


def lease_lost(run: Run, task: Task, hint: str | None = None) -> Refusal:
    reason, sentence = why_lost(run, task)
    return Refusal(Code.LEASE_LOST, sentence, hint or _what_next(run, task), id=task_id(task.number), reason=reason)


def _what_next(run: Run, task: Task) -> str:
    if was_never_used(run) and task.fencing == run.fencing and task.state == State.TODO and not task.trashed_at:
        return f"Nobody has taken it since: start it again, with id {task_id(task.number)}, and carry on."
    return "Stop working on it. Call start_task for more work."
