"""What is delivered to a run: answers until the task is finished, and each comment once.

A person's answer or comment counts as handed over only when a reply carried all of it. Then its id is in the run's
`collected`. Other comments are passed on in order, as far as `comments_seen`.
"""

from collections.abc import Collection, Iterable

from app.core.replies import MAX_CHARACTERS, Reply, lean, size_of
from app.db.tables.runs import Item, Run
from app.db.tables.tasks import Task
from app.db.transactions import Change, Reading
from app.inbox.rules.authors import BY_A_PERSON, COMMENTS_OF_TASK, SignedComment, show_comment

# Leaves room for the other fields of the reply.
NEWS_CHARACTERS = MAX_CHARACTERS - 500
# The event at which a person last took the work as it was. What they said before it has been met.
LAST_ACCEPTANCE = """(SELECT coalesce(max(seq), 0) FROM events
    WHERE task = %(task)s AND workspace_id = %(ws)s AND type IN ('accepted', 'marked_done'))"""
REPEATED_ANSWERS = 5
_PEOPLES_COMMENTS = 50
_OTHER_COMMENTS = 3

_UNREAD_FROM_PEOPLE = f"""{COMMENTS_OF_TASK} AND {BY_A_PERSON} AND c.seq > {LAST_ACCEPTANCE}
    AND c.run_id IS DISTINCT FROM %(run)s AND c.id NOT IN (SELECT unnest(%(collected)s::text[]))
    ORDER BY c.seq, c.id LIMIT %(limit)s"""
_NEW_FROM_OTHERS = f"""{COMMENTS_OF_TASK} AND NOT {BY_A_PERSON} AND c.seq > %(seen)s
    AND c.run_id IS DISTINCT FROM %(run)s ORDER BY c.seq LIMIT {_OTHER_COMMENTS + 1}"""


def answered_questions(r: Reading, task: Task) -> list[Item]:
    """Oldest first. Not an agent's own word on its question, nor an answer from before the task was reopened."""
    if not task.has_answers:
        return []
    return r.all(
        Item,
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


def unread_comments(r: Reading, run: Run, limit: int) -> list[SignedComment]:
    """People's comments that the run was never handed whole, oldest first."""
    return r.all(SignedComment, _UNREAD_FROM_PEOPLE, task=run.task, run=run.id, collected=run.collected, limit=limit)


def news(c: Change, task: Task, run: Run, *, only_count: Collection[str] | None = None) -> Reply:
    """As many `answers` and new `comments` as one reply can carry whole. The rest come with the next call.

    They count as handed over. A hook fetches them before its model sees them, so it names those in `only_count`.
    """
    if not run.has_news:
        return {}
    from_others = c.ahead(SignedComment, _NEW_FROM_OTHERS, task=task.number, seen=run.comments_seen, run=run.id)
    unread = unread_comments(c, run, _PEOPLES_COMMENTS + 1)
    answers = answered_questions(c, task)

    parcel = _ReplyRoom()
    parcel.add((item.id, show_answer(item)) for item in answers if item.id not in run.collected)
    parcel.add((comment.id, show_comment(comment)) for comment in unread[:_PEOPLES_COMMENTS])
    parcel.add((comment.id, show_comment(comment)) for comment in from_others()[:_OTHER_COMMENTS])
    parcel.add((item.id, show_answer(item)) for item in reversed(answers[-REPEATED_ANSWERS:]))
    comments = sorted(unread + from_others(), key=lambda comment: comment.seq)
    # One that no reply can carry whole goes alone, to be cut and fetched.
    sent = parcel.ids or {comment.id for comment in comments[:1]}
    counted = sent if only_count is None else sent.intersection(only_count)

    mark_collected(c, run, counted & parcel.ids & ({item.id for item in answers} | {each.id for each in unread}))
    seen = max((comment.seq for comment in from_others() if comment.id in counted), default=run.comments_seen)
    more = bool(answers) or any(comment.id not in counted & parcel.ids for comment in comments)
    c.update(Run, run, has_news=more, comments_seen=seen)
    return lean(
        answers=[show_answer(item) for item in answers if item.id in sent],
        comments=[show_comment(comment) for comment in comments if comment.id in sent],
    )


class _ReplyRoom:
    """The ids of the entries that fit whole in one reply."""

    def __init__(self) -> None:
        self.ids: set[str] = set()
        self._room = NEWS_CHARACTERS

    def add(self, entries: Iterable[tuple[str, Reply]]) -> None:
        """In order, up to the first that must wait for the next reply."""
        for entry_id, entry in entries:
            size = size_of(entry) + len(",")
            if entry_id in self.ids or size > NEWS_CHARACTERS:
                continue
            if size > self._room:
                return
            self.ids.add(entry_id)
            self._room -= size


def mark_collected(c: Change, run: Run, ids: Iterable[str]) -> None:
    """The run has been handed these answers or comments whole."""
    if fresh := sorted(set(ids).difference(run.collected)):
        c.update(Run, run, collected=[*run.collected, *fresh])


def flag_news_for_run(c: Change, task: Task) -> None:
    """Make the live run's next renewal look for new answers and comments."""
    if task.run_id:
        c.defer("UPDATE runs SET has_news = true WHERE id = %(id)s", id=task.run_id)
        c.wake(task.run_id)
