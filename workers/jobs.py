"""Running outbox rows. Any of them may run twice, or in two workers at once."""

import logging
import subprocess
import time
from dataclasses import asdict

import orjson

import app.dispatch  # noqa: F401  It imports every module that declares a handler.
from app.core.dibs_launcher import python_module
from app.core.observe.logs import about
from app.core.refusals import Refusal
from app.db.outbox import HANDLERS, Failed, Job, NotNow
from workers import rows
from workers.concurrency import slots

log = logging.getLogger(__name__)
LONGEST_RETRY_AFTER = 3600


def deliver(job_id: str) -> None:
    """The RQ job for an outbox row. It runs the row if it is due, and then the rows behind it in its lane."""
    row = rows.find(job_id)
    if row is None:
        return
    with slots.try_acquire(row.kind, row.lane or row.id) as has_slot:
        next_id: str | None = job_id
        while has_slot and next_id and not slots.closed:
            if job := rows.take(next_id):
                with slots.running(job.id):
                    (_in_own_process if job.kind in HANDLERS and HANDLERS[job.kind].own_process else run_job)(job)
            next_id = rows.next_in(row.lane) if row.lane else None


def run_job(job: Job) -> None:
    fields: dict[str, object] = {
        "job": job.id,
        "kind": job.kind,
        "workspace": job.workspace,
        "attempt": job.attempts,
    }
    outer, began = about.set(fields), time.perf_counter()
    try:
        fields["outcome"] = _call_handler(job)
        fields["ms"] = round((time.perf_counter() - began) * 1e3, 1)
        log.info("Ran.")
    finally:
        about.reset(outer)


def _call_handler(job: Job) -> str:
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
    """If that process dies, the row's hold expires and it is taken again."""
    with subprocess.Popen(python_module("workers.job_process"), stdin=subprocess.PIPE) as child:
        assert child.stdin
        child.stdin.write(orjson.dumps(asdict(job), option=orjson.OPT_APPEND_NEWLINE))
        child.stdin.flush()
        child.wait()
