"""Giving RQ each job when it is due. While Redis is down, the jobs run in this process without RQ.

The times are kept in Postgres and not in RQ's scheduler, so that retries and reminders outlast a flushed Redis.
"""

import logging
import time
from collections.abc import Callable, Sequence
from functools import partial

from redis import RedisError

from app.core.ids import new_id
from app.core.refusals import Refusal
from app.core.settings import settings
from app.db import outbox, signals, worker_pulse
from workers import jobs, rows, sweep
from workers.concurrency import THREADS_PER_KIND, slots
from workers.threads import in_thread, stopping

POLL_SECONDS = 1
log = logging.getLogger(__name__)

_redis_is_up = True
"""As last seen. While it is false, no job waits on a frozen Redis for a timeout."""


def schedule_due_rows() -> None:
    """Reminders, retries, a dead worker's rows, and any row whose RQ job was lost."""
    failing = False
    while not stopping.is_set():
        try:
            if running := slots.running_jobs():
                rows.hold(running)
            due = rows.due(THREADS_PER_KIND, slots.busy_lanes())
            _submit(jobs.deliver, [(row.id,) for row in due if slots.has_room(row.kind)])
            failing = False
        except Exception as error:
            if not failing:
                log.warning("The outbox cannot be read; waiting for it.", exc_info=not isinstance(error, Refusal))
            failing = True
        stopping.wait(POLL_SECONDS)


def schedule_sweeps() -> None:
    while not stopping.is_set():
        _submit(sweep.run_chores, [()])
        stopping.wait(settings().sweep_seconds)


def record_pulses() -> None:
    global _redis_is_up
    name, had_redis = new_id("worker"), True
    while True:
        _redis_is_up = has_redis = signals.redis_is_up()
        if had_redis and not has_redis:
            log.warning("Redis cannot be reached. Work goes on, up to a second later than usual.")
        had_redis = has_redis
        try:
            worker_pulse.record(name, has_redis)
        except Exception as error:
            log.debug("No pulse was recorded: %s", error)
        time.sleep(worker_pulse.EVERY_SECONDS)


def _submit(job: Callable[..., None], calls: Sequence[tuple[str, ...]]) -> None:
    """Have `job` run once for each tuple of arguments."""
    global _redis_is_up
    if calls and _redis_is_up:
        try:
            outbox.enqueue_calls(signals.redis(), f"{job.__module__}.{job.__name__}", calls)
            return
        except RedisError:
            _redis_is_up = False
    for arguments in calls:
        in_thread(partial(job, *arguments))
