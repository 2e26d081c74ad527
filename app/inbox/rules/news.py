"""What people have said that a run must hear: answers until the task is finished, and comments once."""

from app.core.replies import Reply, lean
from app.db.tables.history import Comment
from app.db.tables.runs import Item, Run
from app.db.tables.tasks import Task
from app.db.transactions import Change, Reading

# As many as a reply can carry whole. Any beyond come with the next call.
_ANSWERS = 5
_COMMENTS = 3


def answered_questions(r: Reading, task: Task) -> list[Item]:
    """Oldest first. Not an agent's own word on its question, nor an answer from before the task was reopened."""
    if not task.has_answers:
        return []
    return r.all(
        """SELECT * FROM items WHERE task = %(task)s AND workspace_id = %(ws)s AND verdict = 'answer'
           AND retired_at IS NULL ORDER BY seq""",
        task=task.number,
    )


def show_answer(item: Item) -> Reply:
    return lean(
        questionId=item.id,
        question=item.body["question"],
        answer=item.answer,
        by=item.settled_by,
        relayed=bool(item.relayed_by) or None,
        relayedBy=item.relayed_by,
    )


def show_comment(comment: Comment) -> Reply:
    return {"by": comment.author, "body": comment.body, "at": comment.created_at}


def news(c: Change, task: Task, run: Run, *, collect: bool = True) -> Reply:
    """The run's `answers` and new `comments`. Collecting them records that the run has been told."""
    if not run.has_news:
        return {}
    answers = answered_questions(c, task)
    unread_first = sorted(answers, key=lambda item: (item.id in run.collected, -item.seq))
    answers = sorted(unread_first[:_ANSWERS], key=lambda item: item.seq)
    comments = c.all(
        f"""SELECT * FROM comments WHERE task = %(task)s AND workspace_id = %(ws)s AND seq > %(seen)s
            AND run_id IS DISTINCT FROM %(run)s ORDER BY seq LIMIT {_COMMENTS + 1}""",
        task=task.number,
        seen=run.comments_seen,
        run=run.id,
    )
    shown = comments[:_COMMENTS]
    if collect:
        mark_collected(c, run, answers)
        more = bool(answers) or len(comments) > len(shown)
        c.update(Run, run, has_news=more, comments_seen=shown[-1].seq if shown else run.comments_seen)
    return lean(answers=[show_answer(item) for item in answers], comments=[show_comment(each) for each in shown])


def mark_collected(c: Change, run: Run, answers: list[Item]) -> None:
    if fresh := [item.id for item in answers if item.id not in run.collected]:
        c.update(Run, run, collected=[*run.collected, *fresh])


def tell_holder(c: Change, task: Task) -> None:
    """Something was said on the task, so its live run's next renewal must look."""
    if task.run_id:
        c.defer("UPDATE runs SET has_news = true WHERE id = %(id)s", id=task.run_id)
        c.wake(task.run_id)
