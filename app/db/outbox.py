"""Work for a worker. A row is written with the change that caused it, and deleted once it has been carried out."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from redis import Redis
from rq import Queue
from sqlalchemy.orm import Session

from app.core.ids import new_id
from app.db.sql import Database, Transaction
from app.db.tables.base import Json
from app.db.tables.internal import OutboxRow

QUEUE = "dibs"
RETRY_SECONDS = (5, 30, 120, 600, 1800, 2 * 3600, 6 * 3600, 15 * 3600)
"""About a day in all."""


@dataclass(frozen=True, slots=True)
class Job:
    id: str
    kind: str
    workspace: int | None
    """None for work that belongs to no workspace."""
    lane: str | None
    payload: Json
    attempts: int
    """Counting this one."""

    @property
    def workspace_id(self) -> int:
        """For the handlers of kinds that always belong to a workspace."""
        if self.workspace is None:
            raise TypeError(f"This {self.kind} job has no workspace.")
        return self.workspace

    @property
    def is_last_try(self) -> bool:
        return self.attempts > len(HANDLERS[self.kind].retry_seconds)

    @property
    def back_off(self) -> float:
        """Seconds until the next try, with jitter, so that jobs which failed together do not retry together."""
        return HANDLERS[self.kind].retry_seconds[self.attempts - 1] * random.uniform(0.8, 1)

    def finish(self, sql: Database) -> bool:
        """Delete the row in the transaction that does its work, so that it happens once. False if it already has."""
        return sql.exists("DELETE FROM outbox WHERE id = %(id)s RETURNING id", id=self.id)


@dataclass
class NotNow(Exception):
    """Raised by a handler to be called again at that time. It costs no attempt."""

    until: datetime


@dataclass
class Failed(Exception):
    """Raised by a handler for trouble at the other end. Like any exception, it is retried with back-off."""

    reason: str
    retry_after: float = 0


@dataclass(frozen=True, slots=True)
class Handler:
    run: Callable[[Job], None]
    retry_seconds: Sequence[int]
    own_process: bool


HANDLERS: dict[str, Handler] = {}
CHORES: list[Callable[[], object]] = []


def handles(
    kind: str, *, retry_seconds: Sequence[int] = RETRY_SECONDS, own_process: bool = False
) -> Callable[[Callable[[Job], None]], Callable[[Job], None]]:
    """Declare what a worker does with rows of this kind. A crash may make it run twice.

    It runs in a thread. Work that needs much CPU or memory asks for its `own_process`.
    """

    def declare(run: Callable[[Job], None]) -> Callable[[Job], None]:
        HANDLERS[kind] = Handler(run, retry_seconds, own_process)
        return run

    return declare


def chore(run: Callable[[], object]) -> Callable[[], object]:
    """Declare housekeeping for every sweep. Two workers may run it at once."""
    CHORES.append(run)
    return run


def add(
    sql: Transaction,
    kind: str,
    payload: Json,
    *,
    workspace_id: int | None = None,
    run_at: datetime | None = None,
    lane: str | None = None,
) -> str:
    """Inside a workspace, use `Change.send`. Rows that share a `lane` run one at a time, oldest first."""
    job_id = new_id("job")
    if run_at:
        sql.insert(
            OutboxRow, id=job_id, workspace_id=workspace_id, kind=kind, payload=payload, lane=lane, run_at=run_at
        )
    else:
        sql.insert(OutboxRow, id=job_id, workspace_id=workspace_id, kind=kind, payload=payload, lane=lane)
    return job_id


def add_in_session(session: Session, kind: str, payload: Json) -> str:
    """As `add`, in an ORM session, for work that belongs to no workspace."""
    row = OutboxRow(id=new_id("job"), kind=kind, payload=payload)
    session.add(row)
    return row.id


def enqueue(redis: Redis, job_ids: list[str]) -> None:
    """Have RQ run these rows now. A worker enqueues any row that misses this, or is not yet due, once it is due."""
    enqueue_calls(redis, "workers.jobs.deliver", [(job_id,) for job_id in job_ids])


def enqueue_calls(redis: Redis, function: str, calls: Sequence[tuple[str, ...]]) -> None:
    """One RQ job of that dotted name for each tuple of arguments. Postgres keeps the outcomes, so Redis keeps none."""
    jobs = [Queue.prepare_data(function, call, timeout=-1, ttl=60, result_ttl=0, failure_ttl=60) for call in calls]
    Queue(QUEUE, connection=redis).enqueue_many(jobs)
