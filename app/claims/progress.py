"""Keeping a lease alive."""

from typing import Any

from app.claims.lease_args import UnderLease
from app.claims.rules.leases import renew
from app.claims.rules.runs import held
from app.core.actors import Caller, Scope
from app.core.arguments import Name, Note
from app.core.catalogue import operation
from app.core.replies import Reply, lean
from app.db.events import EventType
from app.db.lease_tokens import run_id_of
from app.db.sql import database
from app.db.tables.runs import Run
from app.db.transactions import STILL_ALLOWED, Change
from app.inbox.rules.news import news
from app.tasks.rules.loading import load_task

_HEARTBEAT = f"""
    UPDATE runs SET expires_at = greatest(expires_at, dibs_now() + make_interval(secs => ttl_seconds)),
        seen_at = dibs_now(), active_at = CASE WHEN %(by_hook)s THEN active_at ELSE dibs_now() END, graced = false
    FROM ({STILL_ALLOWED} AND a.scope <> 'read' AND m.role <> 'viewer') caller
    WHERE id = %(run)s AND workspace_id = %(ws)s AND ending IS NULL AND expires_at > dibs_now() AND NOT has_news
      AND NOT (%(by_hook)s AND EXISTS (
          SELECT FROM items WHERE task = runs.task AND workspace_id = runs.workspace_id AND settled_at IS NULL))
    RETURNING task, ttl_seconds, seen_at, expires_at
"""


class ReportProgress(UnderLease):
    note: Note | None = None
    """Where you have got to. The next run sees it if you vanish."""
    branch: Name | None = None
    """The git branch with your work."""


def beat(caller: Caller, token: str, *, by_hook: bool) -> Run | None:
    """Renew by one conditional update, with no workspace lock. None if the run has ended, or has something to hear."""
    with database() as sql:
        sql.known = {"ws": caller.workspace_id, "actor": caller.actor_id, "token": caller.token_hash}
        run: Run | None = sql.one(_HEARTBEAT, run=run_id_of(token), by_hook=by_hook)
    return run


def _bare_heartbeat(caller: Caller, args: ReportProgress) -> Reply | None:
    if args.note or args.branch or args.idempotency_key or (args.run_id and args.run_id != run_id_of(args.lease_token)):
        return None
    run = beat(caller, args.lease_token, by_hook=False)
    return {"expiresAt": run.expires_at} if run else None


@operation(Scope.WRITE, "POST /runs/progress", shortcut=_bare_heartbeat, grouped=True)
def report_progress(c: Change, args: ReportProgress) -> Reply:
    """Renew your lease, at least every renewEverySeconds. Returns people's answers and new comments."""
    run = held(c, args.lease_token, args.run_id)
    said: dict[str, Any] = lean(last_note=args.note, branch=args.branch)
    # A retry says the same again, and adds nothing to history.
    if any(getattr(run, name) != value for name, value in said.items()):
        c.event(EventType.PROGRESS, run.task, runId=run.id, note=args.note, branch=args.branch)
    renew(c, run, **said)
    return {"expiresAt": run.expires_at, **(news(c, load_task(c, run.task), run) if run.has_news else {})}
