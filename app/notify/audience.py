"""Who hears of an item or an expired run, and when. Each channel gets its own outbox rows, and fails alone."""

from datetime import datetime, timedelta

from app.db import signals
from app.db.outbox import Job, handles
from app.db.sql import Sql, transaction
from app.inbox.rules.responsibility import WHOSE, person_behind
from app.notify import notices
from app.notify.channels import CHANNELS, Announcement
from app.notify.notices import Notice
from app.notify.preferences import Recipient, recipients

FALSE_ALARMS = 3
FALSE_ALARMS_WITHIN = timedelta(minutes=10)
MUST_WAIT = timedelta(minutes=1)

_FALSE_ALARMS = """SELECT count(*) FROM (
    SELECT FROM items WHERE workspace_id = %(workspace)s AND settled_at > %(since)s
    AND raised_by_id = %(agent)s AND settled_by_id = raised_by_id AND verdict IN ('closed', 'withdrawn', 'answer')
    LIMIT %(enough)s) recent"""
_WITHDRAWN_ALERTS = """SELECT count(*) FROM (
    SELECT FROM items WHERE workspace_id = %(workspace)s AND settled_at > %(since)s
    AND kind = 'alert' AND verdict = 'withdrawn' LIMIT %(enough)s) recent"""


@handles("item_opened")
@handles("item_returned")
@handles("run_expired")
def notify_audience(job: Job) -> None:
    returned = job.kind == "item_returned"
    jobs = []
    with transaction() as sql:
        if not job.finish(sql):
            return
        (now,) = sql.values(datetime, "SELECT dibs_now()")
        for notice in notices.load(sql, [job.payload.get("item") or job.payload["run"]]):
            audience = _audience(sql, job.workspace_id, notice, returned)
            not_before = _not_before(sql, job.workspace_id, notice, now)
            announcement = Announcement(job.workspace_id, notice, audience, returned, now, not_before)
            for queue in CHANNELS:
                jobs += queue(sql, announcement)
    signals.announce(None, jobs=jobs)


def _not_before(sql: Sql, workspace_id: int, notice: Notice, now: datetime) -> datetime:
    """If an agent keeps answering its own questions, people are notified only of one that stays open."""
    if notice.topic not in ("question", "alert"):
        return now
    since = now - FALSE_ALARMS_WITHIN
    statement = _FALSE_ALARMS if notice.topic == "question" else _WITHDRAWN_ALERTS
    count = sql.count(statement, workspace=workspace_id, since=since, agent=notice.raised_by_id, enough=FALSE_ALARMS)
    return now if count < FALSE_ALARMS else max(now, notice.at + MUST_WAIT)


def _audience(sql: Sql, workspace_id: int, notice: Notice, returned: bool) -> list[Recipient]:
    everyone = recipients(sql, workspace_id)
    if notice.item_id:
        whose = sql.value(str, f"SELECT {WHOSE} FROM items i WHERE i.id = %(id)s", id=notice.item_id)
    else:
        whose = sql.value(str, f"SELECT {person_behind('%(id)s')}", id=notice.raised_by_id)
    # If the agent's person has left, someone else must still be told.
    own = {who.id for who in everyone if who.id == whose} or {who.id for who in everyone if who.role == "owner"}
    if returned and (snoozer := _snoozer(sql, notice)):
        own.add(snoozer)
    return [
        who
        for who in everyone
        if who.audience(notice.topic) == "all" or (who.audience(notice.topic) == "mine" and who.id in own)
    ]


def _snoozer(sql: Sql, notice: Notice) -> str | None:
    return sql.value(
        str,
        """SELECT e.actor_id FROM items i JOIN events e ON (e.task, e.workspace_id) = (i.task, i.workspace_id)
           WHERE i.id = %(id)s AND e.type = 'snoozed' AND e.data->>'itemId' = i.id ORDER BY e.seq DESC LIMIT 1""",
        id=notice.id,
    )
