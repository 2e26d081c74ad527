"""Dibs with one guard taken out, for gunicorn: `tests.faults.unguarded:without("lock")`."""

import importlib
import threading
from collections import defaultdict

import orjson
from rq import Queue

from app import dispatch
from app.change import change
from app.claims.rules import fencing, leases, runs
from app.db import idempotency, outbox, transactions
from app.db.sql import transaction
from workers.jobs import deliver

# Two changes that overlap would collide on their events' numbers, which would stand in for the lock.
_RECORD_AT_COMMIT = """
    WITH counted AS (
        UPDATE workspaces SET last_event = last_event + jsonb_array_length(%(events)s),
            last_task = greatest(last_task, %(last_task)s), next_due_at = %(next_due_at)s
        WHERE id = %(ws)s RETURNING last_event - %(last_event)s AS shift)
    INSERT INTO events (workspace_id, seq, task, type, actor_id, actor, at, data)
    SELECT %(ws)s, seq + shift, task, type, actor_id, actor, %(now)s, data FROM counted, jsonb_to_recordset(%(events)s)
        AS e(seq bigint, task int, type text, actor_id text, actor text, data jsonb)
"""


def _lock():
    transactions._LOCK = "SELECT 1"
    transactions._turns = defaultdict(lambda: threading.Semaphore(1000))
    transactions._RECORD = _RECORD_AT_COMMIT
    dispatch.grouped_change = _ungrouped  # The writes of a group take turns, as they would under the lock.


def _ungrouped(caller, work):
    with change(caller) as c:
        return work(c)


def _lease_check():
    def never_ended(*arguments):
        run = leases.leased_run(*arguments)
        run.ended_at = None
        return run

    runs.leased_run = fencing.leased_run = never_ended


def _outbox():
    """Work goes straight to Redis after the commit, as it does in most applications."""

    def send(c, kind, /, **payload):
        c._jobs.append(orjson.dumps([c.workspace.id, kind, payload]))

    def enqueue(redis, jobs):
        for job in jobs:
            Queue(outbox.QUEUE, connection=redis).enqueue(from_redis, *orjson.loads(job), job_timeout=-1)

    transactions.Change.send, outbox.enqueue = send, enqueue


def from_redis(workspace_id, kind, payload):
    with transaction() as sql:
        job_id = outbox.add(sql, kind, payload, workspace_id=workspace_id)
    deliver(job_id)


def _idempotency():
    idempotency.recall = lambda *_: None


def without(guard):
    application = importlib.import_module("wsgi").app
    {"lock": _lock, "lease check": _lease_check, "outbox": _outbox, "idempotency": _idempotency}[guard]()
    return application
