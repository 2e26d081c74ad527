"""What search knows of a task."""

from app.core.ids import task_id
from app.db import search_index
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.tasks.rules.loading import BRIEF

SEARCHED = {"title", "labels", "source_key", "description", *BRIEF}


def task_words(task: Task) -> search_index.Entry:
    heading = "\n".join([task.title, *task.labels, task.source_key or ""])
    body = "\n".join(getattr(task, name) or "" for name in ("description", *BRIEF))
    return "task", task_id(task.number), task.number, heading, body


def index_task(c: Change, task: Task) -> None:
    search_index.index(c, *task_words(task))
