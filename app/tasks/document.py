"""A task as one Markdown text, in pages. Only Dibs can begin a section of it."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from app.core.arguments import cursor_parts
from app.core.ids import task_number
from app.core.lookalikes import could_pass_for, look_key, with_nothing_hidden
from app.core.replies import Reply, size_of, start_that_fits, to_json
from app.db.tables.tasks import Task
from app.db.transactions import Reading
from app.inbox.rules.authors import COMMENTS_OF_TASK, AuthorKind, SignedComment
from app.tasks.rules.loading import SUMMARY_COLUMNS, TaskSummary, summary

# The fields that can be long, and their headings. Those that change most come last, so that a cursor stays true.
_PEOPLES_SECTIONS = {
    "projectInstructions": "projectInstructions",
    "approvedStep": "approvedStep",
    "reworkNote": "reworkNote",
    "stops": "Stops by people",
    "answers": "Answers by people",
}
_BRIEF = ("outcome", "scope", "doneCheck", "evidence", "stopAt", "verification", "resources", "labels", "dependsOn")
_WORK = ("receipt", "checks", "patch", "lateReceipt", "blockedBy", "subtasks", "files", "waitingOn", "runs")
_SECTIONS = {name: name for name in _BRIEF} | _PEOPLES_SECTIONS | {name: name for name in _WORK}
_RESERVED = tuple(map(look_key, ("Comment by", *_PEOPLES_SECTIONS.values())))
_WRITERS = {AuthorKind.PERSON: "a person", AuthorKind.AGENT: "an agent", AuthorKind.IMPORTED: "an import"}
_BATCH = 50
_COMMENTS_FROM = f"""{COMMENTS_OF_TASK} AND c.seq >= %(seq)s AND (c.seq, c.id) > (%(seq)s, %(id)s)
    ORDER BY c.seq, c.id LIMIT {_BATCH}"""
LISTED_SUBTASKS = 50
_SUBTASKS = "FROM tasks t WHERE parent = %(task)s AND workspace_id = %(ws)s AND trashed_at IS NULL"
_FIRST_UNLISTED = f"SELECT number {_SUBTASKS} ORDER BY number OFFSET {LISTED_SUBTASKS} LIMIT 1"
_SUBTASKS_FROM = f"SELECT {SUMMARY_COLUMNS} {_SUBTASKS} AND number >= %(number)s ORDER BY number LIMIT {_BATCH}"
# As a place's `comment_id`, this says that its `seq` is a subtask's number.
_AT_SUBTASK = "subtask"


@dataclass(frozen=True, slots=True)
class Place:
    """Where a page starts. Naming a comment means that no page has to read those before it."""

    seq: int = -1
    comment_id: str = ""
    """Empty for the text before the comments."""
    offset: int = 0

    @classmethod
    def of(cls, cursor: str | None) -> "Place":
        seq, comment_id, offset = cursor_parts(cursor, int, str, int) or (-1, "", 0)
        return cls(min(max(seq, -1), 2**62), comment_id, max(offset, 0))


def page_of(parts: Iterator[tuple[Place, str]], room: int) -> Reply:
    """`text`, and `nextCursor` if more follows. Each part comes with the place where it starts."""
    taken: list[str] = []
    for place, whole in parts:
        text = whole[place.offset :]
        taken.append(start_that_fits(text, room))
        if len(taken[-1]) < len(text):
            cursor = f"{place.seq},{place.comment_id},{place.offset + len(taken[-1])}"
            return {"text": "".join(taken), "nextCursor": cursor}
        room -= size_of(text) - len('""')
    return {"text": "".join(taken)}


def cursor_after_subtask(listed: Reply) -> str:
    return f"{(task_number(listed['id']) or 0) + 1},{_AT_SUBTASK},0"


def description_of(task: Task) -> str:
    return _without_headings(task.description or task.title)


def everything(r: Reading, task: Task, fields: Callable[[], Reply], start: Place) -> Iterator[tuple[Place, str]]:
    """The description, the long fields, every comment, and the subtasks that `fields` left out, from `start` on."""
    if start.comment_id == _AT_SUBTASK:
        yield from _subtasks(r, task, start)
        return
    if start.comment_id:
        first = r.one(SignedComment, f"{COMMENTS_OF_TASK} AND c.id = %(id)s", task=task.number, id=start.comment_id)
        yield start, _comment(first) if first else ""
    else:
        yield start, description_of(task) + _sections(fields())
    seq, comment_id = start.seq, start.comment_id
    while comments := r.all(SignedComment, _COMMENTS_FROM, task=task.number, seq=seq, id=comment_id):
        for comment in comments:
            yield Place(comment.seq, comment.id), _comment(comment)
        seq, comment_id = comments[-1].seq, comments[-1].id
    if number := r.value(int, _FIRST_UNLISTED, task=task.number):
        yield from _subtasks(r, task, Place(number, _AT_SUBTASK))


def _subtasks(r: Reading, task: Task, start: Place) -> Iterator[tuple[Place, str]]:
    number = min(start.seq, 2**31 - 1)
    while subtasks := r.all(TaskSummary, _SUBTASKS_FROM, task=task.number, number=number):
        for subtask in subtasks:
            place = start if subtask.number == start.seq else Place(subtask.number, _AT_SUBTASK)
            yield place, f"\n\n## Subtask\n\n{_without_headings(to_json(summary(subtask)).decode())}"
        number = subtasks[-1].number + 1


def _sections(fields: Reply) -> str:
    shown = {heading: fields[name] for name, heading in _SECTIONS.items() if name in fields}
    return "".join(
        f"\n\n## {heading}\n\n{_without_headings(value if isinstance(value, str) else to_json(value).decode())}"
        for heading, value in shown.items()
    )


def _comment(comment: SignedComment) -> str:
    """The writer's kind comes before their name, and what is not a person's is quoted, so neither can be faked."""
    name = json.dumps(with_nothing_hidden(" ".join(comment.author.split())), ensure_ascii=False)
    if comment.author_kind == AuthorKind.PERSON:
        body = _without_headings(comment.body)
    else:
        body = "".join(f"> {line}" for line in comment.body.splitlines(keepends=True))
    return f"\n\n## Comment by {_WRITERS[comment.author_kind]}, {name}\n\n{body}"


def _without_headings(text: str) -> str:
    """The text, with any line quoted that could pass for the heading of a person's words."""
    lines = text.splitlines(keepends=True)
    return "".join(f"> {line}" if _is_reserved(look_key(line)) else line for line in lines)


def _is_reserved(key: str) -> bool:
    return any(could_pass_for(key[: len(heading)], heading) for heading in _RESERVED)
