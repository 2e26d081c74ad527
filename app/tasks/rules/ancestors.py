"""A subtask waits while any task above it is blocked, postponed, dropped or trashed.

The result is kept on each subtask, as `blocked_by_ancestor`, so that the queue's index leaves such tasks out and a
start never reads them.
"""

from app.db.enums import State
from app.db.tables.tasks import Task
from app.db.transactions import Change, Reading

_SUBTASKS = "LATERAL (SELECT * FROM tasks WHERE parent = {}.number AND workspace_id = %(ws)s OFFSET 0)"
_NUMBERED = "LATERAL (SELECT * FROM tasks WHERE workspace_id = %(ws)s AND number = {} LIMIT 1)"

# Whether the dependency `d` is on one of its own task's subtasks, at any depth.
ON_OWN_SUBTASK = f"""EXISTS (
    WITH RECURSIVE up(number) AS (
        SELECT d.depends_on UNION SELECT step.parent FROM up, {_NUMBERED.format("up.number")} step)
    SELECT FROM up WHERE number = d.task)"""
# Whether task `a` itself keeps its subtasks waiting. A parent that depends on its own subtask does not, or neither
# could ever start.
_STOPS_SUBTASKS = f"""(a.trashed_at IS NOT NULL OR a.state = 'dropped' OR a.is_postponed AND a.finished_at IS NULL
    OR a.blockers > 0 AND a.finished_at IS NULL AND EXISTS (
        SELECT FROM dependencies d, {_NUMBERED.format("d.depends_on")} b
        WHERE d.task = a.number AND d.workspace_id = %(ws)s AND b.state <> 'done' AND NOT {ON_OWN_SUBTASK}))"""

# `changed` is the given tasks and all below them. Each is visited once, however the given tasks are nested.
# Sets are compared by grouping, since with IN or a join Postgres may choose to compare every pair.
_REFRESH = f"""
    WITH RECURSIVE changed(number) AS (
        SELECT unnest({{}}) UNION SELECT s.number FROM changed, {_SUBTASKS.format("changed")} s
    ), before AS (
        SELECT t.number, t.parent, t.blocked_by_ancestor FROM changed, {_NUMBERED.format("changed.number")} t
    ), parents AS (
        SELECT number, array_remove(array_agg(subtask), NULL) AS subtasks, bool_or(subtask IS NULL) AS is_changed
        FROM (SELECT parent, number FROM before UNION ALL SELECT number, NULL FROM before) links(number, subtask)
        GROUP BY number HAVING count(subtask) > 0
    ), blocked(number) AS (
        SELECT unnest(subtasks) FROM parents, {_NUMBERED.format("parents.number")} a
        WHERE {_STOPS_SUBTASKS} OR a.blocked_by_ancestor AND NOT is_changed
        UNION SELECT s.number FROM blocked, {_SUBTASKS.format("blocked")} s)
    UPDATE tasks SET blocked_by_ancestor = NOT blocked_by_ancestor
    WHERE workspace_id = %(ws)s AND number = ANY(ARRAY(
        SELECT number FROM (TABLE blocked UNION ALL SELECT number FROM before WHERE blocked_by_ancestor) either
        GROUP BY number HAVING count(*) = 1))
"""
# A task's subtasks all have the same value, so one of them shows whether thousands need to be read.
_OUT_OF_DATE = f"""ARRAY(
    SELECT a.number FROM unnest({{}}) given(number), {_NUMBERED.format("given.number")} a, LATERAL (
        SELECT blocked_by_ancestor FROM tasks WHERE parent = a.number AND workspace_id = %(ws)s
        ORDER BY number LIMIT 1) s
    WHERE s.blocked_by_ancestor <> (a.blocked_by_ancestor OR {_STOPS_SUBTASKS}))"""
DEPENDENTS = "ARRAY(SELECT task FROM dependencies WHERE depends_on = %(number)s AND workspace_id = %(ws)s)"
_REFRESH_THESE = _REFRESH.format("%(numbers)s::int[]")
_REFRESH_BELOW = _REFRESH.format(_OUT_OF_DATE.format("ARRAY[%(number)s::int]"))
_REFRESH_BELOW_EACH = _REFRESH.format(_OUT_OF_DATE.format("%(numbers)s::int[]"))
_REFRESH_BELOW_DEPENDENTS = _REFRESH.format(_OUT_OF_DATE.format(DEPENDENTS))

_ANCESTORS = f"""(WITH RECURSIVE above(number, depth) AS (
        SELECT %(parent)s::int, 1
        UNION ALL SELECT step.parent, depth + 1 FROM above, {_NUMBERED.format("above.number")} step)
    SELECT a.*, depth FROM above, {_NUMBERED.format("above.number")} a)"""


def refresh_from(c: Change, numbers: list[int]) -> None:
    """Call after these tasks were given other parents, subtasks or dependencies."""
    if numbers:
        c.defer(_REFRESH_THESE, numbers=numbers)


def refresh_below(c: Change, task: Task) -> None:
    """Call after the task's state changed, or it went into or out of the trash."""
    c.defer(_REFRESH_BELOW, number=task.number)


def refresh_below_each(c: Change, numbers: list[int]) -> None:
    """Call after these tasks became postponed, or stopped being so."""
    if numbers:
        c.defer(_REFRESH_BELOW_EACH, numbers=numbers)


def refresh_below_dependents(c: Change, task: Task) -> None:
    """Call after the task became done, or stopped being done."""
    c.defer(_REFRESH_BELOW_DEPENDENTS, number=task.number)


def blocking_ancestors(r: Reading, parent: int | None) -> list[Task]:
    """The tasks that keep this parent's subtasks waiting, from the parent upwards. Each has its `depends_on`."""
    return r.all(
        Task,
        f"""SELECT a.*, ARRAY(SELECT depends_on FROM dependencies d WHERE task = a.number AND workspace_id = %(ws)s
                              AND NOT {ON_OWN_SUBTASK}) AS depends_on
            FROM {_ANCESTORS} a WHERE {_STOPS_SUBTASKS} ORDER BY depth""",
        parent=parent,
    )


def with_blockers_above(r: Reading, parents: list[int | None]) -> list[int]:
    """Those of these tasks and their ancestors that have a dependency which is not done."""
    query = f"SELECT number FROM {_ANCESTORS} a WHERE blockers > 0"
    return [number for parent in filter(None, parents) for number in r.values(int, query, parent=parent)]


def is_abandoned(task: Task) -> bool:
    return bool(task.trashed_at) or task.state == State.DROPPED
