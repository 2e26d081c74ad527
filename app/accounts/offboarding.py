"""Taking work away from those who may no longer do it, so that nothing waits for them."""

from dataclasses import dataclass

from app.claims.rules.runs import force_end
from app.db.events import EventType
from app.db.tables.runs import Run
from app.db.transactions import Change
from app.tasks.rules.loading import load_task
from app.tasks.rules.writing import change_task, change_tasks

_LIVE_RUNS = """SELECT * FROM runs WHERE workspace_id = %(ws)s AND ended_at IS NULL AND actor_id = ANY(%(ids)s)
                ORDER BY task FOR NO KEY UPDATE"""
_ASSIGNED = """SELECT t.number, a.name AS assignee FROM tasks t JOIN actors a ON a.id = t.assignee_id
    WHERE t.assignee_id = ANY(%(ids)s) AND (t.finished_at IS NOT NULL) = %(finished)s ORDER BY t.number"""


@dataclass(frozen=True, slots=True)
class _Assignment:
    number: int
    assignee: str


def take_back_work(c: Change, actor_ids: list[str], why: str) -> None:
    """Their runs end, and open tasks that were assigned or offered to them are free for anyone."""
    for run in c.all(Run, _LIVE_RUNS, ids=actor_ids):
        force_end(c, load_task(c, run.task), run, why)
    _unassign(c, actor_ids, why, finished=False)
    c.defer("UPDATE projects SET reviewer_id = NULL WHERE reviewer_id = ANY(%(ids)s)", ids=actor_ids)
    for number in c.values(int, "SELECT number FROM tasks WHERE follow_up_for = ANY(%(ids)s)", ids=actor_ids):
        change_task(c, load_task(c, number), follow_up_for=None, offered_until=None)


def remove(c: Change, actor_ids: list[str], why: str) -> None:
    """Every transaction checks its caller, so on every replica their next call is refused."""
    take_back_work(c, actor_ids, why)
    _unassign(c, actor_ids, why, finished=True)  # Their runs still say who did the work.
    c.defer("UPDATE actors SET removed_at = %(now)s WHERE id = ANY(%(ids)s)", ids=actor_ids)
    void_tokens(c, actor_ids)


def void_tokens(c: Change, actor_ids: list[str]) -> None:
    c.defer("DELETE FROM tokens WHERE actor_id = ANY(%(ids)s)", ids=actor_ids)
    c.defer("DELETE FROM oauth_refresh_tokens WHERE actor_id = ANY(%(ids)s)", ids=actor_ids)


def _unassign(c: Change, actor_ids: list[str], why: str, *, finished: bool) -> None:
    assigned = c.all(_Assignment, _ASSIGNED, ids=actor_ids, finished=finished)
    change_tasks(c, [task.number for task in assigned], assignee_id=None, assigned_by=None)
    for task in assigned:
        c.event(EventType.UNASSIGNED, task.number, name=task.assignee, reason=why)
