"""Counting and limiting each connection's calls, in memory. Postgres is updated in batches."""

import os
import threading
from collections import Counter
from datetime import timedelta

from app.accounts.throttle import Limit
from app.core.actors import Caller
from app.core.refusals import unauthorized
from app.core.settings import settings
from app.db.sql import database
from app.db.transactions import STILL_ALLOWED

_BATCHES = 100  # Each process may count a hundredth of the limit before it updates the shared count.
_REMEMBERED_TOKENS = 10_000
# The fixed order keeps two processes from deadlocking.
_RECORD = """
    INSERT INTO usage AS u
    SELECT a.id, date_trunc('month', dibs_now() AT TIME ZONE w.time_zone), new.calls, dibs_now()
    FROM unnest(%(ids)s::text[], %(calls)s::bigint[]) AS new(id, calls)
    JOIN actors a ON a.id = new.id JOIN workspaces w ON w.id = a.workspace_id ORDER BY a.id
    ON CONFLICT (actor_id) DO UPDATE SET month = excluded.month, last_call_at = excluded.last_call_at,
        calls = excluded.calls + CASE WHEN u.month = excluded.month THEN u.calls ELSE 0 END"""

_lock = threading.Lock()
_calls: Counter[str] = Counter()
# By token, so that a revoked one cannot use up what its connection has left.
_allowance: Counter[bytes | str] = Counter()
os.register_at_fork(after_in_child=_calls.clear)
os.register_at_fork(after_in_child=_allowance.clear)


def admit(caller: Caller) -> None:
    """Count one call, or refuse it as `rate_limited`."""
    if caller.actor_id is None:
        return
    limit, key = settings().rate_limit, caller.token_hash or caller.actor_id
    with _lock:
        if not limit or _allowance[key]:
            _allowance[key] -= bool(limit)
            _calls[caller.actor_id] += 1
            return
    with database() as sql:
        if not sql.exists(STILL_ALLOWED, ws=caller.workspace_id, actor=caller.actor_id, token=caller.token_hash):
            raise unauthorized()
        per_minute = Limit("calls from this connection", limit, timedelta(minutes=1))
        granted = per_minute.take(sql, caller.actor_id, max(1, limit // _BATCHES))
    with _lock:
        _allowance[key] += granted - 1
        _calls[caller.actor_id] += 1


def flush() -> None:
    """Record the calls since the last time. If Postgres is down, they wait for the next."""
    with _lock:
        calls = _calls.copy()
        _calls.clear()
        if len(_allowance) > _REMEMBERED_TOKENS:
            _allowance.clear()
    if not calls:
        return
    try:
        with database() as sql:
            sql.run(_RECORD, ids=list(calls), calls=list(calls.values()))
    except Exception:
        with _lock:
            _calls.update(calls)
        raise
