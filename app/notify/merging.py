"""Folding a person's waiting rows into one message. Each row's payload lists what it is `about`."""

from dataclasses import dataclass

from psycopg.types.json import Jsonb

from app.db.outbox import Job
from app.db.sql import Sql, transaction
from app.db.tables.base import Json
from app.notify import notices
from app.notify.preferences import Recipient


@dataclass(frozen=True, slots=True)
class Queued:
    id: str
    payload: Json


def others_in_lane(sql: Sql, job: Job) -> list[Queued]:
    return sql.all(
        Queued, "SELECT id, payload FROM outbox WHERE lane = %(lane)s AND id <> %(id)s", lane=job.lane, id=job.id
    )


def _subjects(*rows: Job | Queued) -> list[str]:
    return list(dict.fromkeys(subject for row in rows for subject in row.payload["about"]))


def still_news(sql: Sql, who: Recipient, *rows: Job | Queued) -> list[notices.Notice]:
    """What these rows are about, less what has been settled, snoozed or switched off since."""
    found = notices.load(sql, _subjects(*rows))
    return [notice for notice in found if notice.waits and who.audience(notice.topic) != "off"]


def merge(job: Job, others: list[Queued]) -> None:
    """Before sending, so that a failure is retried as one message too."""
    if others:
        with transaction() as sql:
            sql.defer("DELETE FROM outbox WHERE id = ANY(%(ids)s)", ids=[row.id for row in others])
            payload = job.payload | {"about": _subjects(job, *others)}
            sql.defer("UPDATE outbox SET payload = %(payload)s WHERE id = %(id)s", payload=Jsonb(payload), id=job.id)
