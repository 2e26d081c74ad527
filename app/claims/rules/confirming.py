"""A lease that is won after a wait is short until it is first used.

Some clients give up on a call without a word and keep the connection open, so the reply may have reached nobody.
Any renewal confirms the lease: hooks, the runner and `dibs start` send one at once, and a model is asked to.
"""

from app.core.replies import Reply
from app.db.enums import Ending
from app.db.tables.runs import Run

CONFIRM_SECONDS = 60
NEVER_USED = "Its lease was won after a wait and never used, so the client had probably stopped waiting."


def request_to_confirm(run: Run, usual_period: int) -> Reply:
    """Fields for the reply to a start. A program that only obeys `renewEverySeconds` confirms in time too."""
    if not run.unconfirmed:
        return {}
    seconds = min(CONFIRM_SECONDS, run.ttl_seconds)
    return {
        "renewEverySeconds": max(1, seconds // 4),
        "confirm": f"Call report_progress now, or this task is freed in {seconds} s. "
        f"After that, every {usual_period} s is enough.",
    }


def was_never_used(run: Run) -> bool:
    return run.unconfirmed and run.ending == Ending.EXPIRED
