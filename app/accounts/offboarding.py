"""Taking work away from those who may no longer do it, so that nothing waits for them."""

from app.claims.rules.runs import force_end
from app.db.events import EventType
from app.db.transactions import Change
from app.tasks.rules.loading import load_task

_LIVE_RUNS = """SELECT * FROM runs WHERE workspace_id = %(ws)s AND ended_at IS NULL AND actor_id = ANY(%(ids)s)
                ORDER BY task FOR NO KEY UPDATE"""
_UNASSIGN = """
    WITH cleared AS (
        UPDATE tasks t SET assignee_id = NULL, assigned_by = NULL, version = version + 1, updated_at = %(now)s
        FROM actors a WHERE a.id = t.assignee_id AND t.assignee_id = ANY(%(ids)s)
            AND (t.finished_at IS NOT NULL) = %(finished)s RETURNING t.number, a.name)
    SELECT * FROM cleared ORDER BY number"""


def stand_down(c: Change, actor_ids: list[str], why: str) -> None:
    """Their runs end, and open tasks that were assigned or offered to them are anyone's."""
    for run in c.all(_LIVE_RUNS, ids=actor_ids):
        force_end(c, load_task(c, run.task), run, why)
    _unassign(c, actor_ids, why, finished=False)
    c.defer(
        "UPDATE tasks SET follow_up_for = NULL, offered_until = NULL WHERE follow_up_for = ANY(%(ids)s)", ids=actor_ids
    )


def remove(c: Change, actor_ids: list[str], why: str) -> None:
    """Every transaction checks its caller, so on every replica their next call is refused."""
    stand_down(c, actor_ids, why)
    _unassign(c, actor_ids, why, finished=True)  # Their runs still say who did the work.
    c.defer("UPDATE actors SET removed_at = %(now)s WHERE id = ANY(%(ids)s)", ids=actor_ids)
    void_tokens(c, actor_ids)


def void_tokens(c: Change, actor_ids: list[str]) -> None:
    c.defer("DELETE FROM tokens WHERE actor_id = ANY(%(ids)s)", ids=actor_ids)
    c.defer("DELETE FROM oauth_refresh_tokens WHERE actor_id = ANY(%(ids)s)", ids=actor_ids)


def _unassign(c: Change, actor_ids: list[str], why: str, *, finished: bool) -> None:
    for task in c.all(_UNASSIGN, ids=actor_ids, finished=finished):
        c.event(EventType.UNASSIGNED, task.number, name=task.name, reason=why)
