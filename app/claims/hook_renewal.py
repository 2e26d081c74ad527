"""Renewing a lease from a hook. That proves that the agent's process is alive, but not that its model is working."""

from pydantic import Field

from app.change import change
from app.claims.progress import Lease, heartbeat
from app.claims.rules.leases import renew_every
from app.claims.rules.runs import renewed_run
from app.core.actors import Caller
from app.core.arguments import Args, Name
from app.core.ids import task_id
from app.core.replies import Reply, lean
from app.db.enums import State
from app.db.tables.runs import Run
from app.inbox.rules.items import open_items
from app.inbox.rules.news import news
from app.tasks.rules.loading import load_task


class RenewLease(Args):
    peek: bool = False
    """Show answers and comments without counting them as delivered."""
    heard: list[Name] = Field([], max_length=200)
    """With peek: the ids of those that the model has now been shown, which do count."""


def renew_for_hook(holder: Caller, token: str, args: RenewLease) -> Reply:
    if lease := heartbeat(holder, token, by_hook=True):
        return _lease(lease)
    with change(holder) as c:
        run = renewed_run(c, token, by_hook=True)
        task = load_task(c, run.task)
        heard = news(c, task, run, only_count=args.heard if args.peek else None)
        unread = [answer for answer in heard.get("answers", []) if answer["questionId"] not in run.collected]
        questions = len(open_items(c, task)) if task.state == State.WAITING else None
    return _lease(run) | lean(openQuestions=questions, unreadAnswers=len(unread) or None, **heard)


def _lease(run: Run | Lease) -> Reply:
    return {
        "id": task_id(run.task),
        "expiresAt": run.expires_at,
        "secondsLeft": round((run.expires_at - run.seen_at).total_seconds(), 3),
        "renewEverySeconds": renew_every(run),
    }
