"""The Inbox as a page shows it: each item with who is held up by it."""

from dataclasses import dataclass
from typing import Any, Literal

from app.db.transactions import Reading
from app.inbox.rules.cap import Cap

Shelf = Literal["waiting", "later", "settled"]
SHOWN = 30

_ITEMS = """
    SELECT i.*, t.priority, p.name AS project, r.expires_at AS held_until, r.last_note,
        (SELECT count(*) FROM dependencies d JOIN tasks b ON (b.workspace_id, b.number) = (d.workspace_id, d.task)
         WHERE (d.depends_on, d.workspace_id) = (i.task, i.workspace_id)
           AND b.finished_at IS NULL AND b.trashed_at IS NULL AND b.archived_at IS NULL) AS blocks
    FROM items i JOIN tasks t ON (t.workspace_id, t.number) = (i.workspace_id, i.task)
    LEFT JOIN projects p ON p.id = t.project_id LEFT JOIN runs r ON r.id = i.run_id AND r.ended_at IS NULL
    WHERE i.workspace_id = %(ws)s
"""
_WAITING = "i.settled_at IS NULL AND i.snoozed_until IS NULL"
_SHELVES = {
    "waiting": f"{_WAITING} ORDER BY i.seq, i.id",
    "later": "i.settled_at IS NULL AND i.snoozed_until IS NOT NULL ORDER BY i.snoozed_until, i.seq",
    "settled": "i.settled_at IS NOT NULL ORDER BY i.settled_at DESC, i.seq DESC",
}
_COUNTS = """
    SELECT count(*) FILTER (WHERE i.snoozed_until IS NOT NULL) AS later, count(DISTINCT r.id) AS held_up,
        EXISTS (SELECT FROM actors WHERE workspace_id = %(ws)s AND kind <> 'member' AND removed_at IS NULL) AS connected
    FROM items i LEFT JOIN runs r ON r.id = i.run_id AND r.ended_at IS NULL
    WHERE i.workspace_id = %(ws)s AND i.settled_at IS NULL
"""
_WORKING = """
    SELECT r.holder, r.task, r.last_note, r.seen_at, t.title
    FROM runs r JOIN tasks t ON (t.workspace_id, t.number) = (r.workspace_id, r.task)
    WHERE r.workspace_id = %(ws)s AND r.ended_at IS NULL AND t.state = 'doing' ORDER BY r.started_at LIMIT 5
"""


@dataclass(frozen=True)
class Overview:
    items: list[Any]
    more: bool
    """There is a page after this one."""
    cap: Cap
    reserved: int
    later: int
    held_up: int
    """Live runs that wait for an answer."""
    connected: bool
    working: list[Any]
    """Live runs, for an Inbox with nothing in it."""


def overview(r: Reading, shelf: Shelf, page: int = 1) -> Overview:
    items = r.all(f"{_ITEMS} AND {_SHELVES[shelf]} LIMIT {SHOWN + 1} OFFSET %(skip)s", skip=(page - 1) * SHOWN)
    cap = Cap(r)
    working = [] if cap.items else r.all(_WORKING)
    return Overview(items[:SHOWN], len(items) > SHOWN, cap, cap.reserved[0], working=working, **vars(r.one(_COUNTS)))


def find_item(r: Reading, item_id: str) -> Any:
    return r.one(f"{_ITEMS} AND i.id = %(id)s", id=item_id)


def waiting_after(r: Reading, item_id: str) -> str | None:
    """The item that follows this one in the queue."""
    following: str | None = r.value(
        f"""SELECT i.id FROM items i, items done WHERE done.id = %(id)s AND i.workspace_id = %(ws)s
            AND (i.seq, i.id) > (done.seq, done.id) AND {_SHELVES["waiting"]} LIMIT 1""",
        id=item_id,
    )
    return following
