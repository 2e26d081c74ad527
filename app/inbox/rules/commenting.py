"""Writing a comment. A person's must reach the task's run, or its receipt stops for review."""

from app.core.ids import new_id
from app.db.enums import State
from app.db.tables.history import Comment
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.inbox.rules.news import flag_news_for_run


def write_comment(c: Change, task: Task, body: str, run_id: str | None = None) -> Comment:
    """The caller records the event."""
    comment = c.insert(
        Comment,
        id=new_id("c"),
        workspace_id=task.workspace_id,
        task=task.number,
        seq=c.next_seq,
        run_id=run_id,
        author_id=c.actor.self_id,
        author=c.actor.name,
        body=body,
        created_at=c.now,
    )
    flag_news_for_run(c, task)
    c.index_at_commit(("comment", comment.id, task.number, "", body))
    return comment


def tell_run_of_change(c: Change, task: Task, change: str) -> None:
    """A run has only the briefing that it started with, so what a person changes meanwhile reaches it as a comment."""
    if c.actor.is_person and (task.run_id or task.state in (State.VERIFYING, State.LANDING)):
        write_comment(c, task, change)


def as_reworded(name: str, text: str | None) -> str:
    return f"Changed {name} to:\n\n{text}" if text else f"Removed {name}."
