"""Whether a task waits for a person, directly or through the tasks that it waits for."""

from collections.abc import Collection

from app.db.tables.tasks import Task
from app.db.transactions import Reading
from app.inbox.rules.objections import HAS_OBJECTION
from app.tasks.rules.loading import PROJECT_NEEDS_REVIEW
from app.tasks.rules.placing import AWAITING

# What an agent trashed, an agent can restore.
TRASHED_BY_A_PERSON = """(t.trashed_at IS NOT NULL AND 'connection' IS DISTINCT FROM (
    SELECT (SELECT kind FROM actors WHERE id = actor_id) FROM events
    WHERE task = t.number AND workspace_id = %(ws)s AND type = 'trashed' ORDER BY seq DESC LIMIT 1))"""
_HELD_BACK = f"""{TRASHED_BY_A_PERSON} OR t.state = 'dropped'
    OR t.not_before_by_person > %(now)s AND t.finished_at IS NULL"""
_NEEDS_PERSON = f"""({_HELD_BACK} OR t.repeat IS NOT NULL OR t.archived_at IS NOT NULL OR t.state IN {AWAITING}
    OR t.needs_review OR {PROJECT_NEEDS_REVIEW} OR t.verification IS NOT NULL
    OR t.has_answers OR t.rework_note IS NOT NULL OR t.approved_step IS NOT NULL OR {HAS_OBJECTION}
    OR (SELECT step FROM runs WHERE id = t.run_id) IS NOT NULL
    OR t.assigned_by IN ('person', 'drag') AND (SELECT kind FROM actors WHERE id = t.assignee_id) = 'member')"""
_ROW = "LATERAL (SELECT * FROM tasks WHERE workspace_id = %(ws)s AND number = r.number LIMIT 1) t"
# A task is reached either as work that must be done, or only as an ancestor of such work.
_FIRST_NEEDING_A_PERSON = f"""
    WITH RECURSIVE reached(number, is_work) AS (
        SELECT unnest(%(work)s::int[]), true UNION SELECT unnest(%(ancestors)s::int[]), false
        UNION
        SELECT next.* FROM reached r, {_ROW}, LATERAL (
            SELECT depends_on, true FROM dependencies
            WHERE task = t.number AND workspace_id = %(ws)s AND t.blockers > 0 AND t.state <> 'done'
            UNION ALL SELECT number, true FROM tasks
            WHERE parent = t.number AND workspace_id = %(ws)s AND r.is_work AND t.open_subtasks > 0
                AND coalesce(finished_at, trashed_at, archived_at) IS NULL
            UNION ALL SELECT t.parent, false WHERE t.blocked_by_ancestor OFFSET 0) next
        WHERE t.state <> 'done' OR NOT r.is_work)
    SELECT r.number FROM reached r, {_ROW}
    WHERE r.number IS DISTINCT FROM %(apart_from)s::int
        AND CASE WHEN r.is_work THEN t.state <> 'done' AND {_NEEDS_PERSON} ELSE {_HELD_BACK} END
    LIMIT 1
"""


def needing_a_person(
    r: Reading, work: Collection[int] = (), ancestors: Collection[int] = (), *, apart_from: int | None = None
) -> int | None:
    """A task that agents cannot finish by themselves: one of `work`, or one that it or `ancestors` wait for."""
    if not (work or ancestors):
        return None
    return r.value(int, _FIRST_NEEDING_A_PERSON, work=list(work), ancestors=list(ancestors), apart_from=apart_from)


def holding_up(r: Reading, task: Task) -> int | None:
    """Another task that this one waits for, and that needs a person."""
    waits = not task.finished_at and (task.blockers or task.blocked_by_ancestor or task.open_subtasks)
    return needing_a_person(r, [task.number], apart_from=task.number) if waits else None
