"""Deleting trashed tasks for good. Their history stays, and their ids are never given again."""

from collections import defaultdict
from datetime import timedelta

from app.change import change
from app.core.actors import Caller, Scope
from app.core.arguments import TaskId, WriteArgs
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.refusals import invalid
from app.core.replies import Reply
from app.db import search_index
from app.db.events import EventType
from app.db.outbox import chore
from app.db.sql import database
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.tasks.rules.loading import load_task
from app.tasks.rules.placing import recount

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
    return {"purged": _purge(c, c.all(_TRASHED, before=c.now))}


@chore
def purge_old_trash() -> None:
    """Purge, in every workspace, what has been in the trash for 30 days. Safe to run twice at once."""
    with database() as sql:
        due = sql.all("SELECT DISTINCT workspace_id FROM tasks WHERE trashed_at <= dibs_now() - %(t)s", t=TRASH_KEEPS)
    for row in due:
        purged = _AT_ONCE
        while purged == _AT_ONCE:
            with change(Caller(row.workspace_id)) as c:
                purged = _purge(c, c.all(f"{_TRASHED} LIMIT {_AT_ONCE}", before=c.now - TRASH_KEEPS))


def _purge(c: Change, tasks: list[Task]) -> int:
    numbers = [task.number for task in tasks]
    lost: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for link in c.all(_REFERRING, numbers=numbers):
        lost[link.number][link.field].append(task_id(link.purged))
    c.defer(
        """UPDATE tasks SET version = version + 1, updated_at = %(now)s,
               parent = CASE WHEN parent <> ALL(%(numbers)s::int[]) THEN parent END
           WHERE workspace_id = %(ws)s AND number = ANY(%(referring)s::int[])""",
        numbers=numbers,
        referring=list(lost),
    )
    c.defer("UPDATE memories SET task = NULL WHERE workspace_id = %(ws)s AND task = ANY(%(n)s::int[])", n=numbers)
    c.defer("DELETE FROM tasks WHERE workspace_id = %(ws)s AND number = ANY(%(n)s::int[])", n=numbers)
    search_index.unindex_tasks(c, numbers)
    recount(c, lost)
    for task in tasks:
        c.event(EventType.PURGED, task.number, title=task.title)
    for number, cleared in lost.items():
        c.event(EventType.UNLINKED, number, cleared=cleared, reason="purged")
    return len(tasks)
