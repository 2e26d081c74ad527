"""Keeping the word index in step with what is written.

Each word is stored behind its workspace and place, as in `7t_invoice`. So a lookup reads nothing of another
workspace, and finds titles without reading bodies. Postgres parses none of it, so no text can make it fail.
"""

from collections.abc import Iterable
from enum import StrEnum

from app.core.ids import hashed
from app.db.tables.history import MEMORY_OF
from app.db.transactions import Change, Reading
from app.db.words import words

NO_TASK = 0
_MOST_BYTES = 800_000  # A tsvector holds 1 MB.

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


def index(c: Change, kind: str, ref: str, task: int | None, heading: str, body: str = "") -> None:
    """Make a task, receipt, comment or memory findable, replacing what was indexed for it before."""
    if kind != "memory":
        c.defer(_ONE, kind=kind, ref=ref, task=task, words=_vector(c, heading, body))
        return
    when, what = words(heading, indexing=True), words(body, indexing=True)
    # It outlives the task that it came from.
    c.defer(_ONE, kind=kind, ref=ref, task=NO_TASK, words=_within_limit(_marked(c, Place.MEMORY, when + what)))
    c.defer("DELETE FROM memory_stems WHERE memory_id = %(ref)s", ref=ref)
    c.defer(_MEMORY_STEMS, ref=ref, trigger=" ".join(when), all=" ".join(when + what))


def index_many(c: Change, entries: Iterable[Entry]) -> None:
    """As `index`, in one statement. Give each ref once."""
    rows = []
    for kind, ref, task, heading, body in entries:
        if kind == "memory":
            index(c, kind, ref, task, heading, body)
        else:
            rows.append((kind, ref, task, _vector(c, heading, body)))
    if rows:
        kinds, refs, tasks, vectors = map(list, zip(*rows, strict=True))
        c.defer(_MANY, kinds=kinds, refs=refs, tasks=tasks, words=vectors)


def unindex_tasks(c: Change, numbers: list[int]) -> None:
    c.defer("DELETE FROM search_texts WHERE workspace_id = %(ws)s AND task = ANY(%(numbers)s::int[])", numbers=numbers)


def unindex_memories(c: Change, ids: list[str]) -> None:
    c.defer(
        f"DELETE FROM search_texts WHERE workspace_id = %(ws)s AND task = {NO_TASK} AND ref = ANY(%(ids)s)", ids=ids
    )


def lexeme(r: Reading, place: Place, word: str) -> str:
    return f"{r.workspace.id}{place}_{word}"


def whole_title(r: Reading, title: str) -> str:
    """One word for the title, so that it is found however many others have all of its words."""
    return lexeme(r, Place.WHOLE_TITLE, hashed(" ".join(words(title))).hex()[:12])


def _vector(r: Reading, heading: str, body: str) -> str:
    title, rest = (words(text, indexing=True) if text else [] for text in (heading, body))
    whole = whole_title(r, heading.partition("\n")[0]) if heading else ""
    return _within_limit(f"{whole} {_marked(r, Place.TITLE, title)} {_marked(r, Place.BODY, rest)}")


def _marked(r: Reading, place: Place, found: list[str]) -> str:
    mark = lexeme(r, place, "")
    return mark + f" {mark}".join(found) if found else ""


def _within_limit(vector: str) -> str:
    return vector if len(vector) * 4 < _MOST_BYTES else vector.encode()[:_MOST_BYTES].decode(errors="ignore")
