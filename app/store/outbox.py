"""Handing outbox rows to RQ."""

from redis import Redis
from rq import Queue

QUEUE = "dibs"


def enqueue(redis: Redis, row_ids: list[str]) -> None:
    jobs = [Queue.prepare_data("workers.jobs.deliver", (row_id,), result_ttl=0) for row_id in row_ids]
    Queue(QUEUE, connection=redis).enqueue_many(jobs)
