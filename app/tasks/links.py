"""Links between tasks. A task waits for what it and its ancestors depend on, and a parent for its subtasks."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from app.core.ids import task_id
from app.core.refusals import Code, Refusal, invalid, not_found
from app.core.replies import clip
from app.db.transactions import Change
from app.tasks.rules.ancestors import ON_OWN_SUBTASK

# What `r.number` waits for. A positive number stands for a task being done, and a negative one for its subtasks being
# free to start.
_WAITS_FOR = f"""
    SELECT depends_on AS number FROM dependencies d WHERE task = abs(r.number) AND workspace_id = %(ws)s
        AND (r.number > 0 OR NOT {ON_OWN_SUBTASK})
    UNION ALL SELECT number FROM tasks WHERE parent = r.number AND workspace_id = %(ws)s
    UNION ALL SELECT -parent FROM (
        SELECT parent FROM tasks WHERE workspace_id = %(ws)s AND number = abs(r.number) LIMIT 1) t WHERE parent > 0
    OFFSET 0"""
# Only a task that something waits for can be on a loop. The links come back only if they lead to one of these tasks.
_REACHED = f"""
    WITH RECURSIVE reached(waiter, number) AS (
        SELECT 0, changed FROM unnest(%(numbers)s::int[]) changed WHERE coalesce(
            (SELECT task FROM dependencies WHERE depends_on = changed AND workspace_id = %(ws)s LIMIT 1),
            (SELECT parent FROM tasks WHERE workspace_id = %(ws)s AND number = changed),
            (SELECT min(number) FROM tasks WHERE parent = changed AND workspace_id = %(ws)s)) IS NOT NULL
        UNION
        SELECT r.number, next.number FROM reached r, LATERAL ({_WAITS_FOR}) next)
    SELECT * FROM reached WHERE waiter <> 0
        AND EXISTS (SELECT FROM reached WHERE waiter <> 0 AND abs(number) = ANY(%(numbers)s::int[]))
"""


@dataclass
class _Link:
    waiter: int
    number: int


@dataclass
class _Linked:
    number: int
    repeat: str | None


def require_tasks(c: Change, numbers: Collection[int], field: str) -> None:
    """For the tasks that another names as its parent or dependencies."""
    if not numbers:
        return
    query = "SELECT number, repeat FROM tasks WHERE workspace_id = %(ws)s AND number = ANY(%(numbers)s::int[])"
    found = c.all(_Linked, query, numbers=list(numbers))
    if missing := set(numbers) - {task.number for task in found}:
        raise not_found(field, f"There is no task {task_id(min(missing))}.", f"Correct {field} and resend.")
    if template := next((task.number for task in found if task.repeat), None):
        raise invalid(field, f"{task_id(template)} repeats, so it is never done.", "Name one of its copies instead.")


def refuse_own_dependency(number: int, depends_on: Collection[int]) -> None:
    """Call before writing: the table cannot hold this shortest of loops."""
    if number in depends_on:
        raise _cycle([number, number])


def refuse_cycles(c: Change, numbers: Collection[int]) -> None:
    """Call after writing these tasks' links: a loop, of either kind of link or both, would wait for ever."""
    waits_for = defaultdict(list)
    for row in c.all(_Link, _REACHED, numbers=list(numbers)):
        waits_for[row.waiter].append(row.number)
    try:
        TopologicalSorter(waits_for).prepare()
    except CycleError as error:
        raise _cycle(error.args[1][::-1]) from None


def _cycle(loop: list[int]) -> Refusal:
    ids = [task_id(abs(number)) for number in loop]
    return Refusal(
        Code.DEPENDENCY_CYCLE,
        f"These tasks would wait for each other: {clip(' → '.join(ids), 300)}.",
        "Remove one link. A parent waits for its subtasks, and they wait for whatever it depends on.",
        cycle=ids,
    )
