"""The Inbox as a page shows it: each item with who is held up by it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from app.db.enums import ItemKind, Priority, Verdict
from app.db.tables.base import Json
from app.db.transactions import Reading
from app.inbox.rules.cap import Cap
from app.inbox.rules.later_comments import LATER_COMMENTS
from app.inbox.rules.responsibility import IS_MINE

Tab = Literal["waiting", "later", "settled"]
SHOWN = 30

_ITEMS = f"""
    SELECT i.*, {LATER_COMMENTS},
        t.priority, p.name AS project, p.repo, r.expires_at AS held_until, r.last_note,
        EXISTS (SELECT FROM run_logs WHERE run_id = i.run_id) AS has_log,
        (SELECT count(*) FROM dependencies d JOIN tasks b ON (b.workspace_id, b.number) = (d.workspace_id, d.task)
         WHERE (d.depends_on, d.workspace_id) = (i.task, i.workspace_id)
           AND b.finished_at IS NULL AND b.trashed_at IS NULL AND b.archived_at IS NULL) AS blocks
    FROM items i LEFT JOIN tasks t ON (t.workspace_id, t.number) = (i.workspace_id, i.task)
    LEFT JOIN projects p ON p.id = t.project_id LEFT JOIN runs r ON r.id = i.run_id AND r.ended_at IS NULL
    WHERE i.workspace_id = %(ws)s
"""
_WAITING = "i.settled_at IS NULL AND i.snoozed_until IS NULL"
_TABS = {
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
_AGENTS = """SELECT id, name FROM actors WHERE workspace_id = %(ws)s AND kind = 'connection' AND removed_at IS NULL
    AND scope IN ('write', 'full') ORDER BY dibs_fold(name), id"""


@dataclass(frozen=True, slots=True)
class Agent:
    id: str
    name: str


@dataclass(frozen=True, slots=True)
class ItemCard:
    id: str
    task: int | None
    run_id: str | None
    kind: ItemKind
    body: Json
    raised_by: str
    raised_by_id: str | None
    created_at: datetime
    snoozed_until: datetime | None
    settled_at: datetime | None
    verdict: Verdict | None
    answer: str | None
    settled_by: str | None
    relayed_by: str | None
    result: Json | None
    priority: Priority | None
    project: str | None
    repo: str | None
    held_until: datetime | None
    last_note: str | None
    has_log: bool
    blocks: int
    later_comments: list[Json] | None


@dataclass(frozen=True, slots=True)
class LiveRun:
    holder: str
    task: int
    title: str
    last_note: str | None
    seen_at: datetime


@dataclass(frozen=True, slots=True)
class _Counts:
    later: int
    held_up: int
    connected: bool


@dataclass(frozen=True)
class Overview:
    items: list[ItemCard]
    more: bool
    """There is a page after this one."""
    cap: Cap
    reserved: int
    later: int
    held_up: int
    """Live runs that wait for an answer."""
    connected: bool
    working: list[LiveRun]
    """Live runs, for an Inbox with nothing in it."""
    agents: list[Agent]
    """Those that a task can be retried with."""


def overview(r: Reading, tab: Tab, page: int = 1, *, mine: bool = False) -> Overview:
    wanted = f"{IS_MINE} AND {_TABS[tab]}" if mine else _TABS[tab]
    items = r.all(ItemCard, f"{_ITEMS} AND {wanted} LIMIT {SHOWN + 1} OFFSET %(skip)s", skip=(page - 1) * SHOWN)
    agents, cap = r.ahead(Agent, _AGENTS), Cap(r).read_now()
    working = [] if cap.badge else r.all(LiveRun, _WORKING)
    counts, more = r.only(_Counts, _COUNTS), len(items) > SHOWN
    return Overview(
        items[:SHOWN], more, cap, cap.reserved[0], counts.later, counts.held_up, counts.connected, working, agents()
    )


def find_item(r: Reading, item_id: str) -> ItemCard | None:
    return r.one(ItemCard, f"{_ITEMS} AND i.id = %(id)s", id=item_id)


def waiting_after(r: Reading, item_id: str, *, mine: bool = False) -> str | None:
    """The item that follows this one in the queue."""
    return r.value(
        str,
        f"""SELECT i.id FROM items i, items done WHERE done.id = %(id)s AND i.workspace_id = %(ws)s
            AND (i.seq, i.id) > (done.seq, done.id) AND {IS_MINE if mine else "true"} AND {_TABS["waiting"]} LIMIT 1""",
        id=item_id,
    )
