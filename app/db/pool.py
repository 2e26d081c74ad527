"""Connections to Postgres, and the pool that calls borrow them from.

The pool is SQLAlchemy's, because it connects in the caller's thread: while Postgres is down, a call is refused at once.
psycopg_pool connects in the background, and would keep every call waiting for its whole timeout.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import cast

import orjson
import psycopg
from psycopg.rows import TupleRow
from psycopg.types.json import set_json_dumps, set_json_loads
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.pool import PoolProxiedConnection, QueuePool

from app.core.replies import to_json
from app.core.settings import settings
from app.db import frozen
from app.db.outages import refusal_for
from app.db.pipeline import Pipeline

Connection = psycopg.Connection[TupleRow]
WAIT_SECONDS = 5

_lost_at = 0.0
"""When a connection last broke. Those opened earlier have probably broken too, perhaps with no sign of it."""


def connect(*, autocommit: bool = True, kind: type[Connection] = psycopg.Connection) -> Connection:
    try:
        connection = kind.connect(
            settings().database_url,
            autocommit=True,
            prepare_threshold=None,  # `Pipeline` prepares what is worth it.
            connect_timeout=frozen.CONNECT_SECONDS,
            client_encoding="utf8",
            application_name="dibs",
            keepalives_idle=10,
            keepalives_interval=2,
            tcp_user_timeout=15_000,
        )
    except psycopg.errors.ConnectionTimeout:
        frozen.record_connect_timeout()
        raise
    # In any other zone, adding an hour to a time would be wrong twice a year.
    connection.execute("SET TIME ZONE 'UTC'")
    connection.autocommit = autocommit
    return connection


def _new_pipeline() -> DBAPIConnection:
    connection = connect()
    set_json_dumps(to_json, connection)
    set_json_loads(orjson.loads, connection)
    # All that the pool asks of a connection is `close`.
    return cast(DBAPIConnection, Pipeline(connection, prepares=settings().prepared_statements))


class _Pools:
    """One connection is kept for changes, so that the Postgres process which holds a workspace's lock is a warm one."""

    def __init__(self) -> None:
        pool = partial(QueuePool, _new_pipeline, max_overflow=0, use_lifo=True, reset_on_return=None)
        self._for_changes = pool(pool_size=1, timeout=0)
        self._for_all = pool(pool_size=settings().pool_size - 1, timeout=WAIT_SECONDS)

    def checkout(self, *, for_change: bool) -> PoolProxiedConnection:
        if for_change:
            with suppress(PoolTimeout):  # Another workspace is being changed.
                return _checkout(self._for_changes)
        return _checkout(self._for_all)


@cache
def _pools(_process: int) -> _Pools:
    """A forked process gets its own."""
    return _Pools()


def _checkout(pool: QueuePool) -> PoolProxiedConnection:
    """After Postgres restarts, the pool is full of dead connections, and no call should fail on one."""
    frozen.refuse_if_frozen()
    while True:
        lent = pool.connect()
        opened_at = lent.info.setdefault("opened_at", time.monotonic())
        if opened_at > _lost_at and not cast(Pipeline, lent.dbapi_connection).dropped:
            return lent
        lent.invalidate()


@contextmanager
def borrowed(*, for_change: bool = False) -> Iterator[Pipeline]:
    """A connection in autocommit mode. Trouble with the database leaves as an `unavailable` refusal."""
    global _lost_at
    try:
        lent = _pools(os.getpid()).checkout(for_change=for_change)
    except (psycopg.OperationalError, PoolTimeout) as error:
        raise refusal_for(error, "The database cannot be reached.") from error
    pipeline = cast(Pipeline, lent.dbapi_connection)
    try:
        yield pipeline
    except psycopg.OperationalError as error:
        if pipeline.connection.closed:
            _lost_at = time.monotonic()
        raise refusal_for(error, "The database did not answer in time.") from error
    finally:
        pipeline.loans += 1
        if lent.is_valid and (pipeline.overfull or not pipeline.idle):
            lent.invalidate()
        lent.close()
