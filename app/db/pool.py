"""Connections to Postgres: few, kept warm, and quick to say so when there is none."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, cast

import orjson
import psycopg
from psycopg.types.json import set_json_dumps, set_json_loads
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.pool import PoolProxiedConnection, QueuePool

from app.core.refusals import unavailable
from app.core.replies import to_json
from app.core.settings import settings
from app.db import frozen
from app.db.pipeline import Pipeline

Connection = psycopg.Connection[Any]
WAIT_SECONDS = 5


def connect(*, autocommit: bool = True) -> Connection:
    connection = psycopg.connect(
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
    # In any other zone, adding an hour to a time would be wrong twice a year.
    connection.execute("SET TIME ZONE 'UTC'")
    connection.autocommit = autocommit
    return connection


def _warm() -> Any:
    connection = connect()
    set_json_dumps(to_json, connection)
    set_json_loads(orjson.loads, connection)
    return Pipeline(connection, prepares=settings().prepared_statements)


@cache
def _pool(_process: int) -> QueuePool:
    """A forked process gets its own."""
    return QueuePool(
        _warm,
        pool_size=settings().pool_size,
        max_overflow=0,
        timeout=WAIT_SECONDS,
        use_lifo=True,
        reset_on_return=None,
    )


def _living(pool: QueuePool) -> PoolProxiedConnection:
    """After Postgres restarts, the pool is full of dead connections, and no call should fail on one."""
    if frozen.suspected and frozen.is_frozen():
        raise psycopg.OperationalError("Postgres is frozen.")
    try:
        while cast(Pipeline, (lent := pool.connect()).dbapi_connection).dropped:
            lent.invalidate()
    except psycopg.errors.ConnectionTimeout:
        frozen.gave_no_greeting()
        raise
    return lent


@contextmanager
def borrowed() -> Iterator[Pipeline]:
    """A connection in autocommit mode. Trouble with the database leaves as an `unavailable` refusal."""
    pool = _pool(os.getpid())
    try:
        lent = _living(pool)
    except (psycopg.OperationalError, PoolTimeout) as error:
        raise unavailable("The database cannot be reached.") from error
    pipeline = cast(Pipeline, lent.dbapi_connection)
    try:
        yield pipeline
    except psycopg.OperationalError as error:
        if pipeline.connection.closed:
            pool._invalidate(lent)  # The rest of the pool died with it.
        raise unavailable("The database did not answer in time.") from error
    finally:
        pipeline.loans += 1
        if lent.is_valid and (pipeline.overfull or not pipeline.idle):
            lent.invalidate()
        lent.close()
