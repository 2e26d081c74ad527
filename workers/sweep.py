"""The sweep: an RQ job that runs every chore. Two workers may run it at once."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta

import app.dispatch  # noqa: F401  It imports every module that declares a chore.
from app.claims.rules.deadlines import catch_up
from app.core.refusals import Refusal
from app.db import idempotency
from app.db.outbox import CHORES, chore
from app.db.sql import database

log = logging.getLogger(__name__)
_sweeping = threading.Lock()


def run_chores() -> None:
    if not _sweeping.acquire(blocking=False):  # The last sweep is still running, and sweeps must not pile up.
        return
    try:
        for run in CHORES:
            _run_chore(run)
    finally:
        _sweeping.release()


def _run_chore(run: Callable[[], object]) -> None:
    try:
        run()
    except Refusal as refusal:
        log.warning("%s must wait for the next sweep: %s", run.__name__, refusal.message)
    except Exception:
        log.exception("%s failed.", run.__name__)


def apply_deadlines() -> None:
    """Apply the deadlines that no call has applied, so that people are notified even when no agent is calling."""
    with database() as sql:
        behind = sql.values(int, "SELECT id FROM workspaces WHERE next_due_at <= dibs_now()")
    for workspace_id in behind:
        try:
            catch_up(workspace_id)
        except Exception:  # One workspace's trouble must not keep the others waiting.
            log.exception("Deadlines in workspace %s were not applied.", workspace_id)


CHORES.insert(0, apply_deadlines)


@chore
def delete_old_records() -> None:
    with database() as sql:
        sql.run("DELETE FROM idempotency_keys WHERE created_at < dibs_now() - %(age)s", age=idempotency.GOOD_FOR)
        sql.run("DELETE FROM workers WHERE seen_at < dibs_now() - %(age)s", age=timedelta(days=1))
        # A deadline that is still to be applied is judged by the uptime around it.
        sql.run(
            """DELETE FROM uptime WHERE since < (SELECT max(since) FROM uptime)
               AND until < least(dibs_now(), (SELECT min(next_due_at) FROM workspaces)) - %(age)s""",
            age=timedelta(days=1),
        )
