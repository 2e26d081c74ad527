"""Keeping a lease alive."""

from typing import Any

from app.actors import Caller, Scope
from app.arguments import Args, Name, Note
from app.catalogue import operation
from app.claims.lease_args import UnderLease
from app.ids import task_id
from app.replies import Reply, lean
from app.rules.items import open_items
from app.rules.leases import renew, renew_every
from app.rules.news import news
from app.rules.runs import held
from app.rules.tasks import load_task
from app.store.events import Happened
from app.store.lease_tokens import run_id_of
from app.store.sql import database
from app.store.transactions import STILL_ALLOWED, Change

_HEARTBEAT = f"""
    UPDATE runs SET expires_at = greatest(expires_at, dibs_now() + make_interval(secs => ttl_seconds)),
        seen_at = dibs_now(), active_at = dibs_now(), graced = false
    FROM ({STILL_ALLOWED} AND a.scope <> 'read' AND m.role <> 'viewer') caller
    WHERE id = %(run)s AND workspace_id = %(ws)s AND ending IS NULL AND expires_at > dibs_now() AND NOT has_news
    RETURNING expires_at
"""


class ReportProgress(UnderLease):
    note: Note | None = None
    branch: Name | None = None


def _bare_heartbeat(caller: Caller, args: ReportProgress) -> Reply | None:
    """With nothing to record and nothing to hear, one conditional update needs no workspace lock."""
    run_id = run_id_of(args.lease_token)
    if args.note or args.branch or args.idempotency_key or not run_id or args.run_id not in (None, run_id):
        return None
    with database() as sql:
        expires_at = sql.value(
            _HEARTBEAT, run=run_id, ws=caller.workspace_id, actor=caller.actor_id, token=caller.token_hash
        )
    return {"expiresAt": expires_at} if expires_at else None


@operation(Scope.WRITE, "POST /runs/progress", shortcut=_bare_heartbeat)
def report_progress(c: Change, args: ReportProgress) -> Reply:
    """Renew your lease, at least every renewEverySeconds. Returns people's answers and new comments."""
    run = held(c, args.lease_token, args.run_id)
    said: dict[str, Any] = lean(last_note=args.note, branch=args.branch)
    # A retry says the same again, and adds nothing to history.
    if any(getattr(run, name) != value for name, value in said.items()):
        c.event(Happened.PROGRESS, run.task, runId=run.id, note=args.note, branch=args.branch)
    renew(c, run, **said)
    return {"expiresAt": run.expires_at, **(news(c, load_task(c, run.task), run) if run.has_news else {})}


class RenewLease(Args):
    peek: bool = False
    """Show answers and comments without counting them as delivered."""


def renew_for_hook(c: Change, token: str, args: RenewLease) -> Reply:
    """A hook's renewal shows that the process lives, not that the model is working."""
    run = held(c, token)
    task = load_task(c, run.task)
    renew(c, run, by_hook=True)
    heard = news(c, task, run, collect=not args.peek)
    unread = [answer for answer in heard.get("answers", []) if answer["questionId"] not in run.collected]
    return lean(
        id=task_id(run.task),
        expiresAt=run.expires_at,
        secondsLeft=round((run.expires_at - c.now).total_seconds(), 3),
        renewEverySeconds=renew_every(run),
        openQuestions=len(open_items(c, task)) if task.state == "waiting" else None,
        unreadAnswers=len(unread) or None,
        **heard,
    )
