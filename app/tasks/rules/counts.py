"""A task's counts of blockers and open subtasks, which keep it out of the queue. Only `writing` changes them."""

from collections.abc import Collection, Iterator, Set
from contextlib import contextmanager

from app.db.transactions import Change
from app.tasks.rules.ancestors import DEPENDENTS

_THESE = "%(numbers)s::int[]"
_COUNT_BLOCKERS = """
    UPDATE tasks t SET blockers = (
        SELECT count(*) FROM dependencies d, LATERAL (
            SELECT state FROM tasks WHERE workspace_id = d.workspace_id AND number = d.depends_on LIMIT 1) b
        WHERE d.task = t.number AND d.workspace_id = t.workspace_id AND b.state <> 'done')
    WHERE t.workspace_id = %(ws)s AND t.number = ANY({})
"""
_BLOCKERS_OF_THESE = _COUNT_BLOCKERS.format(_THESE)
_BLOCKERS_OF_DEPENDENTS = _COUNT_BLOCKERS.format(DEPENDENTS)
# A parent may have thousands of subtasks, so its count is adjusted by those that change, and never counted afresh.
_ADJUST_PARENTS = f"""
    WITH open AS MATERIALIZED (
        SELECT parent, count(*) AS count FROM tasks
        WHERE workspace_id = %(ws)s AND number = ANY({_THESE})
          AND coalesce(finished_at, trashed_at, archived_at) IS NULL GROUP BY parent)
    UPDATE tasks t SET open_subtasks = open_subtasks + %(sign)s::int * open.count FROM open
    WHERE t.workspace_id = %(ws)s AND t.number = open.parent AND t.number = ANY(ARRAY(SELECT parent FROM open))
"""
_READ_BY_ADJUST_PARENTS = {"parent", "finished_at", "trashed_at", "archived_at"}


def count_afresh(c: Change) -> None:
    """For the whole workspace."""
    mine = "workspace_id = %(ws)s"
    c.defer(f"UPDATE tasks SET blockers = 0, open_subtasks = 0 WHERE {mine} AND (blockers <> 0 OR open_subtasks <> 0)")
    count_blockers(c, c.values(int, f"SELECT DISTINCT task FROM dependencies WHERE {mine}"))
    add_to_parents(c, c.values(int, f"SELECT number FROM tasks WHERE {mine} AND parent IS NOT NULL"))


def count_blockers(c: Change, numbers: Collection[int]) -> None:
    if numbers:
        c.defer(_BLOCKERS_OF_THESE, numbers=list(numbers))


def count_blockers_of_dependents(c: Change, number: int) -> None:
    c.defer(_BLOCKERS_OF_DEPENDENTS, number=number)


def add_to_parents(c: Change, numbers: Collection[int]) -> None:
    """For tasks that their parents have not counted yet."""
    _adjust_parents(c, numbers, 1)


@contextmanager
def keeping_subtask_counts(c: Change, numbers: Collection[int], fields: Set[str]) -> Iterator[None]:
    """Wrap a write to these fields: each task is subtracted from its parent's count before, and added again after."""
    affected = numbers if fields & _READ_BY_ADJUST_PARENTS else []
    _adjust_parents(c, affected, -1)
    yield
    _adjust_parents(c, affected, 1)


def _adjust_parents(c: Change, numbers: Collection[int], sign: int) -> None:
    if numbers:
        c.defer(_ADJUST_PARENTS, numbers=list(numbers), sign=sign)
