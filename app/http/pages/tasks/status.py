"""How a task stands, in words: who has it, and what it is waiting for."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from app.claims.rules.leases import is_quiet
from app.core.ids import task_id
from app.db.transactions import Reading
from app.tasks.rules.resources import HOLDERS

_THESE = "FROM unnest(%(numbers)s::int[]) wanted_task(number), LATERAL ({}) found"
_TASK = "(SELECT * FROM tasks WHERE workspace_id = %(ws)s AND number = wanted_task.number LIMIT 1) t"
_LATEST_RUNS = "SELECT found.* " + _THESE.format(
    """SELECT id, task, holder, ttl_seconds, seen_at, active_at, expires_at, last_note, ending,
           CASE WHEN NOT next_step_approved THEN receipt->>'nextStep' END AS next_step
       FROM runs WHERE task = wanted_task.number AND workspace_id = %(ws)s ORDER BY fencing DESC LIMIT 1"""
)
_OPEN_ITEMS = """
    SELECT id, task, kind, snoozed_until, coalesce(body->>'question', body->>'message') AS text FROM items
    WHERE workspace_id = %(ws)s AND settled_at IS NULL AND task = ANY(%(numbers)s::int[]) ORDER BY seq DESC
"""
_BLOCKERS = "SELECT found.* " + _THESE.format(
    """SELECT d.task, b.* FROM dependencies d, LATERAL (
           SELECT number, state, trashed_at FROM tasks WHERE workspace_id = d.workspace_id AND number = d.depends_on
           LIMIT 1) b
       WHERE d.task = wanted_task.number AND d.workspace_id = %(ws)s AND b.state <> 'done' ORDER BY b.number"""
)
_RESOURCES = "SELECT found.* " + _THESE.format(
    f"SELECT t.number AS task, x.* FROM {_TASK}, LATERAL ({HOLDERS}) x LIMIT 1"
)
_FOLLOW_UPS = {"step": "Step approved", "rework": "Sent back", "answer": "Answered", "retry": "To be retried"}
_FOLLOW_UPS |= {"check": "Check failed"}


@dataclass(frozen=True, slots=True)
class Status:
    word: str
    tone: str
    why: str | None = None
    holder: str | None = None
    lease: Any = None
    """The live run."""
    item: str | None = None
    """The Inbox item that it waits on."""
    proposed_by: str | None = None
    """The run whose next step, in `why`, a person may approve."""


def statuses(r: Reading, tasks: list[Any]) -> dict[int, Status]:
    """For those tasks that have anything to say. It takes four queries at most, however many there are."""

    def about(statement: str, numbers: list[int]) -> list[Any]:
        return r.all(statement, numbers=numbers) if numbers else []

    tasks = [task for task in tasks if not task.trashed_at]
    runs = {run.task: run for run in about(_LATEST_RUNS, [t.number for t in tasks if t.fencing])}
    items = {i.task: i for i in about(_OPEN_ITEMS, [t.number for t in tasks if t.state in ("waiting", "review")])}
    obstacles: defaultdict[int, list[str]] = defaultdict(list)
    for blocker in about(_BLOCKERS, [t.number for t in tasks if t.blockers and not t.finished_at]):
        fate = " (in the trash)" if blocker.trashed_at else " (dropped)" if blocker.state == "dropped" else ""
        obstacles[blocker.task].append(task_id(blocker.number) + fate)
    for task in tasks:
        if task.blocked_by_ancestor and not task.finished_at:
            obstacles[task.number].append(f"its parent {task_id(task.parent)}")
    for held in about(_RESOURCES, [t.number for t in tasks if t.resource_keys and t.state == "todo"]):
        obstacles[held.task].append(f"{task_id(held.number)}, which holds {held.resource}")
    found = {t.number: _status(r, t, runs.get(t.number), items.get(t.number), obstacles.get(t.number)) for t in tasks}
    return {number: status for number, status in found.items() if status}


def _status(r: Reading, task: Any, run: Any, item: Any, obstacles: list[str] | None) -> Status | None:
    lease = run if task.run_id else None
    if item:
        word, tone = {"question": ("Waiting", "warn"), "review": ("In review", "review"), "stuck": ("Stuck", "bad")}[
            item.kind
        ]
        why = f"Put off until later. {item.text or ''}" if item.snoozed_until else item.text
        return Status(word, tone, why, run and run.holder, lease, item.id)
    if lease and is_quiet(lease, r.now):
        return Status("Quiet", "neutral", "Only hooks have kept it alive for a while.", lease.holder, lease)
    if lease:
        return Status("Working", "good", lease.last_note, lease.holder, lease)
    if task.state == "verifying":
        return Status("Verifying", "info", "Its checks are running.", run.holder)
    if obstacles:
        return Status("Blocked", "bad", "by " + ", ".join(obstacles))
    if task.follow_up:
        return Status(_FOLLOW_UPS[task.follow_up], "accent", task.approved_step or task.rework_note)
    if task.state == "todo" and run and run.ending == "expired":
        note = f" Last note: {run.last_note}" if run.last_note else ""
        return Status("Interrupted", "neutral", f"Its lease ran out.{note}")
    if task.state == "done" and run and run.next_step:
        return Status("Proposed next step", "accent", run.next_step, proposed_by=run.id)
    return None
