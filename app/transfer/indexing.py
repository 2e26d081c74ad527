"""Making imported tasks searchable. It is half of an import's work, so it follows in short turns at the lock."""

from collections.abc import Callable

from app.change import change
from app.claims.receipt import Receipt
from app.core.actors import Caller
from app.db import search_index
from app.tasks.fields import task_words

_AT_ONCE = 250
_OF_TASKS = "WHERE workspace_id = %(ws)s AND {} = ANY(%(numbers)s::int[])"
_TASKS = f"SELECT * FROM tasks {_OF_TASKS.format('number')}"
_COMMENTS = f"SELECT id, task, body FROM comments {_OF_TASKS.format('task')}"
_RECEIPTS = f"SELECT id, task, receipt FROM runs {_OF_TASKS.format('task')} AND receipt IS NOT NULL"


def index_tasks(workspace_id: int, numbers: list[int], progress: Callable[[float], None]) -> None:
    """With their comments and receipts, as they are now. Safe to repeat."""
    for start in range(0, len(numbers), _AT_ONCE):
        batch = numbers[start : start + _AT_ONCE]
        with change(Caller(workspace_id)) as c:
            entries = [task_words(task) for task in c.all(_TASKS, numbers=batch)]
            entries += [("comment", row.id, row.task, "", row.body) for row in c.all(_COMMENTS, numbers=batch)]
            for run in c.all(_RECEIPTS, numbers=batch):
                entries.append(("receipt", run.id, run.task, "", Receipt.model_validate(run.receipt).searched()))
            search_index.index_many(c, entries)
        progress(start / len(numbers))
