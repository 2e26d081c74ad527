"""Keeping the word index in step with what is written.

Each word is stored behind its workspace and place, as in `7t_invoice`. So a lookup reads nothing of another
workspace, and finds titles without reading bodies. Postgres parses none of it, so no text can make it fail.
"""

from collections.abc import Iterable, Iterator
from enum import StrEnum

from app.core.ids import hashed
from app.db import event_words, labels
from app.db.sql import Sql, Transaction
from app.db.tables.base import Json
from app.db.tables.history import MEMORY_OF
from app.db.words import words

NO_TASK = 0
PART = "#"
"""A text with too many words for one row goes on in rows whose `ref` ends in #1, #2 and so on."""
_WORDS_IN_A_ROW = 5000  # A tsvector holds 1 MB, and a word can take 180 bytes.

Entry = tuple[str, str, int | None, str, str]
"""The arguments of `index`: kind, ref, task, heading and body. A heading's first line is its title."""


class Place(StrEnum):
    TITLE = "t"
    WHOLE_TITLE = "w"
    BODY = "b"
    MEMORY = "m"


_UPSERT = """INSERT INTO search_texts (workspace_id, kind, ref, task, words) {}
             ON CONFLICT (workspace_id, task, ref) DO UPDATE SET words = excluded.words"""
_ONE = _UPSERT.format("VALUES (%(ws)s, %(kind)s, %(ref)s, %(task)s, %(words)s::tsvector)")
_TASK = f"""WITH {labels.COPY_OF_ONE_TASK}, old_parts AS (
    DELETE FROM search_texts WHERE workspace_id = %(ws)s AND task = %(task)s
    AND ref > %(ref)s AND ref < %(ref)s || '{PART}~') {_ONE}"""
# English stems, so "migrations" meets "migrating", and "the" meets nothing.
STEMS = "tsvector_to_array(to_tsvector('english', %({})s::text))"
_MEMORY_STEMS = f"""INSERT INTO memory_stems (memory_id, stem, workspace_id, scope, in_trigger, created_at)
    SELECT id, stem, workspace_id, {MEMORY_OF}, stem = ANY({STEMS.format("trigger")}), created_at
    FROM memories, unnest({STEMS.format("all")}) stem WHERE id = %(ref)s"""
_MANY = _UPSERT.format(
    """SELECT %(ws)s, kind, ref, task, words::tsvector
       FROM unnest(%(kinds)b::text[], %(refs)b::text[], %(tasks)b::int[], %(words)b::text[])
           AS e(kind, ref, task, words)"""
)


def index(c: Transaction, kind: str, ref: str, task: int | None, heading: str, body: str = "") -> None:
    """Make a text findable, replacing what was indexed for it before. Write a task's row first."""
    if kind == "memory":
        _index_memory(c, ref, heading, body)
        return
    for part_ref, vector in _rows(c, ref, heading, body):
        statement = _TASK if kind == "task" and part_ref == ref else _ONE
        c.defer(statement, kind=kind, ref=part_ref, task=task, words=vector)


def index_many(c: Transaction, entries: Iterable[Entry]) -> None:
    """As `index`, in few statements. Give each ref once."""
    rows = []
    for kind, ref, task, heading, body in entries:
        if kind == "memory":
            _index_memory(c, ref, heading, body)
        elif task is not None:
            rows += [(kind, part_ref, task, vector) for part_ref, vector in _rows(c, ref, heading, body)]
    if rows:
        kinds, refs, tasks, vectors = map(list, zip(*rows, strict=True))
        c.defer(_MANY, kinds=kinds, refs=refs, tasks=tasks, words=vectors)
    if numbers := [task for kind, _, task, _ in rows if kind == "task"]:
        labels.copy_from_tasks(c, numbers)


def entries_of_events(events: Iterable[Json]) -> Iterator[Entry]:
    """For those on a task in which something was said."""
    for event in events:
        if event["task"] and (said := event_words.said_in(event["type"], event["data"])):
            yield event_words.kind_of(event["type"]), f"{event_words.REF}{event['seq']}", event["task"], "", said


def _index_memory(c: Transaction, memory_id: str, trigger: str, content: str) -> None:
    when, what = words(trigger, indexing=True), words(content, indexing=True)
    # It outlives the task that it came from.
    c.defer(_ONE, kind="memory", ref=memory_id, task=NO_TASK, words=_marked(c, Place.MEMORY, when + what))
    c.defer("DELETE FROM memory_stems WHERE memory_id = %(ref)s", ref=memory_id)
    c.defer(_MEMORY_STEMS, ref=memory_id, trigger=" ".join(when), all=" ".join(when + what))


def unindex_tasks(c: Transaction, numbers: list[int]) -> None:
    c.defer("DELETE FROM search_texts WHERE workspace_id = %(ws)s AND task = ANY(%(numbers)s::int[])", numbers=numbers)


def unindex_memories(c: Transaction, ids: list[str]) -> None:
    c.defer(
        f"DELETE FROM search_texts WHERE workspace_id = %(ws)s AND task = {NO_TASK} AND ref = ANY(%(ids)s)", ids=ids
    )


def lexeme(r: Sql, place: Place, word: str) -> str:
    return f"{r.known['ws']}{place}_{word}"


def whole_title(r: Sql, title: str) -> str:
    """One word for the title, so that it is found however many others have all of its words."""
    return lexeme(r, Place.WHOLE_TITLE, hashed(" ".join(words(title))).hex()[:12])


def _rows(r: Sql, ref: str, heading: str, body: str) -> list[tuple[str, str]]:
    """Each row's ref and tsvector. The first has the heading."""
    found = words(body, indexing=True)
    rows = [
        (f"{ref}{PART}{part}" if part else ref, _marked(r, Place.BODY, found[start : start + _WORDS_IN_A_ROW]))
        for part, start in enumerate(range(0, len(found) or 1, _WORDS_IN_A_ROW))
    ]
    if heading:
        title = _marked(r, Place.TITLE, words(heading, indexing=True))
        whole = whole_title(r, heading.partition("\n")[0])
        rows[0] = ref, f"{whole} {title} {rows[0][1]}"
    return rows


def _marked(r: Sql, place: Place, found: list[str]) -> str:
    mark = lexeme(r, place, "")
    return mark + f" {mark}".join(found) if found else ""
