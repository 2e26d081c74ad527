"""Posting one event to one webhook, and keeping the log."""

from datetime import timedelta

from app.change import change
from app.core.actors import Caller
from app.core.outbound import client as outbound
from app.core.outbound.addresses import Unreachable
from app.core.workspace_paths import workspace_path
from app.db.events import EventType
from app.db.outbox import Failed, Job, chore, handles
from app.db.sql import Sql, database
from app.db.tables.notifications import Delivery, Webhook
from app.notify import notices
from app.notify.preferences import recipients
from app.notify.webhooks import formats
from app.notify.webhooks.events import TEST
from app.notify.webhooks.operations import host, set_paused

SECONDS = 15
BACKLOG = 1000
LOG_KEPT = timedelta(days=14)


@handles("webhook")
def post(job: Job) -> None:
    with database() as sql:
        delivery = sql.one(
            Delivery,
            "SELECT * FROM webhook_deliveries WHERE id = %(id)s AND state = 'pending'",
            id=job.payload["delivery"],
        )
        hook = delivery and sql.one(Webhook, "SELECT * FROM webhooks WHERE id = %(id)s", id=delivery.webhook_id)
        if not (delivery and hook):
            return
        if not job.payload.get("again") and _is_old_news(sql, hook, delivery):
            # The log lists attempts, so a delivery that was never attempted is removed.
            sql.run("DELETE FROM webhook_deliveries WHERE id = %(id)s AND attempts = 0", id=delivery.id)
            sql.run("UPDATE webhook_deliveries SET state = 'failed' WHERE id = %(id)s", id=delivery.id)
            return
    url, headers, body = formats.as_request(hook, delivery.id, delivery.event)
    try:
        response = outbound.request("POST", url, headers=headers, body=body, seconds=SECONDS)
        ok, gone, detail, retry_after = response.ok, response.status == 410, response.describe(), response.retry_after
    except Unreachable as error:
        ok, gone, detail, retry_after = False, False, str(error), 0
    is_test = delivery.event["type"] == TEST
    with database() as sql:
        state = "delivered" if ok else "failed" if is_test or gone or _is_hopeless(sql, job, delivery) else "pending"
        sql.run(
            """UPDATE webhook_deliveries SET attempts = attempts + 1, tried_at = dibs_now(), detail = %(detail)s,
                   state = CASE %(state)s WHEN 'pending' THEN state ELSE %(state)s END WHERE id = %(id)s""",
            id=delivery.id,
            state=state,
            detail=detail,
        )
        if ok:
            sql.run("UPDATE webhooks SET delivered_at = dibs_now() WHERE id = %(id)s", id=hook.id)
    if is_test:
        return
    if state == "pending":
        # The endpoint's reply is left out, since it may quote what was sent.
        raise Failed(f"See the deliveries of {hook.id}.", retry_after)
    if gone:
        _give_up_on(hook.workspace_id, hook.id, "It answered 410 Gone.")
    elif not ok and not (hook.delivered_at and hook.delivered_at > delivery.created_at):
        _give_up_on(hook.workspace_id, hook.id, "Nothing could be delivered for about a day.")


def _is_old_news(sql: Sql, hook: Webhook, delivery: Delivery) -> bool:
    """Programs get every event. Slack and ntfy skip an item that no longer waits."""
    if hook.format == "standard" or not delivery.event["type"].startswith("inbox."):
        return False
    return not any(notice.waits for notice in notices.load(sql, [delivery.event["data"]["itemId"]]))


def _is_hopeless(sql: Sql, job: Job, delivery: Delivery) -> bool:
    """Behind an endpoint that hangs, a busy workspace's retries could queue for ever and never reach the last."""
    swamped = """SELECT true FROM outbox WHERE lane = %(lane)s AND %(created)s < dibs_now() - interval '1 day'
                 OFFSET %(backlog)s LIMIT 1"""
    return job.is_last_try or (
        job.attempts > 1 and sql.exists(swamped, lane=job.lane, created=delivery.created_at, backlog=BACKLOG)
    )


def tried_since(sql: Sql, delivery_id: str, attempts: int) -> Delivery | None:
    return sql.one(
        Delivery,
        "SELECT * FROM webhook_deliveries WHERE id = %(id)s AND attempts > %(attempts)s",
        id=delivery_id,
        attempts=attempts,
    )


def _give_up_on(workspace_id: int, hook_id: str, why: str) -> None:
    with change(Caller(workspace_id)) as c:
        if not (hook := c.one(Webhook, "SELECT * FROM webhooks WHERE id = %(id)s AND paused IS NULL", id=hook_id)):
            return
        set_paused(c, hook, why)
        c.event(EventType.WEBHOOK_CHANGED, webhookId=hook.id, host=host(hook), paused=True, reason=why)
        for owner in recipients(c, workspace_id):
            if owner.role == "owner" and owner.mail:
                c.send(
                    "mail",
                    to=owner.email,
                    subject=f"[{c.workspace.name}] A webhook was paused",
                    text=f"Dibs has stopped sending to {host(hook)}. {why}",
                    link=c.link(workspace_path(workspace_id, f"/settings/webhooks/{hook.id}")),
                    button="See the delivery log",
                )


@chore
def delete_old_deliveries() -> None:
    with database() as sql:
        for hook_id in sql.values(str, "SELECT id FROM webhooks"):
            sql.run(
                """DELETE FROM webhook_deliveries
                   WHERE webhook_id = %(id)s AND created_at < (SELECT dibs_now() - %(age)s)""",
                id=hook_id,
                age=LOG_KEPT,
            )
