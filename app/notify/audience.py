"""Who hears of an item or an expired run. Each way of telling gets its own outbox row, and fails alone."""

from app.db import signals
from app.db.outbox import Job, handles
from app.db.sql import Sql, transaction
from app.notify import notices
from app.notify.mail import reminders
from app.notify.notices import Notice
from app.notify.preferences import Listener, listeners
from app.notify.push import channel as push
from app.notify.webhooks import events as webhook_events


@handles("item_opened")
@handles("item_returned")
@handles("run_expired")
def tell(job: Job) -> None:
    returned = job.kind == "item_returned"
    jobs = []
    with transaction() as sql:
        if not job.finish(sql):
            return
        for notice in notices.load(sql, [job.payload.get("item") or job.payload["run"]]):
            for who in _audience(sql, job.workspace_id, notice, returned):
                jobs += push.queue(sql, who, notice)
                reminders.queue(sql, who, notice, since=who.now if returned else notice.at)
            jobs += webhook_events.queue_notice(sql, job.workspace_id, notice, returned)
    signals.announce(None, jobs=jobs)


def _audience(sql: Sql, workspace_id: int, notice: Notice, returned: bool) -> list[Listener]:
    everyone = listeners(sql, workspace_id)
    raiser = sql.value("SELECT member_id FROM actors WHERE id = %(id)s", id=notice.raised_by_id)
    # What a departed person's agent raised must not fall to nobody.
    own = {who.id for who in everyone if who.id == raiser} or {who.id for who in everyone if who.role == "owner"}
    if returned:
        own.add(_snoozer(sql, notice))
    return [
        who
        for who in everyone
        if who.audience(notice.topic) == "all" or (who.audience(notice.topic) == "mine" and who.id in own)
    ]


def _snoozer(sql: Sql, notice: Notice) -> str:
    member_id: str = sql.value(
        """SELECT e.actor_id FROM items i JOIN events e ON (e.task, e.workspace_id) = (i.task, i.workspace_id)
           WHERE i.id = %(id)s AND e.type = 'snoozed' AND e.data->>'itemId' = i.id ORDER BY e.seq DESC LIMIT 1""",
        id=notice.id,
    )
    return member_id
