"""Where a person chooses what they are told of."""

from datetime import timedelta

from flask import Blueprint, abort, flash, render_template, request
from flask.typing import ResponseReturnValue

from app.accounts.throttle import Limit
from app.change import change
from app.core.days import time_zones
from app.core.settings import settings
from app.db.outbox import Failed
from app.http.pages import visitor
from app.http.pages.outcomes import back
from app.http.pages.saving import is_resend, save, sent
from app.http.pages.shell import page_reading
from app.notify import status
from app.notify.mail import reminders, smtp
from app.notify.notices import PERSONAL_TOPICS, TOPICS
from app.notify.preferences import load_recipient
from app.notify.push import subscriptions

routes = Blueprint("notification_settings", __name__)

PAGE = "/settings/notifications"
SUGGESTED_QUIET_HOURS = ("22:00", "07:00")
TEST_MAILS = Limit("test mails", 10, timedelta(hours=1))


@routes.get(PAGE)
def show() -> str:
    with page_reading() as r:
        who = load_recipient(r, r.actor.member_id)
    return render_template(
        "notify/choices.html",
        who=who,
        topics=TOPICS,
        personal_topics=PERSONAL_TOPICS,
        suggested_hours=SUGGESTED_QUIET_HOURS,
        zones=list(time_zones().values()),
        browsers=subscriptions.of_person(visitor.visit().person_id),
        mail_is_on=bool(settings().smtp_url),
        reminder_seconds=settings().reminder_after_seconds,
        delay=status.delay(),
    )


@routes.post(PAGE)
def choose() -> ResponseReturnValue:
    typed = sent(*TOPICS, *PERSONAL_TOPICS, "morning", "morningAt", "quietFrom", "quietUntil", "timeZone")
    ticked = {name: name in request.form for name in ("push", "mail", "quiet")}
    with page_reading() as r:
        before = load_recipient(r, r.actor.member_id)
    # Whoever types hours wants them kept, even if they missed the box.
    hours = (typed["quietFrom"], typed["quietUntil"])
    if before and before.quiet_from is None and all(hours) and hours != SUGGESTED_QUIET_HOURS:
        ticked["quiet"] = True
    saved = save("set_notifications", **typed, **ticked)
    quiet = f"from {saved['quietFrom']} to {saved['quietUntil']}" if ticked["quiet"] else "off"
    return back(f"Saved. Quiet hours are {quiet}.", PAGE)


@routes.post(f"{PAGE}/test-mail")
def send_test_mail() -> ResponseReturnValue:
    """Sent here and now, so that the page can say what the mail server answered."""
    with page_reading() as r:
        who = load_recipient(r, r.actor.member_id)
    if not (who and settings().smtp_url):
        abort(404)
    with change(visitor.caller()) as c:
        if is_resend(c):
            return back("That test was sent already.", PAGE)
        TEST_MAILS.take(c, who.person_id)
    try:
        smtp.send(smtp.letter(who.email, "Dibs can reach you", "Reminders of what waits in your Inbox will come here."))
    except Failed as failure:
        flash(failure.reason, "error")
        return back(None, PAGE)
    return back(f"The mail server took a message for {who.email}.", PAGE)


@routes.route("/unsubscribe/<token>", methods=["GET", "POST"])
def unsubscribe(token: str) -> ResponseReturnValue:
    """Opening the link changes nothing, since mail scanners open links."""
    who = reminders.unsubscriber(token)
    if who and request.method == "POST":
        reminders.stop_mailing(who)
    stopped = who is not None and (request.method == "POST" or not (who.mail or who.morning in ("mail", "both")))
    return render_template("notify/unsubscribe.html", who=who, stopped=stopped), 200 if who else 404


# A mail program's one-click POST has no cookie. The token is the proof.
routes.record_once(lambda state: state.app.extensions["csrf"].exempt(unsubscribe))
