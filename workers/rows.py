"""Taking outbox rows. A hold expires unless its worker renews it, so a dead worker's rows are taken again."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from psycopg.errors import UniqueViolation

from app.db.outbox import Job
from app.db.sql import database

HOLD = timedelta(seconds=15)
_DUE = """run_at <= dibs_now() AND (held_until <= dibs_now() OR held_until IS NULL AND NOT EXISTS (
    SELECT FROM outbox ahead WHERE ahead.lane = outbox.lane AND ahead.held_until IS NOT NULL))"""


@dataclass(frozen=True, slots=True)
class DueRow:
    id: str
    kind: str
    lane: str | None


def due(each_kind: int, busy_lanes: list[str]) -> list[DueRow]:
    """The first row of each free lane. Every kind gets its share, whatever another's backlog."""
    with database() as sql:
        return sql.all(
            DueRow,
            f"""WITH heads AS (
                    SELECT DISTINCT ON (coalesce(lane, id)) id, kind, lane, run_at FROM outbox
                    WHERE {_DUE} AND coalesce(lane, id) <> ALL(%(busy)s) ORDER BY coalesce(lane, id), run_at)
                SELECT id, kind, lane
                FROM (SELECT *, row_number() OVER (PARTITION BY kind ORDER BY run_at) FROM heads) h
                WHERE row_number <= %(each)s ORDER BY run_at""",
            each=each_kind,
            busy=busy_lanes,
        )


def find(job_id: str) -> DueRow | None:
    with database() as sql:
        return sql.one(DueRow, f"SELECT id, kind, lane FROM outbox WHERE id = %(id)s AND {_DUE}", id=job_id)


def next_in(lane: str) -> str | None:
    with database() as sql:
        return sql.value(
            str, f"SELECT id FROM outbox WHERE lane = %(lane)s AND {_DUE} ORDER BY run_at LIMIT 1", lane=lane
        )


def take(job_id: str) -> Job | None:
    """None if another worker was first, to the row or to its lane."""
    with database() as sql, suppress(UniqueViolation):
        return sql.one(
            Job,
            f"""UPDATE outbox SET attempts = attempts + 1, held_until = dibs_now() + %(hold)s
                WHERE id = %(id)s AND {_DUE}
                RETURNING id, kind, workspace_id AS workspace, lane, payload, attempts""",
            id=job_id,
            hold=HOLD,
        )
    return None


def hold(job_ids: list[str]) -> None:
    # A row that its handler has locked is skipped: waiting for it would stop the schedule.
    _write(
        """UPDATE outbox SET held_until = dibs_now() + %(span)s WHERE id IN (
               SELECT id FROM outbox WHERE id = ANY(%(ids)s) AND held_until IS NOT NULL FOR UPDATE SKIP LOCKED)""",
        ids=job_ids,
        span=HOLD,
    )


def hand_back(job_ids: list[str]) -> None:
    """Being interrupted is not the job's fault, so it costs no attempt."""
    _write(
        """UPDATE outbox SET held_until = NULL, attempts = attempts - 1
           WHERE id = ANY(%(ids)s) AND held_until IS NOT NULL""",
        ids=job_ids,
    )


def postpone(job: Job, until: datetime) -> None:
    _write(
        "UPDATE outbox SET run_at = %(until)s, held_until = NULL, attempts = attempts - 1 WHERE id = %(id)s",
        id=job.id,
        until=until,
    )


def retry(job: Job, seconds: float) -> None:
    _write(
        "UPDATE outbox SET run_at = dibs_now() + %(wait)s, held_until = NULL WHERE id = %(id)s",
        id=job.id,
        wait=timedelta(seconds=seconds),
    )


def remove(job: Job) -> None:
    with database() as sql:
        job.finish(sql)


def _write(statement: str, **params: object) -> None:
    with database() as sql:
        sql.run(statement, **params)
