"""Deleting trashed tasks for good. Their history stays, and their ids are never given again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from app.change import change
from app.core.actors import Caller, Scope
from app.core.arguments import TaskId, WriteArgs
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.refusals import invalid
from app.core.replies import Reply
from app.db.events import EventType
from app.db.outbox import chore
from app.db.sql import database
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.tasks.rules.loading import load_task
from app.tasks.rules.writing import delete_tasks

TRASH_KEEPS = timedelta(days=30)
_AT_ONCE = 500  # The sweep lets go of the workspace between batches.

_TRASHED = "SELECT number, title FROM tasks WHERE workspace_id = %(ws)s AND trashed_at <= %(before)s"
_REFERRING = """
    SELECT * FROM (
        SELECT number, parent AS purged, 'parentId' AS field FROM tasks
        WHERE workspace_id = %(ws)s AND parent = ANY(%(numbers)s::int[])
        UNION ALL SELECT task, depends_on, 'dependsOn' FROM dependencies
        WHERE workspace_id = %(ws)s AND depends_on = ANY(%(numbers)s::int[])) r
    WHERE number <> ALL(%(numbers)s::int[]) ORDER BY number, purged
"""


@dataclass(frozen=True, slots=True)
class _Trashed:
    number: int
    title: str


@dataclass(frozen=True, slots=True)
class _Link:
    number: int
    purged: int
    field: str


class PurgeTask(WriteArgs):
    id: TaskId


@operation(Scope.PERSON, "DELETE /tasks/{id}", tool=False, destructive=True)
def purge_task(c: Change, args: PurgeTask) -> Reply:
    """Delete a trashed task now, with its runs and comments."""
    task = load_task(c, args.id)
    if not task.trashed_at:
        raise invalid("id", f"{task_id(task.number)} is not in the trash.", "Trash it first, with trash_task.")
    return {"id": task_id(task.number), "purged": _purge(c, [task])}


@operation(Scope.PERSON, "DELETE /trash", tool=False, destructive=True)
def empty_trash(c: Change, args: WriteArgs) -> Reply:
    """Delete every trashed task now."""
    return {"purged": _purge(c, c.all(_Trashed, _TRASHED, before=c.now))}


@chore
def purge_old_trash() -> None:
    """Purge, in every workspace, what has been in the trash for 30 days. Safe to run twice at once."""
    with database() as sql:
        due = sql.values(
            int, "SELECT DISTINCT workspace_id FROM tasks WHERE trashed_at <= dibs_now() - %(t)s", t=TRASH_KEEPS
        )
    for workspace_id in due:
        purged = _AT_ONCE
        while purged == _AT_ONCE:
            with change(Caller(workspace_id)) as c:
                purged = _purge(c, c.all(_Trashed, f"{_TRASHED} LIMIT {_AT_ONCE}", before=c.now - TRASH_KEEPS))


def _purge(c: Change, tasks: Sequence[Task | _Trashed]) -> int:
    numbers = [task.number for task in tasks]
    lost: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for link in c.all(_Link, _REFERRING, numbers=numbers):
        lost[link.number][link.field].append(task_id(link.purged))
    c.defer("UPDATE memories SET task = NULL WHERE workspace_id = %(ws)s AND task = ANY(%(n)s::int[])", n=numbers)
    orphans = {number for number, cleared in lost.items() if "parentId" in cleared}
    delete_tasks(c, numbers, orphans=orphans, dependents=lost.keys() - orphans)
    for task in tasks:
        c.event(EventType.PURGED, task.number, title=task.title)
    for number, cleared in lost.items():
        c.event(EventType.UNLINKED, number, cleared=cleared, reason="purged")
    return len(tasks)
