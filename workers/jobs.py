"""The jobs. Any of them may run twice, or in two workers at once."""

import logging
import subprocess
import sys
import time
from dataclasses import asdict
from datetime import timedelta

import orjson

import app.dispatch  # noqa: F401  It imports every module that declares a handler or a chore.
from app.observe.logs import about
from app.refusals import Refusal
from app.rules.deadlines import catch_up
from app.store import idempotency
from app.store.outbox import CHORES, HANDLERS, Failed, Job, NotNow, chore
from app.store.sql import database
from workers import rows
from workers.turns import turns

log = logging.getLogger(__name__)
LONGEST_RETRY_AFTER = 3600


def deliver(job_id: str) -> None:
    """Carry out an outbox row if it is due, and then whatever has queued behind it in its lane."""
    row = rows.find(job_id)
    if row is None:
        return
    with turns.taking(row.kind, row.lane or row.id) as its_turn:
        next_id: str | None = job_id
        while its_turn and next_id and not turns.closed:
            if job := rows.take(next_id):
                with turns.working_on(job.id):
                    (_in_own_process if job.kind in HANDLERS and HANDLERS[job.kind].own_process else carry_out)(job)
            next_id = rows.next_in(row.lane) if row.lane else None


def carry_out(job: Job) -> None:
    fields = {"job": job.id, "kind": job.kind, "workspace": job.workspace_id, "attempt": job.attempts}
    outer, began = about.set(fields), time.perf_counter()
    try:
        fields["outcome"] = _run(job)
        fields["ms"] = round((time.perf_counter() - began) * 1e3, 1)
        log.info("Ran.")
    finally:
        about.reset(outer)


def _run(job: Job) -> str:
    handler = HANDLERS.get(job.kind)
    if handler is None or job.attempts > len(handler.retry_seconds) + 3:
        log.error("Dropped %s: nothing handles %s, or its worker died every time.", job.id, job.kind)
        rows.remove(job)
        return "dropped"
    try:
        handler.run(job)
    except NotNow as later:
        rows.postpone(job, later.until)
        return "postponed"
    except Exception as error:
        expected = isinstance(error, Failed | Refusal)
        outcome = "giving up" if job.is_last_try else "will try again"
        reason = error.reason if isinstance(error, Failed) else error.code if isinstance(error, Refusal) else "a fault"
        log.warning("%s %s failed, %s: %s", job.kind, job.id, outcome, reason, exc_info=not expected)
        if job.is_last_try:
            rows.remove(job)
        else:
            asked = min(error.retry_after, LONGEST_RETRY_AFTER) if isinstance(error, Failed) else 0
            rows.retry(job, max(job.back_off, asked))
        return "failed"
    rows.remove(job)
    return "done"


def _in_own_process(job: Job) -> None:
    """If that process dies, the row's hold lapses and it is taken again."""
    with subprocess.Popen([sys.executable, "-m", "workers.alone"], stdin=subprocess.PIPE) as child:
        assert child.stdin
        child.stdin.write(orjson.dumps(asdict(job), option=orjson.OPT_APPEND_NEWLINE))
        child.stdin.flush()
        child.wait()


def sweep() -> None:
    for run in CHORES:
        try:
            run()
        except Refusal as refusal:
            log.warning("%s must wait for the next sweep: %s", run.__name__, refusal.message)
        except Exception:
            log.exception("%s failed.", run.__name__)


def apply_deadlines() -> None:
    """Those that no call has applied, so that people hear of them."""
    with database() as sql:
        behind = sql.all("SELECT id FROM workspaces WHERE next_due_at <= dibs_now()")
    for workspace in behind:
        try:
            catch_up(workspace.id)
        except Exception:  # One workspace's trouble must not keep the others waiting.
            log.exception("Deadlines in workspace %s were not applied.", workspace.id)


CHORES.insert(0, apply_deadlines)


@chore
def forget_old_records() -> None:
    with database() as sql:
        sql.run("DELETE FROM idempotency_keys WHERE created_at < dibs_now() - %(age)s", {"age": idempotency.GOOD_FOR})
        sql.run("DELETE FROM workers WHERE seen_at < dibs_now() - %(age)s", {"age": timedelta(days=1)})
        # A deadline that is still to be applied is judged by the uptime around it.
        sql.run(
            """DELETE FROM uptime WHERE since < (SELECT max(since) FROM uptime)
               AND until < least(dibs_now(), (SELECT min(next_due_at) FROM workspaces)) - %(age)s""",
            {"age": timedelta(days=1)},
        )
