"""An owner's webhooks, and each one's delivery log."""

import time

from flask import Blueprint, flash, render_template, request
from flask.typing import ResponseReturnValue

from app.core.refusals import invalid
from app.core.replies import Reply
from app.db import watchers
from app.db.sql import database
from app.db.transactions import Change
from app.dispatch import call
from app.http.pages import visitor
from app.http.pages.edits import edits
from app.http.pages.outcomes import back, onward
from app.http.pages.saving import save, sent
from app.http.pages.shell import page_reading, shell
from app.notify import status
from app.notify.webhooks.delivery import LOG_KEPT, SECONDS, tried_since
from app.notify.webhooks.events import ALL_HISTORY, HISTORY, NOTICES
from app.notify.webhooks.operations import load_webhook

routes = Blueprint("webhook_settings", __name__, url_prefix="/settings/webhooks")

PAGE = "/settings/webhooks"
ENDING_LENGTH = 6
_CHOICES = {"notices": NOTICES, "all_history": ALL_HISTORY, "history": HISTORY}


def _require_events() -> None:
    if "events" not in request.form:
        raise invalid("events", "No event is ticked.", "Tick at least one.")


@routes.get("")
def show_all() -> str:
    webhooks = call(visitor.caller(), "list_webhooks")["webhooks"] if shell().is_owner else None
    with page_reading() as r:
        endings = {hook["id"]: _ending(load_webhook(r, hook["id"]).url) for hook in webhooks or ()}
    return render_template("notify/webhooks.html", webhooks=webhooks, endings=endings, delay=status.delay(), **_CHOICES)


def _ending(url: str) -> str:
    """Enough to tell two addresses on one host apart. The rest is often a password."""
    rest = url.partition("://")[2].partition("/")[2]
    return f"/…{rest[-ENDING_LENGTH:]}" if len(rest) > ENDING_LENGTH else rest and f"/{rest}"


@routes.post("")
def add() -> ResponseReturnValue:
    _require_events()
    hook = save("create_webhook", **sent("url", "format"), events=request.form.getlist("events"))["webhook"]
    return onward(f"{PAGE}/{hook['id']}", "Added. Send a test to see it arrive.")


@routes.get("/<hook_id>")
def show(hook_id: str) -> str:
    caller, which = visitor.caller(), {"webhookId": hook_id}
    return render_template(
        "notify/webhook.html",
        hook=call(caller, "get_webhook", which)["webhook"],
        log=call(caller, "list_deliveries", which | {"limit": 30, "cursor": request.args.get("before")}),
        days_kept=LOG_KEPT.days,
        delay=status.delay(),
        **_CHOICES,
    )


@routes.post("/<hook_id>")
def update(hook_id: str) -> ResponseReturnValue:
    def edited(c: Change) -> Reply:
        hook = load_webhook(c, hook_id)
        _require_events()
        return edits({"url": hook.url, "format": hook.format, "events": hook.events}, "url")

    save("update_webhook", edited, webhookId=hook_id)
    return back("Saved.", PAGE)


@routes.post("/<hook_id>/pause")
def pause(hook_id: str) -> ResponseReturnValue:
    hook = save("update_webhook", webhookId=hook_id, paused=request.form.get("paused"))["webhook"]
    return back("Paused." if "paused" in hook else "Resumed.", PAGE)


@routes.post("/<hook_id>/secret")
def replace_secret(hook_id: str) -> ResponseReturnValue:
    save("update_webhook", webhookId=hook_id, newSecret=True)
    return back("The secret has been replaced.", PAGE)


@routes.post("/<hook_id>/remove")
def remove(hook_id: str) -> ResponseReturnValue:
    save("remove_webhook", webhookId=hook_id)
    return onward(PAGE, "Removed.")


@routes.post("/<hook_id>/test")
def send_test(hook_id: str) -> ResponseReturnValue:
    return _report(save("test_webhook", webhookId=hook_id)["deliveryId"], tries=0)


@routes.post("/<hook_id>/deliveries/<delivery_id>")
def send_again(hook_id: str, delivery_id: str) -> ResponseReturnValue:
    return _report(delivery_id, tries=save("retry_delivery", webhookId=hook_id, deliveryId=delivery_id)["attempts"])


def _report(delivery_id: str, tries: int) -> ResponseReturnValue:
    """The worker sends it, as it does real events, and the page waits to say how that went."""
    until = time.monotonic() + (2 if status.delay() else SECONDS + 3)
    while time.monotonic() < until and not watchers.closing.wait(0.1):
        with database() as sql:
            tried = tried_since(sql, delivery_id, tries)
        if tried:
            flash(tried.detail or "", "success" if tried.state == "delivered" else "error")
            return back(None, PAGE)
    return back("It is queued. The log will show how it goes.", PAGE)
