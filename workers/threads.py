"""The worker's background threads."""

import threading
from collections.abc import Callable
from contextlib import suppress

from redis import RedisError
from rq.exceptions import InvalidJobOperation, NoSuchJobError

from app.core.refusals import Refusal

OUTAGES = (Refusal, RedisError, NoSuchJobError, InvalidJobOperation)
"""Postgres or Redis is down, or Redis has lost the job. The row is still in the outbox, and is tried again."""

stopping = threading.Event()
"""Set by SIGTERM or SIGINT."""


def in_thread(run: Callable[[], object]) -> threading.Thread:
    def ignoring_outages() -> None:
        with suppress(*OUTAGES):
            run()

    thread = threading.Thread(target=ignoring_outages, daemon=True)
    thread.start()
    return thread
