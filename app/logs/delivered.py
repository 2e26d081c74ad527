"""A log's `delivered` entries. Any agent can write a log, so their words are taken from what Dibs has stored."""

from app.db.sql import Sql
from app.db.tables.runs import Item, Run
from app.inbox.rules.authors import COMMENTS_OF_TASK, AuthorKind, SignedComment
from app.logs.entries import MAX_CHARACTERS, LogEntry

_COMMENTS = f"{COMMENTS_OF_TASK} AND c.id = ANY(%(ids)s::text[])"
_ANSWERS = """SELECT * FROM items WHERE task = %(task)s AND workspace_id = %(ws)s AND verdict = 'answer'
              AND id = ANY(%(ids)s::text[])"""
_WRITERS = {AuthorKind.PERSON: "", AuthorKind.AGENT: " (an agent)", AuthorKind.IMPORTED: " (imported)"}


def as_stored(sql: Sql, run: Run, entries: list[LogEntry]) -> list[LogEntry]:
    """One whose `call` names no comment or answer of the task is kept as mere output."""
    if not (ids := [entry.call for entry in entries if entry.kind == "delivered"]):
        return entries
    where = {"ws": run.workspace_id, "task": run.task, "ids": ids}
    said = {
        comment.id: (f"{comment.author}’s comment{_WRITERS[comment.author_kind]}", comment.body)
        for comment in sql.all(SignedComment, _COMMENTS, **where)
    }
    for item in sql.all(Item, _ANSWERS, **where):
        relayed = f", relayed by {item.relayed_by}" if item.relayed_by else ""
        said[item.id] = (f"{item.settled_by}’s answer{relayed}", item.answer or "")
    return [_delivered(entry, said.get(entry.call)) if entry.kind == "delivered" else entry for entry in entries]


def _delivered(entry: LogEntry, said: tuple[str, str] | None) -> LogEntry:
    if said is None:
        return LogEntry(kind="output", text=entry.text)
    headline, words = said
    return LogEntry(kind="delivered", text=f"Delivered: {headline}", detail=words[:MAX_CHARACTERS], call=entry.call)
