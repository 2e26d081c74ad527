"""Keeping a lease alive."""

from dataclasses import dataclass
from datetime import datetime

from app.claims.lease_args import UnderLease
from app.claims.rules.leases import renewal
from app.claims.rules.runs import renewed_run
from app.core.actors import Caller, Scope
from app.core.arguments import Name, Note
from app.core.catalogue import operation
from app.core.replies import Reply
from app.db.events import EventType
from app.db.lease_tokens import run_id_of
from app.db.sql import database
from app.db.tables.runs import Run
from app.db.transactions import STILL_ALLOWED, Change
from app.inbox.rules.news import news
from app.tasks.rules.loading import load_task

_HEARTBEAT = f"""
    UPDATE runs SET {renewal("dibs_now()")}
    FROM ({STILL_ALLOWED} AND a.scope <> 'read' AND m.role <> 'viewer') caller
    WHERE id = %(run)s AND workspace_id = %(ws)s AND ending IS NULL AND expires_at > dibs_now() AND NOT has_news
      AND NOT (%(by_hook)s AND EXISTS (
          SELECT FROM items WHERE task = runs.task AND workspace_id = runs.workspace_id AND settled_at IS NULL))
    RETURNING task, ttl_seconds, seen_at, expires_at
"""


@dataclass(frozen=True, slots=True)
class Lease:
    task: int
    ttl_seconds: int
    seen_at: datetime
    expires_at: datetime


class ReportProgress(UnderLease):
    note: Note | None = None
    """Where you have got to. The next run sees it if you vanish."""
    branch: Name | None = None
    """The git branch with your work."""


def heartbeat(caller: Caller, token: str, *, by_hook: bool) -> Lease | None:
    """Renew by one conditional update, with no workspace lock. None if the run has ended, or has something to hear."""
    with database() as sql:
        sql.known = {"ws": caller.workspace_id, "actor": caller.actor_id, "token": caller.token_hash}
        return sql.one(Lease, _HEARTBEAT, run=run_id_of(token), seconds=0, by_hook=by_hook)


def _bare_heartbeat(caller: Caller, args: ReportProgress) -> Reply | None:
    if args.note or args.branch or args.idempotency_key or (args.run_id and args.run_id != run_id_of(args.lease_token)):
        return None
    lease = heartbeat(caller, args.lease_token, by_hook=False)
    return {"expiresAt": lease.expires_at} if lease else None


@operation(Scope.WRITE, "POST /runs/progress", shortcut=_bare_heartbeat, grouped=True)
def report_progress(c: Change, args: ReportProgress) -> Reply:
    """Renew your lease, at least every renewEverySeconds. Returns people's answers and new comments."""
    run = renewed_run(c, args.lease_token, args.run_id)
    note, branch = args.note or run.last_note, args.branch or run.branch
    # A retry says the same again, and adds nothing to history.
    if (note, branch) != (run.last_note, run.branch):
        c.update(Run, run, last_note=note, branch=branch)
        c.event(EventType.PROGRESS, run.task, runId=run.id, note=args.note, branch=args.branch)
    return {"expiresAt": run.expires_at, **(news(c, load_task(c, run.task), run) if run.has_news else {})}
