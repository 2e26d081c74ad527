"""The RQ worker. Jobs mostly wait on other people's servers, so each gets a thread and none waits for another."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from redis import Redis, RedisError
from rq.exceptions import InvalidJobOperation, NoSuchJobError
from rq.job import Job
from rq.queue import Queue
from rq.timeouts import TimerDeathPenalty
from rq.worker import SimpleWorker

from app.core.refusals import Refusal
from app.core.settings import settings
from app.db.outbox import QUEUE

log = logging.getLogger(__name__)
# Postgres or Redis is away, or Redis has forgotten the job. The outbox has not.
_OUTAGES = (Refusal, RedisError, NoSuchJobError, InvalidJobOperation)


def in_thread(run: Callable[..., object], *arguments: Any) -> threading.Thread:
    def guarded() -> None:
        with suppress(*_OUTAGES):
            run(*arguments)

    thread = threading.Thread(target=guarded, daemon=True)
    thread.start()
    return thread


class ThreadedWorker(SimpleWorker):
    death_penalty_class = TimerDeathPenalty
    max_connection_wait_time = 1.0

    def execute_job(self, job: Job, queue: Queue) -> None:
        in_thread(self.perform_job, job, queue, self.prepare_execution(job))

    def _install_signal_handlers(self) -> None:
        """Signals belong to the main thread."""

    def subscribe(self) -> None:
        """RQ's remote commands assume a process for each job, and their thread outlives a worker that lost Redis."""


def _report(job: Job, _kind: type[BaseException], error: BaseException, _trace: object) -> None:
    if not isinstance(error, _OUTAGES):
        log.error("%s failed.", job.description, exc_info=error)


def listen() -> None:
    """RQ gives up when Redis goes away at the wrong moment, so it is started again."""
    while True:
        with suppress(RedisError), Redis.from_url(settings().redis_url, socket_connect_timeout=2) as redis:
            ThreadedWorker([QUEUE], connection=redis, worker_ttl=45, exception_handlers=[_report]).work(
                logging_level="WARNING"
            )
        time.sleep(1)
