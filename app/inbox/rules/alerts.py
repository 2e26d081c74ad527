"""Inbox items that are about no task. They take no place under the cap, so they hold no agent up."""

from app.core.ids import new_id
from app.core.replies import lean
from app.db.enums import ItemKind, Verdict
from app.db.events import EventType
from app.db.tables.runs import ACTIVE_ALERT, Item
from app.db.transactions import Change, Reading
from app.inbox.rules.items import close_item

_ACTIVE = f"SELECT * FROM items WHERE workspace_id = %(ws)s AND alert_key = %(key)s AND {ACTIVE_ALERT}"


def active_alert(r: Reading, key: str) -> Item | None:
    """An alert is active until it is withdrawn, even if a person has dismissed it."""
    return r.one(Item, _ACTIVE, key=key)


def raise_alert(
    c: Change,
    *,
    key: str,
    title: str,
    message: str,
    detail: str | None = None,
    raised_by_id: str | None = None,
    raised_by: str = "Dibs",
) -> None:
    """People are told once for each `key`, until it is withdrawn. `detail` is a program's output."""
    if active_alert(c, key):
        return
    item = c.insert(
        Item,
        id=new_id("i"),
        workspace_id=c.workspace.id,
        alert_key=key,
        seq=c.next_seq,
        kind=ItemKind.ALERT,
        body=lean(title=title, message=message, detail=detail),
        minutes=0,
        raised_by_id=raised_by_id,
        raised_by=raised_by,
        created_at=c.now,
    )
    c.event(EventType.ALERTED, itemId=item.id, message=title)
    c.send("item_opened", item=item.id)


def withdraw_alert(c: Change, key: str) -> None:
    if item := active_alert(c, key):
        c.update(Item, item, retired_at=c.now)
        if not item.settled_at:
            close_item(c, item, Verdict.WITHDRAWN)
        c.event(EventType.ALERT_ENDED, itemId=item.id, message=item.body["title"])
