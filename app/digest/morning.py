"""Sending each person who asked for it their digest, once a day."""

from datetime import datetime, timedelta

from app.change import reading
from app.core.actors import Caller
from app.core.replies import clip
from app.core.settings import settings
from app.core.workspace_paths import workspace_path
from app.db import outbox, signals
from app.db.outbox import Failed, Job, NotNow, chore, handles
from app.db.sql import Transaction, database, transaction
from app.db.tables.notifications import Subscription
from app.digest.gathering import Digest, gather
from app.notify.mail import reminders
from app.notify.preferences import Recipient, load_recipient, morning_recipients
from app.notify.push import messages, service
from app.notify.push.subscriptions import OF_PERSON

# Only one of several workers can move the day on, and that one leaves the jobs.
_TAKE_TODAY = """UPDATE notification_preferences SET morning_sent_on = %(today)s
    WHERE member_id = %(member)s AND morning_sent_on IS DISTINCT FROM %(today)s RETURNING member_id"""
_LOOKED_AT = "SELECT looked_at FROM digest_looks WHERE member_id = %(member)s"
_RETRY_SECONDS = (10, 60, 600, 1800, 3600)  # After that it is no longer morning.
_LINES_IN_PUSH = 4


@chore
def queue_morning_digests() -> None:
    jobs = []
    with transaction() as sql:
        for who in morning_recipients(sql):
            if who.morning_is_due and sql.exists(_TAKE_TODAY, member=who.id, today=who.local_now.date()):
                jobs += _queue(sql, who)
    if jobs:
        signals.announce(None, jobs=jobs)


def _queue(sql: Transaction, who: Recipient) -> list[str]:
    """It covers the time since the last one, or since the person last looked if that is later."""
    last_day = who.morning_sent_on or who.local_now.date() - timedelta(days=1)
    last_sent = datetime.combine(last_day, who.morning_at, who.local_now.tzinfo)
    since = max(last_sent, sql.value(datetime, _LOOKED_AT, member=who.id) or last_sent)
    payload = {"member": who.id, "since": since.isoformat()}
    rows = [("morning_mail", payload)] if who.morning in ("mail", "both") else []
    if who.morning in ("push", "both"):
        devices = sql.all(Subscription, OF_PERSON, person=who.person_id)
        rows += [("morning_push", payload | {"subscription": device.id}) for device in devices]
    return [outbox.add(sql, kind, each, workspace_id=who.workspace_id) for kind, each in rows]


@handles("morning_push", retry_seconds=_RETRY_SECONDS)
def push_digest(job: Job) -> None:
    with database() as sql:
        live = "SELECT * FROM push_subscriptions WHERE id = %(id)s AND ended_at IS NULL"
        device = sql.one(Subscription, live, id=job.payload["subscription"])
    if not device or not (news := _news(job, "push")):
        return
    who, digest = news
    lines = [stop.title for stop in digest.stops if not stop.ended_at]
    lines += [f"Cost: {digest.usage}"] if digest.usage else []
    lines += [f"{each.heading}: {clip(each.entries[0].title, 80)}" for each in digest.sections.values()]
    title = f"{clip(who.workspace, 40)}: {digest.headline}"
    outcome = service.send(device, messages.digest(who.workspace_id, title, "\n".join(lines[:_LINES_IN_PUSH])))
    if outcome.worth_retrying:
        raise Failed(outcome.detail, outcome.retry_after)


@handles("morning_mail", retry_seconds=_RETRY_SECONDS)
def mail_digest(job: Job) -> None:
    if settings().smtp_url and (news := _news(job, "mail")):
        who, digest = news
        home = settings().base_url + workspace_path(who.workspace_id, "")
        reminders.send_to(who, digest.headline, "morning", {"digest": digest, "home": home})


def _news(job: Job, way: str) -> tuple[Recipient, Digest] | None:
    """None if they no longer want it, or there is nothing to say."""
    with database() as sql:
        who = load_recipient(sql, job.payload["member"])
    if not who or who.morning not in (way, "both"):
        return None
    if until := who.quiet_ends():
        raise NotNow(until)
    with reading(Caller(who.workspace_id, who.id)) as r:
        digest = gather(r, datetime.fromisoformat(job.payload["since"]))
    return (who, digest) if digest.has_news else None
