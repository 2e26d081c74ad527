"""Whether a worker is running. It is kept in Postgres, since a worker carries on without Redis."""

from datetime import timedelta
from typing import Any

from app.db.sql import Sql, database

EVERY_SECONDS = 5
SILENCE = timedelta(seconds=4 * EVERY_SECONDS)


def record(name: str, has_redis: bool) -> None:
    with database() as sql:
        sql.run(
            """INSERT INTO workers (id, seen_at, has_redis) VALUES (%(id)s, dibs_now(), %(has_redis)s)
               ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at, has_redis = excluded.has_redis""",
            {"id": name, "has_redis": has_redis},
        )


def latest(sql: Sql) -> Any:
    """`seen_at`, `alive` and `has_redis` of the worker that was heard last, or None."""
    return sql.one(
        """SELECT seen_at, has_redis, seen_at > dibs_now() - %(silence)s AS alive FROM workers
           ORDER BY seen_at DESC LIMIT 1""",
        silence=SILENCE,
    )
