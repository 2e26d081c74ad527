"""Whether a write to a task may go ahead. It checks the lease, the safeguards against agents, and the version."""

from dataclasses import dataclass

from pydantic import Field

from app.claims.rules.leases import leased_run, renew, why_lost
from app.claims.rules.runs import live_run
from app.core.actors import Scope
from app.core.arguments import Name, WriteArgs
from app.core.ids import task_id
from app.core.refusals import Code, Refusal, invalid
from app.core.settings import settings
from app.db.events import EventType
from app.db.tables.runs import Run
from app.db.tables.tasks import Task
from app.db.transactions import Change, Reading
from app.tasks.rules.loading import load_task
from app.tasks.rules.placing import AWAITING

TEMPLATE_IS_A_PERSONS = "This task is a template that repeats, so only a person can change it."


class LeasedWrite(WriteArgs):
    lease_token: Name | None = None


class TaskWrite(LeasedWrite):
    unlisted = frozenset({"override"})

    expected_version: int | None = Field(None, ge=0, le=2**31 - 1)
    override: bool = True
    """Send false to be refused, even as an owner, while a run is live."""


class LoggedRefusal(Refusal):
    """A refusal that history records, although the change that met it is discarded."""

    def __init__(self, task: int | None, code: Code, message: str, hint: str, /, **fields: object) -> None:
        super().__init__(code, message, hint, **fields)
        self.task = task


@dataclass(frozen=True, slots=True)
class Permit:
    own_run: Run | None = None
    """The task's live run, if the write carries its lease."""
    override: bool | None = None
    """True when an owner wrote past somebody's live run. The write's event says so."""


def permit(c: Change, task: Task, args: TaskWrite, *, takes_work: bool = False, objection: str | None = None) -> Permit:
    """Every edit of a task asks here first.

    `takes_work` is for a move into Doing or Done. `objection` says how the write would get round a
    person if an agent made it.
    """
    name = task_id(task.number)
    carried = carried_lease(c, args, task.number)
    own = carried if carried and carried.id == task.run_id else None
    live = own or live_run(c, task)
    if not own and (task.state in AWAITING or task.approved_step or (live and live.step)):
        objection = f"{name} is in a person's hands, so only its lease holder may change it."
    object_to(c, task.number, TEMPLATE_IS_A_PERSONS if task.repeat else objection)

    override = None
    if args.lease_token and not carried:
        pass  # Its lease has ended, and the mode let that through. One breach is enough to log.
    elif live and not own:
        override = _check_live_run(c, task, live, args.override)
    elif not live and needs_lease(c, takes_work=takes_work):
        require_lease(c, task.number)

    if args.expected_version not in (None, task.version):
        raise Refusal(
            Code.VERSION_CONFLICT,
            f"{name} has changed: it is at version {task.version}, not {args.expected_version}.",
            "Fetch it, and resend your change if it still applies.",
            version=task.version,
        )
    return Permit(own, override)


def _check_live_run(c: Change, task: Task, live: Run, may_override: bool) -> bool | None:
    """True for an owner's override."""
    held = f"{live.holder} holds {task_id(task.number)}."
    if c.actor.scope is Scope.OWNER:
        if may_override:
            return True
        # The caller asked for this refusal, so history does not record it as a breach.
        raise Refusal(Code.LOCKED_BY_OTHER, held, "Resend with override to write anyway.", holder=live.holder)
    hint = "Send its leaseToken if the run is yours; otherwise leave a comment."
    if c.actor.is_person:
        hint = "Comment, or force-release the run first. An owner may override."
    _breach(c, task.number, Code.LOCKED_BY_OTHER, held, hint, holder=live.holder)
    return None


def carried_lease(c: Change, args: LeasedWrite, task: int | None) -> Run | None:
    """Renew the lease that a write carries, whichever task it is for. One that has ended is a breach."""
    if args.lease_token is None:
        return None
    run = leased_run(c, args.lease_token)
    if run.ended_at is None:
        renew(c, run)
        return run
    leased = load_task(c, run.task)
    reason, sentence = why_lost(run, leased)
    live = live_run(c, leased)
    code = Code.STALE_LOCK if reason == "stale_lock" else Code.LOCK_EXPIRED
    hint = "Stop working under this lease. Call start_task for a new one."
    _breach(c, task, code, sentence, hint, holder=live and live.holder)
    return None


def needs_lease(r: Reading, *, takes_work: bool) -> bool:
    """Whether changing a free task without a lease is a breach."""
    return r.actor.is_agent and (takes_work or settings().lock_enforcement in ("warn", "enforce"))


def breaches_are_refused() -> bool:
    return settings().lock_enforcement in ("protect", "enforce")


def require_lease(c: Change, task: int | None) -> None:
    if c.actor.is_agent:
        hint = "Call start_task, then send its leaseToken. Finish with complete_task."
        _breach(c, task, Code.LOCK_REQUIRED, "That change needs a lease on the task.", hint)


def object_to(c: Change, task: int | None, objection: str | None) -> None:
    """Refuse an agent's write that has an objection, whatever the workspace's mode."""
    if objection and c.actor.is_agent:
        raise LoggedRefusal(task, Code.FORBIDDEN, objection, "Only a person can do that. Ask in a comment.")


def refuse_trashed(task: Task) -> None:
    if task.trashed_at:
        raise invalid("id", f"{task_id(task.number)} is in the trash.", "Restore it first, with restore_task.")


def log_breach(c: Change, task: int | None, code: Code, message: str) -> None:
    """For a write that goes on: the mode let the breach through, or the write leaves that task alone."""
    if settings().lock_enforcement != "off":
        c.event(EventType.REFUSED if breaches_are_refused() else EventType.WARNED, task, code=code, message=message)


def _breach(c: Change, task: int | None, code: Code, message: str, hint: str, **fields: object) -> None:
    if breaches_are_refused():
        raise LoggedRefusal(task, code, message, hint, **fields)
    log_breach(c, task, code, message)
