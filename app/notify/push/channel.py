"""Pushing to a person's browsers: each item at once, or one summary during a burst."""

from datetime import timedelta

from app.db import outbox
from app.db.outbox import Failed, Job, NotNow, handles
from app.db.sql import Transaction, database
from app.db.tables.notifications import Subscription
from app.notify import merging, notices
from app.notify.channels import Announcement, channel
from app.notify.preferences import load_recipient
from app.notify.push import messages, service
from app.notify.push.subscriptions import OF_PERSON

BURST = timedelta(seconds=10)
BEFORE_SUMMARY = 3
"""How many unsettled items, each pushed within `BURST` of the last, make a burst."""


@channel
def queue_pushes(sql: Transaction, announcement: Announcement) -> list[str]:
    return [
        outbox.add(
            sql,
            "push",
            {"subscription": subscription.id, "member": who.id, "about": [announcement.notice.id]},
            workspace_id=who.workspace_id,
            run_at=announcement.not_before,
            lane=f"{subscription.id}:{who.id}",
        )
        for who in announcement.audience
        if who.push
        for subscription in sql.all(Subscription, OF_PERSON, person=who.person_id)
    ]


@handles("push", retry_seconds=(2, 10, 30, 120, 600, 1800, 3600, 6 * 3600))
def push(job: Job) -> None:
    with database() as sql:
        who = load_recipient(sql, job.payload["member"])
        subscription = sql.one(
            Subscription, "SELECT * FROM push_subscriptions WHERE id = %(id)s", id=job.payload["subscription"]
        )
        if not (who and who.push and subscription) or subscription.ended_at:
            return
        if until := who.quiet_ends():
            raise NotNow(until)
        others = merging.others_in_lane(sql, job)
        if not (news := merging.still_news(sql, who, job, *others)):
            return
        items = [notice.item_id for notice in news if notice.item_id]
        if subscription.pushed_at and subscription.pushed_at <= who.now < subscription.pushed_at + BURST:
            # Someone who has dealt with the last pushes is in a conversation, and gets the next item at once.
            earlier = notices.load(sql, [item for item in subscription.pushed_items if item not in items])
            unsettled = [notice.id for notice in earlier if notice.waits]
            if not items or len(unsettled) >= BEFORE_SUMMARY:
                raise NotNow(subscription.pushed_at + BURST)
            items += unsettled
        waiting = sql.count(
            "SELECT count(*) FROM items WHERE workspace_id = %(id)s AND settled_at IS NULL AND snoozed_until IS NULL",
            id=who.workspace_id,
        )
        sql.run(
            "UPDATE push_subscriptions SET pushed_at = dibs_now(), pushed_items = %(items)s WHERE id = %(id)s",
            items=items,
            id=subscription.id,
        )
    merging.merge(job, others)
    outcome = service.send(subscription, messages.about(who.workspace_id, news, waiting))
    if outcome.worth_retrying:
        raise Failed(outcome.detail, outcome.retry_after)
