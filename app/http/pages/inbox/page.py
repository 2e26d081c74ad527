"""The Inbox page, and the verdicts given on it."""

from datetime import datetime, time, timedelta
from typing import get_args
from urllib.parse import parse_qs, urlsplit

from flask import Blueprint, flash, make_response, redirect, render_template, request, url_for
from werkzeug import Response

from app.change import reading
from app.core.actors import Scope
from app.core.replies import Reply
from app.db.transactions import Reading
from app.http.pages import visitor
from app.http.pages.files.showing import review_files
from app.http.pages.outcomes import by_script, came_from
from app.http.pages.patches.shown import patches_of_items
from app.http.pages.saving import save
from app.http.pages.shell import page_reading
from app.inbox.line_comments import WithComments
from app.inbox.overview import Tab, find_item, overview, waiting_after
from app.notify.push import subscriptions
from app.notify.status import delay

routes = Blueprint("inbox", __name__)

MORNING = time(9)
LAST_PAGE = 1_000_000
SAID = {
    "answer": "Answered the question on {taskId}.",
    "accept": "Accepted {taskId}.",
    "rework": "Sent {taskId} back with your note.",
    "retry": "{taskId} is back in Todo.",
    "done": "Marked {taskId} done.",
    "later": "Put {taskId} off until later.",
    "drop": "Dropped {taskId}.",
}


@routes.get("/inbox")
@routes.get("/inbox/<item_id>")
def show(item_id: str | None = None) -> Response:
    tabs: tuple[Tab, ...] = get_args(Tab)
    tab = next((each for each in tabs if each == request.args.get("show")), tabs[0])
    number = 1 if tab == "waiting" else min(max(request.args.get("page", 1, int), 1), LAST_PAGE)
    with page_reading() as r:
        inbox = overview(r, tab, number, mine=_is_mine())
        if number > 1 and not inbox.items:
            return redirect(url_for(".show", item_id=item_id, show=tab))
        listed = {item.id: item for item in inbox.items}
        if item_id:
            current = listed.get(item_id) or (find_item(r, item_id) if item_id.isprintable() else None)
        else:
            current = inbox.items[0] if inbox.items and tab == "waiting" else None
        files = review_files(r, [*(inbox.items if tab == "waiting" else ()), *filter(None, [current])])
        patches = patches_of_items(r, [] if tab in ("later", "settled") else inbox.items, current)
    gone = bool(item_id) and not current
    page = render_template(
        "inbox/page.html",
        inbox=inbox,
        tab=tab,
        mine=_is_mine(),
        number=number,
        current=current,
        patches=patches,
        gone=gone,
        files=files,
        may_settle=r.actor.scope >= Scope.PERSON,
        snoozes=_snoozes(r),
        delay=delay(),
        gets_push=not inbox.items and subscriptions.of_person(visitor.visit().person_id),
    )
    return make_response(page, 404 if gone else 200)


@routes.post("/inbox/<item_id>")
def resolve(item_id: str) -> Response:
    reply = _resolve(item_id)
    approved = " Its next step is approved." if reply.get("approvedStep") else ""
    about_alert = "Dismissed." if reply["verdict"] == "done" else "Put off until later."
    said = "{taskId} is in line to land." if reply.get("state") == "landing" else SAID[reply["verdict"]]
    flash(said.format_map(reply) + approved if "taskId" in reply else about_alert, "success")
    with reading(visitor.caller()) as r:
        following = waiting_after(r, item_id, mine=_is_mine())
    return _move_on(following)


@routes.post("/inbox/<item_id>/comment")
def comment(item_id: str) -> Response:
    """Keeps what someone was typing when another person settled the item."""
    typed = WithComments.parse({"note": request.form.get("text"), "comments": request.form.get("comments")})
    save("add_comment", id=request.form.get("task"), body=typed.whole_note())
    flash("Added your text to the task as a comment.", "success")
    return _move_on(None)


def _move_on(item_id: str | None) -> Response:
    """Go to the next item. A script gets it in the same reply."""
    if by_script():
        return show(item_id)
    return redirect(url_for(".show", item_id=item_id, show="mine" if _is_mine() else None), 303)


def _is_mine() -> bool:
    """Whether the request is from the Mine tab, where a verdict leads to the person's next own item."""
    if request.method == "POST":
        return parse_qs(urlsplit(came_from()).query).get("show") == ["mine"]
    return request.args.get("show") == "mine"


def _resolve(item_id: str) -> Reply:
    """Text typed beside a tapped option goes with it."""
    form = request.form
    option, text, verdict = form.get("option"), form.get("text"), form.get("verdict", "answer")
    arguments = {"itemId": item_id, "verdict": verdict, "until": form.get("until"), "assignee": form.get("assignee")}
    arguments |= {"answer": text} if verdict == "answer" and not option else {"answer": option, "note": text}
    arguments["comments"] = form.get("comments")
    return save(
        "resolve_item", **arguments, fileIds=form.getlist("fileIds"), approveNextStep=form.get("approveNextStep")
    )


def _snoozes(r: Reading) -> list[tuple[str, datetime]]:
    local = r.now.astimezone(r.zone).replace(microsecond=0)
    tomorrow = datetime.combine(local.date() + timedelta(days=1), MORNING, local.tzinfo)
    return [
        ("For 1 hour", r.after(3600)),
        ("For 4 hours", r.after(4 * 3600)),
        ("Until tomorrow morning", tomorrow),
        ("Until Monday", tomorrow + timedelta(days=-tomorrow.weekday() % 7)),
    ]
