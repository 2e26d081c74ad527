"""Whether a worker is running. It is kept in Postgres, since a worker carries on without Redis."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from app.db.sql import Sql, database

EVERY_SECONDS = 5
SILENCE = timedelta(seconds=4 * EVERY_SECONDS)


@dataclass(frozen=True, slots=True)
class Pulse:
    seen_at: datetime
    has_redis: bool
    alive: bool


def record(name: str, has_redis: bool) -> None:
    with database() as sql:
        sql.run(
            """INSERT INTO workers (id, seen_at, has_redis) VALUES (%(id)s, dibs_now(), %(has_redis)s)
               ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at, has_redis = excluded.has_redis""",
            id=name,
            has_redis=has_redis,
        )


def latest(sql: Sql) -> Pulse | None:
    """The most recent pulse of any worker."""
    return sql.one(
        Pulse,
        """SELECT seen_at, has_redis, seen_at > dibs_now() - %(silence)s AS alive FROM workers
           ORDER BY seen_at DESC LIMIT 1""",
        silence=SILENCE,
    )
