"""Since you last looked."""

from datetime import timedelta

from flask import Blueprint, render_template, request

from app.digest.gathering import gather
from app.digest.looks import last_look, record_look
from app.http.pages.schedules.wording import local_time
from app.http.pages.shell import page_reading
from app.notify.preferences import load_recipient

routes = Blueprint("digest", __name__)

_PERIODS = {"day": timedelta(days=1), "week": timedelta(days=7)}


@routes.get("/digest")
def show() -> str:
    """It is not live: a tab that was left open overnight must not count as looking."""
    period = request.args.get("period", "")
    period = period if period in _PERIODS else ""
    with page_reading() as r:
        digest = gather(r, r.now - _PERIODS[period] if period else last_look(r))
        who = load_recipient(r, r.actor.member_id)
    # A browser's prefetch does not count as looking either.
    if r.actor.member_id and not period and "Sec-Purpose" not in request.headers:
        record_look(r.actor.member_id, digest.since, r.now)
    return render_template("digest/page.html", digest=digest, period=period, since=local_time(r, digest.since), who=who)
