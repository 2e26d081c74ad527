"""What each web process does between requests: record its uptime, and wake waiters that Redis did not."""

import logging
import os
import threading
import time
from dataclasses import dataclass

from app.accounts import usage
from app.claims.rules.deadlines import catch_up
from app.core.observe import metrics
from app.core.refusals import Refusal
from app.db import signals, uptime, watchers
from app.db.sql import database

log = logging.getLogger(__name__)

_lock = threading.Lock()
_started_in = 0
_postgres_down = False
_pulsed_at = 0.0  # By the wall clock, which, unlike the monotonic one, runs on while a laptop sleeps.


@dataclass(frozen=True, slots=True)
class _Watched:
    id: int
    last_event: int
    behind: bool | None


def ensure_serving() -> None:
    """Before each request. After a start or a sleep, the outage is recorded before any lease is judged."""
    global _started_in
    if _started_in == os.getpid() and time.time() - _pulsed_at < uptime.GAP_SECONDS:
        return
    with _lock:
        starting = _started_in != os.getpid()
        if starting or time.time() - _pulsed_at >= uptime.GAP_SECONDS:
            # A start follows an outage unless another server was pulsing meanwhile.
            _pulse(uptime.PULSE_SECONDS * 1.25 if starting else uptime.GAP_SECONDS)
        if starting:
            _started_in = os.getpid()
            threading.Thread(target=signals.listen, name="listener", daemon=True).start()
            threading.Thread(target=_pulse_forever, name="pulse", daemon=True).start()


def _pulse(gap: float) -> None:
    global _pulsed_at, _postgres_down
    was_postgres_down = _postgres_down
    try:
        with database() as sql:
            uptime.pulse(sql, gap)
        _postgres_down = False
    except Refusal:
        _postgres_down = True
    if _postgres_down != was_postgres_down:
        log.warning(
            "Postgres does not answer. Calls get 503 until it does." if _postgres_down else "Postgres answers again."
        )
    # Even a failed pulse counts, so that requests do not queue here: with no uptime recorded, no lease expires.
    _pulsed_at = time.time()


def _pulse_forever() -> None:
    seen: dict[int, int] = {}
    while not watchers.closing.wait(uptime.PULSE_SECONDS):
        if metrics.meters:
            metrics.meters.waiters.set(watchers.count())
        try:
            _pulse(uptime.GAP_SECONDS)
            seen = _wake_stale_watchers(seen)
            usage.flush()
        except Refusal:
            log.debug("Postgres is down.")
        except Exception:
            log.exception("The pulse failed.")


def _wake_stale_watchers(seen: dict[int, int]) -> dict[int, int]:
    """Wake them for a deadline, or for a change that Redis did not pass on."""
    if not (watched := watchers.watched()):
        return {}
    with database() as sql:
        rows = sql.all(
            _Watched,
            "SELECT id, last_event, next_due_at <= dibs_now() AS behind FROM workspaces WHERE id = ANY(%(ids)s)",
            ids=watched,
        )
    for row in rows:
        if row.behind:
            catch_up(row.id)
        if row.last_event != seen.get(row.id):
            watchers.wake(row.id)
    return {row.id: row.last_event for row in rows}
