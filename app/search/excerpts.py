"""Showing where a task matched, when it was not in its title."""

from dataclasses import dataclass

from app.core.replies import clip
from app.db import event_words
from app.db.search_index import PART, Place
from app.db.tables.base import Json
from app.db.transactions import Reading
from app.db.words import fold
from app.search.terms import query_for
from app.tasks.rules.loading import BRIEF

_LENGTH = 160

_STRINGS_OF_RECEIPTS = """array_to_string(ARRAY(SELECT each #>> '{}' FROM jsonb_path_query(
    jsonb_build_array(receipt - 'learnings', late_receipt), 'strict $.** ? (@.type() == "string")') each), ' ')"""
# For each task, the text with most of the words: its description, if that has as many as any other.
_BEST_TEXTS = f"""SELECT n AS task, kind, e.type, e.data, CASE kind
        WHEN 'task' THEN (SELECT concat_ws(' ', description, {", ".join(BRIEF)}) FROM tasks
                          WHERE workspace_id = %(ws)s AND number = n)
        WHEN 'comment' THEN (SELECT body FROM comments WHERE id = source)
        WHEN 'receipt' THEN (SELECT {_STRINGS_OF_RECEIPTS} FROM runs WHERE id = source) END AS text
    FROM unnest((SELECT %(numbers)s::int[])) n, LATERAL (
        SELECT kind, split_part(ref, '{PART}', 1) AS source FROM search_texts WHERE workspace_id = %(ws)s AND task = n
        ORDER BY (SELECT count(*) FROM unnest((SELECT %(queries)s::text[]::tsquery[])) q WHERE words @@ q) DESC,
            kind <> 'task', ref LIMIT 1) best
    LEFT JOIN LATERAL (SELECT type, data FROM events WHERE workspace_id = %(ws)s
        AND seq = substring(source FROM '^{event_words.REF}([0-9]+)$')::bigint LIMIT 1) e ON true"""


@dataclass(frozen=True, slots=True)
class Excerpt:
    found_in: str
    text: str


@dataclass(frozen=True, slots=True)
class _Text:
    task: int
    kind: str
    text: str | None
    type: str | None
    data: Json | None


def excerpts(r: Reading, numbers: list[int], terms: list[str]) -> dict[int, Excerpt]:
    if not numbers:
        return {}
    rows = r.all(_Text, _BEST_TEXTS, numbers=numbers, queries=[query_for(r, term, Place.BODY) for term in terms])
    return {
        row.task: Excerpt("description" if row.kind == "task" else row.kind, around(text, terms))
        for row in rows
        if (text := row.text or event_words.said_in(row.type or "", row.data))
    }


def around(text: str, terms: list[str]) -> str:
    """The part of the text where the first of the terms is."""
    folded = fold(text)
    at = min((folded.find(term) for term in terms if term in folded), default=0)
    start = max(0, at * len(text) // max(1, len(folded)) - _LENGTH // 4)  # Folding may change the length a little.
    start = text.rfind(" ", max(0, start - 20), start) + 1 or (start if start > 20 else 0)
    return clip(("…" if start else "") + " ".join(text[start : start + 4 * _LENGTH].split()), _LENGTH)
