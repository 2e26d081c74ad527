"""`python -m workers`. Run as many as you like."""

import os
import signal

from app.core.settings import settings
from app.db import signals
from workers import queue, rows, schedule, start_logging
from workers.concurrency import slots
from workers.threads import in_thread, stopping

GRACE_SECONDS = 2


def main() -> None:
    start_logging()
    settings()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    for loop in (schedule.schedule_due_rows, schedule.schedule_sweeps, schedule.record_pulses, _exit_when_asked):
        in_thread(loop)
    queue.run_rq_worker()  # RQ sets signal handlers, which only the main thread may do.


def _exit_when_asked() -> None:
    stopping.wait()
    slots.close(GRACE_SECONDS)
    in_thread(_hand_back).join(1)
    os._exit(0)  # A normal exit would wait for jobs that are stuck on a slow endpoint.


def _hand_back() -> None:
    """Release unfinished rows, so that the next worker need not wait for their holds to expire."""
    if unfinished := slots.running_jobs():
        rows.hand_back(unfinished)
    signals.flush()


if __name__ == "__main__":
    main()
