"""One digest a person, of the items that nobody has settled in time and the mentions that they have not acted on."""

import hmac
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from app.core.replies import clip
from app.core.settings import settings
from app.core.workspace_paths import workspace_path
from app.db import outbox
from app.db.outbox import Job, NotNow, handles
from app.db.secrets import signed
from app.db.sql import Transaction, database, transaction
from app.notify import merging, notices
from app.notify.mail import smtp
from app.notify.notices import Notice
from app.notify.preferences import Recipient, load_recipient, save

GATHER_SECONDS = 120
"""A digest waits this long for items that are nearly due, rather than be followed by another."""
_LISTED = 30


def queue(sql: Transaction, who: Recipient, notice: Notice, since: datetime) -> None:
    if not (settings().smtp_url and who.mail and (notice.item_id or notice.is_personal)):
        return
    due, lane = since + timedelta(seconds=settings().reminder_after_seconds), f"reminder:{who.id}"
    # An item that is back from a short snooze starts its wait afresh.
    sql.defer(
        "DELETE FROM outbox WHERE lane = %(lane)s AND payload->'about' = jsonb_build_array(%(item)s::text)",
        lane=lane,
        item=notice.id,
    )
    payload = {"member": who.id, "about": [notice.id], "due": due.isoformat()}
    outbox.add(sql, "reminder", payload, workspace_id=who.workspace_id, run_at=due, lane=lane)


@handles("reminder")
def remind(job: Job) -> None:
    with database() as sql:
        who = load_recipient(sql, job.payload["member"])
        if not (who and who.mail and settings().smtp_url):
            return
        if _due(job) <= who.now and not merging.still_news(sql, who, job):
            return
        others = merging.others_in_lane(sql, job)
        soon = _due(job) + timedelta(seconds=min(GATHER_SECONDS, settings().reminder_after_seconds))
        last = max(due for due in (_due(job), *map(_due, others)) if due <= soon)
        if until := last if last > who.now else who.quiet_ends():
            raise NotNow(until)
        others = [row for row in others if _due(row) <= who.now]
        waiting = merging.still_news(sql, who, job, *others)
    merging.merge(job, others)
    if waiting:
        _send_digest(who, waiting)


def _due(row: Job | merging.Queued) -> datetime:
    return datetime.fromisoformat(row.payload["due"])


def _send_digest(who: Recipient, waiting: list[Notice]) -> None:
    base = settings().base_url
    about = waiting[0].headline if len(waiting) == 1 else f"{notices.summary(waiting)} wait for you"
    values = {
        "notices": waiting[:_LISTED],
        "more": len(waiting[_LISTED:]),
        "base": base,
        "inbox": base + workspace_path(who.workspace_id, "/inbox"),
    }
    send_to(who, about, "digest", values)


def send_to(who: Recipient, subject: str, template: str, values: Mapping[str, object]) -> None:
    """A mail that the person can unsubscribe from."""
    base = settings().base_url
    unsubscribe = f"{base}/unsubscribe/{unsubscribe_token(who.id)}"
    values = {
        **values,
        "workspace": who.workspace,
        "choices": base + workspace_path(who.workspace_id, "/settings/notifications"),
        "unsubscribe": unsubscribe,
    }
    message = smtp.compose(who.email, f"[{clip(who.workspace, 40)}] {subject}", template, values)
    message.set_raw("List-Unsubscribe", f"<{unsubscribe}>")
    message["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    smtp.send(message)


def unsubscribe_token(member_id: str) -> str:
    """It never expires, and all it can do is stop this mail."""
    return f"{member_id}.{signed(f'unsubscribe:{member_id}')}"


def unsubscriber(token: str) -> Recipient | None:
    member_id = token.partition(".")[0]
    if not hmac.compare_digest(token.encode(), unsubscribe_token(member_id).encode()):
        return None
    with database() as sql:
        return load_recipient(sql, member_id)


def stop_mailing(who: Recipient) -> None:
    with transaction() as sql:
        save(sql, replace(who, mail=False, morning="push" if who.morning in ("push", "both") else "off"))
