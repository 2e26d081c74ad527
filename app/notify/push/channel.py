"""Pushing to a person's browsers: each item at once, until a burst makes one summary kinder."""

from datetime import timedelta

import orjson

from app.core.replies import Reply, clip, lean
from app.db import outbox
from app.db.outbox import Failed, Job, NotNow, handles
from app.db.sql import Sql, database
from app.notify import merging, notices
from app.notify.notices import Notice
from app.notify.preferences import Listener, listener
from app.notify.push import service as push_service
from app.notify.push.subscriptions import OF_PERSON

BURST = timedelta(seconds=10)
BEFORE_SUMMARY = 3
"""How many unsettled items, each pushed within `BURST` of the last, make a burst."""
_SUMMARY_LINES = 4


def queue(sql: Sql, who: Listener, notice: Notice) -> list[str]:
    return [
        outbox.add(
            sql,
            "push",
            {"subscription": subscription.id, "member": who.id, "about": [notice.id]},
            workspace_id=who.workspace_id,
            lane=f"{subscription.id}:{who.id}",
        )
        for subscription in (sql.all(OF_PERSON, person=who.person_id) if who.push else ())
    ]


@handles("push", retry_seconds=(2, 10, 30, 120, 600, 1800, 3600, 6 * 3600))
def push(job: Job) -> None:
    with database() as sql:
        who = listener(sql, job.payload["member"])
        subscription = sql.one("SELECT * FROM push_subscriptions WHERE id = %(id)s", id=job.payload["subscription"])
        if not (who and who.push and subscription):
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
        waiting = sql.value(
            "SELECT count(*) FROM items WHERE workspace_id = %(id)s AND settled_at IS NULL AND snoozed_until IS NULL",
            id=who.workspace_id,
        )
        sql.run(
            "UPDATE push_subscriptions SET pushed_at = dibs_now(), pushed_items = %(items)s WHERE id = %(id)s",
            {"items": items, "id": subscription.id},
        )
    merging.merge(job, others)
    outcome = push_service.send(subscription, message(who.workspace_id, news, waiting))
    if outcome.passing:
        raise Failed(outcome.detail, outcome.retry_after)


def message(workspace_id: int, news: list[Notice], waiting: int) -> Reply:
    """What the service worker is given."""
    shared = {"workspace": workspace_id, "count": waiting}
    if len(news) > 1:
        lines = [notice.headline for notice in news[:_SUMMARY_LINES]]
        more = [f"and {len(news) - len(lines)} more"] if len(news) > len(lines) else []
        path = "/inbox" if any(notice.item_id for notice in news) else "/board"
        return shared | {
            "kind": "summary",
            "title": notices.summary(news),
            "body": "\n".join(lines + more),
            "url": notices.within(workspace_id, path),
            "tag": f"summary-{workspace_id}",
        }
    (notice,) = news
    single: Reply = shared | lean(
        kind=notice.topic,
        title=notice.headline,
        body=notice.text,
        url=notice.path,
        tag=notice.id,
        itemId=notice.item_id,
        taskId=notice.task_id,
        options=notice.options,
    )
    # A button sends its option as the answer, so an option goes whole or not at all.
    while len(orjson.dumps(single)) > push_service.MAX_PAYLOAD:
        if single.get("options"):
            single |= {"options": single["options"][:-1], "moreOptions": True}
        else:
            single["body"] = clip(single["body"], len(single["body"]) // 2)
    return single
