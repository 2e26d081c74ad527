"""An owner's webhooks, and each one's delivery log."""

import time
from typing import Any

from flask import Blueprint, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from app.dispatch import call
from app.notify import status, webhook_delivery
from app.notify.webhook_events import ALL_HISTORY, HISTORY, NOTICES
from app.refusals import invalid
from app.replies import Reply
from app.store import watchers
from app.store.sql import database
from app.web import visitor
from app.web.outcomes import back
from app.web.shell import shell

routes = Blueprint("webhook_settings", __name__, url_prefix="/settings/webhooks")

PAGE = "/settings/webhooks"
_CHOICES = {"notices": NOTICES, "all_history": ALL_HISTORY, "history": HISTORY}


def _call(operation: str, **arguments: Any) -> Reply:
    return call(visitor.caller(), operation, arguments)


def _typed() -> dict[str, Any]:
    if not (events := request.form.getlist("events")):
        raise invalid("events", "No event is ticked.", "Tick at least one.")
    return {"url": request.form.get("url"), "format": request.form.get("format"), "events": events}


@routes.get("")
def show_all() -> str:
    webhooks = _call("list_webhooks")["webhooks"] if shell().is_owner else None
    return render_template("notifications/webhooks.html", webhooks=webhooks, delay=status.delay(), **_CHOICES)


@routes.post("")
def add() -> ResponseReturnValue:
    hook = _call("create_webhook", **_typed())["webhook"]
    flash("Added. Send a test to see it arrive.", "success")
    return redirect(f"{PAGE}/{hook['id']}", 303)


@routes.get("/<hook_id>")
def show(hook_id: str) -> str:
    return render_template(
        "notifications/webhook.html",
        hook=_call("get_webhook", webhookId=hook_id)["webhook"],
        log=_call("list_deliveries", webhookId=hook_id, limit=30, cursor=request.args.get("before")),
        days_kept=webhook_delivery.LOG_KEPT.days,
        delay=status.delay(),
        **_CHOICES,
    )


@routes.post("/<hook_id>")
def save(hook_id: str) -> ResponseReturnValue:
    _call("update_webhook", webhookId=hook_id, **_typed())
    return back("Saved.", PAGE)


@routes.post("/<hook_id>/pause")
def pause(hook_id: str) -> ResponseReturnValue:
    hook = _call("update_webhook", webhookId=hook_id, paused=request.form.get("paused"))["webhook"]
    return back("Paused." if "paused" in hook else "Resumed.", PAGE)


@routes.post("/<hook_id>/secret")
def replace_secret(hook_id: str) -> ResponseReturnValue:
    _call("update_webhook", webhookId=hook_id, newSecret=True)
    return back("The secret has been replaced.", PAGE)


@routes.post("/<hook_id>/remove")
def remove(hook_id: str) -> ResponseReturnValue:
    _call("remove_webhook", webhookId=hook_id)
    flash("Removed.", "success")
    return redirect(PAGE, 303)


@routes.post("/<hook_id>/test")
def send_test(hook_id: str) -> ResponseReturnValue:
    return _report(_call("test_webhook", webhookId=hook_id)["deliveryId"], tries=0)


@routes.post("/<hook_id>/deliveries/<delivery_id>")
def send_again(hook_id: str, delivery_id: str) -> ResponseReturnValue:
    return _report(delivery_id, tries=_call("retry_delivery", webhookId=hook_id, deliveryId=delivery_id)["attempts"])


def _report(delivery_id: str, tries: int) -> ResponseReturnValue:
    """The worker sends it, as it does real events, and the page waits to say how that went."""
    until = time.monotonic() + (2 if status.delay() else webhook_delivery.SECONDS + 3)
    while time.monotonic() < until and not watchers.closing.wait(0.1):
        with database() as sql:
            tried = webhook_delivery.tried_since(sql, delivery_id, tries)
        if tried:
            flash(tried.detail or "", "success" if tried.state == "delivered" else "error")
            return back(None, PAGE)
    return back("It is queued. The log will show how it goes.", PAGE)
