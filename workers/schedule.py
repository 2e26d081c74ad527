"""What runs by the clock. The schedule lives in Postgres, so retries and reminders outlast a flushed Redis."""

import logging
import threading
import time

from app.core.ids import new_id
from app.core.refusals import Refusal
from app.core.settings import settings
from app.db import signals, worker_pulse
from workers import jobs, rows, sweep
from workers.concurrency import THREADS_A_KIND, turns
from workers.queue import in_thread

LOOK_SECONDS = 1
log = logging.getLogger(__name__)


def start_what_is_due(stop: threading.Event) -> None:
    """Retries, reminders, a dead worker's rows, and whatever Redis did not pass on."""
    away = False
    while not stop.is_set():
        try:
            if running := turns.jobs():
                rows.hold(running)
            for row in rows.due(THREADS_A_KIND, turns.lanes()):
                in_thread(jobs.deliver, row.id)
            away = False
        except Exception as error:
            if not away:
                log.warning("The outbox cannot be read; waiting for it.", exc_info=not isinstance(error, Refusal))
            away = True
        stop.wait(LOOK_SECONDS)


def keep_sweeping() -> None:
    while True:
        sweep.run_chores()
        time.sleep(settings().sweep_seconds)


def keep_pulsing() -> None:
    name = new_id("worker")
    had_redis = True
    while True:
        has_redis = signals.redis_answers()
        if had_redis and not has_redis:
            log.warning("Redis cannot be reached. Work goes on, up to a second later than usual.")
        had_redis = has_redis
        try:
            worker_pulse.record(name, has_redis)
        except Exception as error:
            log.debug("No pulse was recorded: %s", error)
        time.sleep(worker_pulse.EVERY_SECONDS)
