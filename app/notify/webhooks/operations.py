"""An owner's webhooks."""

import difflib
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from app.core.actors import Scope
from app.core.arguments import Args, Name, WriteArgs, comma_separated, text
from app.core.catalogue import operation
from app.core.ids import new_id
from app.core.outbound import addresses
from app.core.refusals import invalid, not_found
from app.core.replies import Reply, lean
from app.db.events import EventType
from app.db.tables.notifications import Delivery, Webhook
from app.db.transactions import Change, Reading
from app.notify.webhooks.events import ALL_HISTORY, HISTORY, NOTICES
from app.notify.webhooks.formats import new_signing_secret

MAX_WEBHOOKS = 20


def _known_events(names: list[str]) -> list[str]:
    known = [*NOTICES, ALL_HISTORY, *HISTORY]
    names = [name.lower() for name in names]
    for name in names:
        if name not in known:
            raise ValueError(
                f"{name} is not an event; the nearest is {difflib.get_close_matches(name, known, 1, 0)[0]}"
            )
    return [name for name in known if name in names]


Address = Annotated[str, text(2000)]
Format = Literal["standard", "slack", "ntfy"]
Events = Annotated[
    list[Name], Field(min_length=1, max_length=200), BeforeValidator(comma_separated), AfterValidator(_known_events)
]


class CreateWebhook(WriteArgs):
    url: Address
    format: Format | None = None
    """Default: `slack` or `ntfy` for those services' own hosts, otherwise `standard`."""
    events: Events | None = None
    """Default: every `inbox.` event, and `run.expired`."""


class OneWebhook(WriteArgs):
    webhook_id: Name


class UpdateWebhook(OneWebhook):
    url: Address | None = None
    format: Format | None = None
    events: Events | None = None
    paused: bool | None = None
    new_secret: bool = False


class GetWebhook(Args):
    webhook_id: Name


@operation(Scope.OWNER, "GET /webhooks", tool=False)
def list_webhooks(r: Reading, args: Args) -> Reply:
    """The workspace's webhooks, each with its latest delivery."""
    shown = []
    for hook in r.all(Webhook, "SELECT * FROM webhooks WHERE workspace_id = %(ws)s ORDER BY created_at"):
        latest = r.one(
            Delivery,
            "SELECT * FROM webhook_deliveries WHERE webhook_id = %(id)s ORDER BY created_at DESC LIMIT 1",
            id=hook.id,
        )
        shown.append(_summary(hook) | lean(latest=latest and show_delivery(latest)))
    return {"webhooks": shown}


@operation(Scope.OWNER, "GET /webhooks/{webhookId}", tool=False)
def get_webhook(r: Reading, args: GetWebhook) -> Reply:
    """One webhook, with its whole address and its signing secret."""
    return _show(load_webhook(r, args.webhook_id))


@operation(Scope.OWNER, "POST /webhooks", tool=False)
def create_webhook(c: Change, args: CreateWebhook) -> Reply:
    """Post the chosen events to an address."""
    _check_address(args.url)
    if c.count("SELECT count(*) FROM webhooks WHERE workspace_id = %(ws)s") >= MAX_WEBHOOKS:
        raise invalid("url", f"A workspace may have {MAX_WEBHOOKS} webhooks.", "Remove one first.")
    usual = {"hooks.slack.com": "slack", "ntfy.sh": "ntfy"}.get(urlsplit(args.url).hostname or "", "standard")
    hook = c.insert(
        Webhook,
        id=new_id("wh"),
        workspace_id=c.workspace.id,
        url=args.url,
        format=args.format or usual,
        events=args.events or list(NOTICES),
        secret=new_signing_secret(),
        paused=None,
        created_at=c.now,
    )
    update_has_webhooks(c)
    c.event(EventType.WEBHOOK_ADDED, webhookId=hook.id, host=host(hook))
    return _show(hook)


@operation(Scope.OWNER, "PATCH /webhooks/{webhookId}", tool=False)
def update_webhook(c: Change, args: UpdateWebhook) -> Reply:
    """Change the fields that are given. Nothing is kept for a paused webhook."""
    hook = load_webhook(c, args.webhook_id)
    if args.url:
        _check_address(args.url)
    changes = {name: new for name, new in args.given({"url", "format", "events"}).items() if new != getattr(hook, name)}
    if args.new_secret:
        changes["secret"] = new_signing_secret()
    if changes:
        c.update(Webhook, hook, **changes)
        update_has_webhooks(c)
    paused = None if args.paused == bool(hook.paused) else args.paused
    if paused is not None:
        set_paused(c, hook, f"{c.actor.name} paused it." if paused else None)
    if changes or paused is not None:
        c.event(EventType.WEBHOOK_CHANGED, webhookId=hook.id, host=host(hook), changed=list(changes), paused=paused)
    return _show(hook)


@operation(Scope.OWNER, "DELETE /webhooks/{webhookId}", tool=False, destructive=True)
def remove_webhook(c: Change, args: OneWebhook) -> Reply:
    """Remove a webhook and its log."""
    hook = load_webhook(c, args.webhook_id)
    c.defer("DELETE FROM webhooks WHERE id = %(id)s", id=hook.id)
    update_has_webhooks(c)
    c.event(EventType.WEBHOOK_REMOVED, webhookId=hook.id, host=host(hook))
    return {"id": hook.id}


def set_paused(c: Change, hook: Webhook, why: str | None) -> None:
    c.update(Webhook, hook, paused=why)
    if why:
        c.defer(
            "UPDATE webhook_deliveries SET state = 'failed' WHERE webhook_id = %(id)s AND state = 'pending'", id=hook.id
        )
    update_has_webhooks(c)


def host(hook: Webhook) -> str:
    """All of the address that is safe to show to others: the rest is often a password."""
    return urlsplit(hook.url).hostname or ""


def _check_address(url: str) -> None:
    try:
        addresses.parse(url)
        urlsplit(url)
    except (addresses.Unreachable, ValueError) as error:
        raise invalid("url", str(error), "Give an address that Dibs may reach.") from None


def update_has_webhooks(c: Change) -> None:
    """Every change pays for an outbox row, but only while some webhook asks for history."""
    c.defer(
        """UPDATE workspaces SET has_webhooks = EXISTS (
               SELECT FROM webhooks, unnest(events) AS event
               WHERE workspace_id = %(ws)s AND paused IS NULL AND starts_with(event, 'history.')) WHERE id = %(ws)s"""
    )


def load_webhook(r: Reading, hook_id: str) -> Webhook:
    hook = r.one(Webhook, "SELECT * FROM webhooks WHERE id = %(id)s AND workspace_id = %(ws)s", id=hook_id)
    if hook is None:
        raise not_found("webhookId", "There is no such webhook.", "Find its id in the list of webhooks.")
    return hook


def _summary(hook: Webhook) -> Reply:
    return lean(id=hook.id, host=host(hook), format=hook.format, events=hook.events, paused=hook.paused)


def _show(hook: Webhook) -> Reply:
    return {"webhook": _summary(hook) | {"url": hook.url, "secret": hook.secret, "createdAt": hook.created_at}}


def show_delivery(delivery: Delivery) -> Reply:
    return lean(
        id=delivery.id,
        type=delivery.event["type"],
        headline=delivery.event["data"]["headline"],
        state=delivery.state,
        attempts=delivery.attempts,
        createdAt=delivery.created_at,
        triedAt=delivery.tried_at,
        detail=delivery.detail,
    )
