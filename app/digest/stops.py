"""Why work stopped, if it did."""

from dataclasses import dataclass
from datetime import datetime

from app.claims.rules.readiness import TaskFilter, Unready, why_nothing
from app.db.tables.base import Pause
from app.db.tables.runs import ACTIVE_ALERT
from app.db.transactions import Reading
from app.inbox.rules.cap import Cap
from app.runners.rules.presence import ONLINE

# Spent budgets, runners' faults, runners that went away and a failing trunk are all alerts.
_ALERTS = f"""
    SELECT body->>'title' AS title, body->>'message' AS text, retired_at AS ended_at, seq,
        CASE WHEN settled_at IS NULL THEN '/inbox' END AS path FROM items
    WHERE workspace_id = %(ws)s AND {ACTIVE_ALERT} AND (settled_at IS NULL OR created_at > %(since)s)
    UNION ALL SELECT body->>'title', NULL, retired_at, seq, NULL FROM items
    WHERE workspace_id = %(ws)s AND settled_at > %(since)s AND alert_key IS NOT NULL AND retired_at IS NOT NULL
    ORDER BY ended_at DESC, seq DESC LIMIT 10"""
_HAS_READY_WORK = "SELECT FROM tasks WHERE workspace_id = %(ws)s AND queued LIMIT 1"
_HAS_RUNNER = f"SELECT FROM runners WHERE workspace_id = %(ws)s AND {ONLINE} LIMIT 1"
_NOT_READY = {
    Unready.BLOCKED: "blocked by other tasks",
    Unready.WAITING: "waiting for a person, a check or a landing",
    Unready.ASSIGNED: "assigned to someone",
    Unready.POSTPONED: "scheduled for later",
    Unready.BACKLOG: "in Backlog",
}


@dataclass(frozen=True, slots=True)
class Stop:
    title: str
    text: str | None
    ended_at: datetime | None = None
    """None while it lasts."""
    path: str | None = None
    """Where a person can do something about it."""


def stops(r: Reading, since: datetime, *, working: int, worked: bool) -> list[Stop]:
    """`working` counts the live runs, and `worked` says whether any run ended in the period."""
    cap, alerts = Cap(r), r.ahead(Stop, _ALERTS, since=since)
    by_title: dict[str, Stop] = {}
    for alert in alerts():  # One outage brings the same alert from each runner on a machine.
        by_title.setdefault(alert.title, alert)
    found = [*(_pause(r, pause) for pause in r.workspace.pauses), *by_title.values()]
    if cap.full:
        found.insert(0, Stop("The Inbox is full", "No new work starts until some of it is settled.", path="/inbox"))
    is_explained = any(stop.ended_at is None for stop in found)
    return found if working or is_explained else [*_idleness(r, worked), *found]


def _pause(r: Reading, pause: Pause) -> Stop:
    what = "a runner" if pause["runnerId"] else "all work"
    if project := pause["projectId"]:
        what = f"the project {r.value(str, 'SELECT name FROM projects WHERE id = %(id)s', id=project)}"
    return Stop(f"{pause['by']} paused {what}", pause["reason"], path="/agents")


def _idleness(r: Reading, worked: bool) -> list[Stop]:
    if r.exists(_HAS_READY_WORK):
        if not r.exists(_HAS_RUNNER):
            return [Stop("Tasks are ready, but no agent is working", "No runner is online. Start one with dibs run.")]
        text = "A runner is online. Check the tasks' projects, labels and assignees, and the room in the Inbox."
        return [Stop("Tasks are ready, but no agent has taken one", text, path="/agents")]
    if not worked:
        return []
    counts = why_nothing(r, TaskFilter())
    left = ", ".join(f"{counts[reason]} {words}" for reason, words in _NOT_READY.items() if reason in counts)
    return [
        Stop("The agents ran out of ready tasks", f"Left: {left}." if left else "Nothing is left to do.", path="/board")
    ]
