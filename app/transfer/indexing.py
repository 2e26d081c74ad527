"""Building the search index from what is stored, after an import or an upgrade, in short turns at the lock."""

from collections.abc import Callable

from app.change import change
from app.claims.receipt import Receipt
from app.core.actors import Caller
from app.db import search_index
from app.db.outbox import Job, handles
from app.db.search_index import PART, Entry
from app.db.tables.history import Comment, Memory
from app.db.tables.runs import Run
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.tasks.rules.indexing import task_words

_AT_ONCE = 250
_OF_TASKS = "WHERE workspace_id = %(ws)s AND {} = ANY(%(numbers)s::int[])"
_TASKS = f"SELECT * FROM tasks {_OF_TASKS.format('number')}"
_COMMENTS = f"SELECT * FROM comments {_OF_TASKS.format('task')}"
_RECEIPTS = f"SELECT * FROM runs {_OF_TASKS.format('task')}"
_EVENTS = f"SELECT seq, task, type, data FROM events {_OF_TASKS.format('task')} AND data IS NOT NULL"
_OLDER_TASKS = f"""SELECT number FROM tasks WHERE workspace_id = %(ws)s AND number < %(below)s::bigint
    ORDER BY number DESC LIMIT {_AT_ONCE}"""
_NEXT_MEMORIES = f"SELECT * FROM memories WHERE workspace_id = %(ws)s AND id > %(after)s ORDER BY id LIMIT {_AT_ONCE}"


def index_tasks(workspace_id: int, numbers: list[int], progress: Callable[[float], None]) -> None:
    """With all that is written on them, as it is now. Safe to repeat."""
    for start in range(0, len(numbers), _AT_ONCE):
        with change(Caller(workspace_id)) as c:
            _rebuild(c, numbers[start : start + _AT_ONCE])
        progress(start / len(numbers))


@handles("reindex")
def reindex(job: Job) -> None:
    """One batch of a workspace, newest tasks first and memory last. Each leaves a job for the next.

    A migration that changes what is indexed starts it. Meanwhile, search answers from the older rows.
    """
    with change(Caller(job.workspace_id)) as c:
        if not job.finish(c):
            return
        below = job.payload.get("below", c.workspace.last_task + 1)
        if numbers := c.values(int, _OLDER_TASKS, below=below):
            _rebuild(c, numbers)
            c.send("reindex", below=numbers[-1])
        elif memories := c.all(Memory, _NEXT_MEMORIES, after=job.payload.get("memory", "")):
            search_index.index_many(c, [("memory", m.id, None, m.trigger or "", m.content) for m in memories])
            c.send("reindex", below=0, memory=memories[-1].id)


def _rebuild(c: Change, numbers: list[int]) -> None:
    entries: list[Entry] = [task_words(task) for task in c.all(Task, _TASKS, numbers=numbers)]
    entries += [("comment", row.id, row.task, "", row.body) for row in c.all(Comment, _COMMENTS, numbers=numbers)]
    for run in c.all(Run, _RECEIPTS, numbers=numbers):
        for ref, receipt in ((run.id, run.receipt), (f"{run.id}{PART}late", run.late_receipt)):
            if receipt:
                entries.append(("receipt", ref, run.task, "", Receipt.model_validate(receipt).searched()))
    entries += search_index.entries_of_events(c.records(_EVENTS, numbers=numbers))
    search_index.unindex_tasks(c, numbers)
    search_index.index_many(c, entries)
