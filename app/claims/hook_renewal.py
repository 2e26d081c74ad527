"""A hook's renewal. It shows that the agent's process lives, not that its model is working."""

from app.change import change
from app.claims.progress import beat
from app.claims.rules.leases import renew, renew_every
from app.claims.rules.runs import held
from app.core.actors import Caller
from app.core.arguments import Args
from app.core.ids import task_id
from app.core.replies import Reply, lean
from app.db.tables.runs import Run
from app.inbox.rules.items import open_items
from app.inbox.rules.news import news
from app.tasks.rules.loading import load_task


class RenewLease(Args):
    peek: bool = False
    """Show answers and comments without counting them as delivered."""


def renew_for_hook(holder: Caller, token: str, args: RenewLease) -> Reply:
    if run := beat(holder, token, by_hook=True):
        return _lease(run)
    with change(holder) as c:
        run = held(c, token)
        task = load_task(c, run.task)
        renew(c, run, by_hook=True)
        heard = news(c, task, run, collect=not args.peek)
        unread = [answer for answer in heard.get("answers", []) if answer["questionId"] not in run.collected]
        questions = len(open_items(c, task)) if task.state == "waiting" else None
    return _lease(run) | lean(openQuestions=questions, unreadAnswers=len(unread) or None, **heard)


def _lease(run: Run) -> Reply:
    return {
        "id": task_id(run.task),
        "expiresAt": run.expires_at,
        "secondsLeft": round((run.expires_at - run.seen_at).total_seconds(), 3),
        "renewEverySeconds": renew_every(run),
    }
