"""Taking work away from those who may no longer do it, so that nothing waits for them."""

from app.rules.runs import force_end
from app.rules.tasks import load_task
from app.store.events import Happened
from app.store.transactions import Change

_LIVE_RUNS = """SELECT * FROM runs WHERE workspace_id = %(ws)s AND ended_at IS NULL AND actor_id = ANY(%(ids)s)
                ORDER BY task FOR NO KEY UPDATE"""
_UNASSIGN = """UPDATE tasks SET assignee_id = NULL, assigned_by = NULL, version = version + 1
               WHERE assignee_id = ANY(%(ids)s)"""


def stand_down(c: Change, actor_ids: list[str], why: str) -> None:
    """Their runs end, and open tasks that were assigned or offered to them are anyone's."""
    for run in c.all(_LIVE_RUNS, ids=actor_ids):
        force_end(c, load_task(c, run.task), run, why)
    for task in c.all(
        """SELECT t.number, a.name FROM tasks t JOIN actors a ON a.id = t.assignee_id
           WHERE t.assignee_id = ANY(%(ids)s) AND t.finished_at IS NULL ORDER BY t.number""",
        ids=actor_ids,
    ):
        c.event(Happened.UNASSIGNED, task.number, name=task.name, reason=why)
    c.do(f"{_UNASSIGN} AND finished_at IS NULL", ids=actor_ids)
    c.do(
        "UPDATE tasks SET follow_up_for = NULL, offered_until = NULL WHERE follow_up_for = ANY(%(ids)s)", ids=actor_ids
    )


def remove(c: Change, actor_ids: list[str], why: str) -> None:
    """Every transaction checks its caller, so on every replica their next call is refused."""
    stand_down(c, actor_ids, why)
    c.do(_UNASSIGN, ids=actor_ids)  # Finished tasks too. Their history still says who did the work.
    c.do("UPDATE actors SET removed_at = %(now)s WHERE id = ANY(%(ids)s)", ids=actor_ids)
    void_tokens(c, actor_ids)


def void_tokens(c: Change, actor_ids: list[str]) -> None:
    c.do("DELETE FROM tokens WHERE actor_id = ANY(%(ids)s)", ids=actor_ids)
    c.do("DELETE FROM oauth_refresh_tokens WHERE actor_id = ANY(%(ids)s)", ids=actor_ids)
