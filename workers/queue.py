"""The RQ worker. Jobs mostly wait on other people's servers, so each gets a thread and none waits for another."""

import logging
import time
from contextlib import suppress
from functools import partial
from types import FrameType
from typing import NoReturn

from redis import Redis, RedisError
from rq.job import Job
from rq.queue import Queue
from rq.timeouts import TimerDeathPenalty
from rq.worker import SimpleWorker

from app.core.settings import settings
from app.db.outbox import QUEUE
from workers.threads import OUTAGES, in_thread, stopping

log = logging.getLogger(__name__)


class ThreadedWorker(SimpleWorker):
    death_penalty_class = TimerDeathPenalty
    max_connection_wait_time = 1.0

    def execute_job(self, job: Job, queue: Queue) -> None:
        in_thread(partial(self.perform_job, job, queue, self.prepare_execution(job)))

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        """RQ's signal handler. Its own would wait for one job, and knows nothing of the threads."""
        stopping.set()

    def subscribe(self) -> None:
        """RQ's remote commands assume a process for each job, and their thread outlives a worker that lost Redis."""


def _log_failure(job: Job, _kind: type[BaseException], error: BaseException, _trace: object) -> None:
    if not isinstance(error, OUTAGES):
        log.error("%s failed.", job.description, exc_info=error)


def run_rq_worker() -> NoReturn:
    """RQ gives up when Redis goes down at the wrong moment, so it is started again."""
    while True:
        with suppress(RedisError), Redis.from_url(settings().redis_url, socket_connect_timeout=2) as redis:
            worker = ThreadedWorker([QUEUE], connection=redis, worker_ttl=45, exception_handlers=[_log_failure])
            worker.work(logging_level="WARNING")
        time.sleep(1)
