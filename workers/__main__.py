"""`python -m workers`. Run as many as you like."""

import os
import signal
import threading

from app.core.settings import settings
from app.db import signals
from workers import queue, rows, schedule, start_logging
from workers.concurrency import turns

GRACE_SECONDS = 2


def main() -> None:
    start_logging()
    settings()
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    for loop in (queue.listen, schedule.keep_sweeping, schedule.keep_pulsing):
        queue.in_thread(loop)
    queue.in_thread(schedule.start_what_is_due, stop)
    while not stop.wait(1):
        pass
    turns.close(GRACE_SECONDS)
    queue.in_thread(_hand_back).join(1)
    os._exit(0)  # Threads may be waiting on a slow endpoint.


def _hand_back() -> None:
    """The next worker need not wait for these rows' holds to lapse."""
    if unfinished := turns.jobs():
        rows.hand_back(unfinished)
    signals.flush()


if __name__ == "__main__":
    main()
