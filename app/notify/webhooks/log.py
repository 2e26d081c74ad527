"""A webhook's deliveries: testing it, reading its log, and sending one again."""

from datetime import datetime

from app.core.actors import Scope
from app.core.arguments import Name, PageArgs
from app.core.catalogue import operation
from app.core.refusals import invalid, not_found
from app.core.replies import Reply, page
from app.core.workspace_paths import workspace_path
from app.db.tables.notifications import Delivery
from app.db.transactions import Change, Reading
from app.notify.webhooks import events
from app.notify.webhooks.events import TEST
from app.notify.webhooks.operations import OneWebhook, load_webhook, show_delivery


class ListDeliveries(PageArgs):
    webhook_id: Name


class RetryDelivery(OneWebhook):
    delivery_id: Name


@operation(Scope.OWNER, "POST /webhooks/{webhookId}/test", tool=False)
def test_webhook(c: Change, args: OneWebhook) -> Reply:
    """Send a `webhook.test` event, once, even to a paused webhook. The log shows how it went."""
    data = {
        "headline": "Dibs can reach you",
        "text": f"{c.actor.name} sent this test from {c.workspace.name}.",
        "url": c.link(workspace_path(c.workspace.id, "/inbox")),
        "actor": c.actor.name,
    }
    return {"deliveryId": events.queue(c, load_webhook(c, args.webhook_id), TEST, c.now, data, c.now)[0]}


@operation(Scope.OWNER, "GET /webhooks/{webhookId}/deliveries", tool=False)
def list_deliveries(r: Reading, args: ListDeliveries) -> Reply:
    """A webhook's log, newest first."""
    hook = load_webhook(r, args.webhook_id)
    before, delivery_id = args.after(datetime.fromisoformat, str) or ("infinity", "")
    rows = r.all(
        Delivery,
        """SELECT * FROM webhook_deliveries WHERE webhook_id = %(hook)s AND (created_at, id) < (%(before)s, %(id)s)
           ORDER BY created_at DESC, id DESC LIMIT %(limit)s""",
        hook=hook.id,
        before=before,
        id=delivery_id,
        limit=args.limit + 1,
    )
    return page(
        "deliveries", rows, args.limit, show_delivery, lambda row: f"{row.created_at:%Y%m%dT%H%M%S.%fZ},{row.id}"
    )


@operation(Scope.OWNER, "POST /webhooks/{webhookId}/deliveries/{deliveryId}/retry", tool=False)
def retry_delivery(c: Change, args: RetryDelivery) -> Reply:
    """Send a delivery again now, under the same `webhook-id`."""
    hook = load_webhook(c, args.webhook_id)
    delivery = c.one(
        Delivery,
        "SELECT * FROM webhook_deliveries WHERE id = %(id)s AND webhook_id = %(hook)s",
        id=args.delivery_id,
        hook=hook.id,
    )
    if delivery is None:
        raise not_found("deliveryId", "There is no such delivery.", "Find its id in the webhook's log.")
    if hook.paused:
        raise invalid("webhookId", "The webhook is paused.", "Resume it first.")
    c.update(Delivery, delivery, state="pending")
    c.defer(
        "DELETE FROM outbox WHERE lane = %(hook)s AND payload->>'delivery' = %(id)s AND held_until IS NULL",
        hook=hook.id,
        id=delivery.id,
    )
    c.send("webhook", lane=hook.id, delivery=delivery.id, again=True)
    return {"deliveryId": delivery.id, "attempts": delivery.attempts}
