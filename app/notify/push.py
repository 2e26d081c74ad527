"""Pushing to a person's browsers: the first of a burst at once, and the rest as one summary."""

from datetime import timedelta
from typing import Any

import orjson

from app.notify import merging, notices, push_service
from app.notify.notices import Notice
from app.notify.preferences import Listener, listener
from app.notify.subscriptions import OF_PERSON
from app.replies import Reply, clip, lean
from app.store import outbox
from app.store.outbox import Failed, Job, NotNow, handles
from app.store.sql import Sql, database

BURST = timedelta(seconds=10)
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
        news = [
            notice
            for notice in notices.load(sql, merging.subjects(job, *others))
            if notice.waits and who.audience(notice.topic) != "off"
        ]
        if not news:
            return
        if _in_burst(sql, who, subscription, news):
            raise NotNow(subscription.pushed_at + BURST)
        waiting = sql.value(
            "SELECT count(*) FROM items WHERE workspace_id = %(id)s AND settled_at IS NULL AND snoozed_until IS NULL",
            id=who.workspace_id,
        )
        sql.run(
            "UPDATE push_subscriptions SET pushed_at = dibs_now(), pushed_items = %(items)s WHERE id = %(id)s",
            {"items": [notice.item_id for notice in news if notice.item_id], "id": subscription.id},
        )
    merging.merge(job, others)
    outcome = push_service.send(subscription, message(who.workspace_id, news, waiting))
    if outcome.passing:
        raise Failed(outcome.detail, outcome.retry_after)


def _in_burst(sql: Sql, who: Listener, subscription: Any, news: list[Notice]) -> bool:
    """Someone who has dealt with the last push is in a conversation, and gets the next item at once."""
    if subscription.pushed_at is None or not subscription.pushed_at <= who.now < subscription.pushed_at + BURST:
        return False
    if not any(notice.item_id for notice in news):
        return True
    earlier = set(subscription.pushed_items) - {notice.id for notice in news}
    return any(notice.waits for notice in notices.load(sql, list(earlier)))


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
