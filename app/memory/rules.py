"""Decisions and learnings: what a project remembers between runs."""

from dataclasses import dataclass

from app.core.ids import new_id
from app.core.replies import Reply, clip, lean
from app.db import search_index
from app.db.enums import MemoryKind
from app.db.search_index import STEMS
from app.db.tables.history import MEMORY_OF, Memory
from app.db.transactions import Change, Reading
from app.db.words import words

_WORDS_COMPARED = 60
_LATEST_DECISIONS = 3
_BRIEFED_CHARACTERS = 1000
# For each of a task's words, only so many memories of its project and of the workspace are weighed: those with the
# word in their trigger, then the latest. So a start costs no more as memory grows. Its title's words get the most.
_LEADING_WORDS = 8
_FOR_A_LEADING_WORD = 200
_FOR_ANOTHER = 20

_SAME = """SELECT id FROM memories WHERE workspace_id = %(ws)s AND kind = %(kind)s AND content = %(content)s
    AND md5(content) = md5(%(content)s)
    AND project_id IS NOT DISTINCT FROM %(project)s AND trigger IS NOT DISTINCT FROM %(trigger)s LIMIT 1"""
_HERE = "(VALUES (''), (%(project)s::text)) scopes(name)"
_EVERYWHERE = "(SELECT '' UNION ALL SELECT id FROM projects WHERE workspace_id = %(ws)s) scopes(name)"
_PAGE = "m.created_at DESC, m.id OFFSET %(offset)s LIMIT %(limit)s"
_LATEST_ANYWHERE = f"SELECT * FROM memories m WHERE workspace_id = %(ws)s ORDER BY {_PAGE}"
_NEWEST = f"""SELECT m.* FROM {_HERE}, LATERAL (
    SELECT * FROM memories WHERE workspace_id = %(ws)s AND {MEMORY_OF} = name {{}}
    ORDER BY created_at DESC, id LIMIT {{}}) m ORDER BY """
_LATEST = _NEWEST.format("", "%(offset)s::bigint + %(limit)s") + _PAGE
_DECIDED = _NEWEST.format("AND kind = 'decision'", _LATEST_DECISIONS) + f"m.created_at DESC LIMIT {_LATEST_DECISIONS}"


def _ranked(scopes: str, most: str, page: str) -> str:
    """A shared word counts for more in a trigger, and for less the more memories have it."""
    best_first = "ORDER BY rank DESC, at DESC, memory_id"
    # The subselect hides the words from the planner, which would otherwise plan this anew for every start.
    # OFFSET 0 has `most` worked out once for a word, and not again for each memory.
    return f"""SELECT m.*, cut FROM (
        SELECT memory_id, max(created_at) AS at, bool_or(bool_or(having_it >= most)) OVER () AS cut,
            sum((1 + 1.5::float * in_trigger::int)
                / ln(2 + CASE WHEN having_it >= most THEN {_FOR_A_LEADING_WORD} ELSE having_it END)) AS rank
        FROM unnest((SELECT {STEMS.format("about")})) word, LATERAL (SELECT {most} AS most OFFSET 0) allowed,
        LATERAL (
            SELECT memory_id, created_at, in_trigger, count(*) OVER () AS having_it FROM {scopes}, LATERAL (
                SELECT * FROM memory_stems WHERE workspace_id = %(ws)s AND stem = word AND scope = name
                ORDER BY in_trigger DESC, created_at DESC LIMIT most) s) weighed
        GROUP BY memory_id {best_first} {page}
    ) best, LATERAL (SELECT * FROM memories WHERE id = memory_id LIMIT 1) m {best_first}"""


_BEARING = _ranked(
    _HERE,
    f"""CASE WHEN (SELECT {STEMS.format("leading")}) @> ARRAY[word]
        THEN {_FOR_A_LEADING_WORD} ELSE {_FOR_ANOTHER} END""",
    "LIMIT (SELECT %(limit)s::bigint)",
)


@dataclass(frozen=True, slots=True)
class _Match:
    memory: Memory
    cut: bool


def remember(
    c: Change, kind: MemoryKind, content: str, *, trigger: str | None, project_id: str | None, task: int | None
) -> tuple[str, bool]:
    """Its id, and whether it is new: agents learn the same thing again and again, and it is kept once."""
    if same := c.value(str, _SAME, kind=kind, content=content, trigger=trigger, project=project_id):
        return same, False
    memory_id = new_id("m")
    c.insert(
        Memory,
        id=memory_id,
        workspace_id=c.workspace.id,
        project_id=project_id,
        task=task,
        kind=kind,
        trigger=trigger,
        content=content,
        by_person=c.actor.is_person,
        author=c.actor.name,
        created_at=c.now,
    )
    search_index.index(c, "memory", memory_id, task, trigger or "", content)
    return memory_id, True


def author_kind(memory: Memory) -> str:
    return "person" if memory.by_person else "agent"


def recall(
    r: Reading, project_id: str | None, about: str | None, limit: int, offset: int = 0, *, everywhere: bool = False
) -> list[Memory]:
    """The project's and the workspace's memories that bear on `about`, best first. Without it, the latest."""
    page = {"project": project_id, "limit": limit, "offset": offset}
    if about is None:
        return r.all(Memory, _LATEST_ANYWHERE if everywhere else _LATEST, **page)
    matching = _ranked(_EVERYWHERE if everywhere else _HERE, "NULL::int", "OFFSET %(offset)s LIMIT %(limit)s")
    return r.all(Memory, matching, about=" ".join(_compared(about)), **page)


def _compared(about: str) -> list[str]:
    return [word for word in words(about[:2000]) if not (word.isdigit() and len(word) < 3)][:_WORDS_COMPARED]


def memories_about(r: Reading, project_id: str | None, about: str, limit: int) -> tuple[list[Memory], bool]:
    """What matches, then the latest decisions, which bind a task whatever its words. Also whether more may match."""
    compared = _compared(about)
    leading = " ".join(compared[:_LEADING_WORDS])
    matches = r.ahead(_Match, _BEARING, about=" ".join(compared), leading=leading, project=project_id, limit=limit)
    decisions = r.all(Memory, _DECIDED, project=project_id)
    found = [match.memory for match in matches()] + decisions
    return list({memory.id: memory for memory in found}.values()), any(match.cut for match in matches())


def relevant(r: Reading, project_id: str | None, about: str, limit: int) -> list[Reply]:
    """For a briefing. One that is cut carries its id, for `fetch`."""
    return [
        lean(
            kind=memory.kind,
            trigger=memory.trigger,
            content=clip(memory.content, _BRIEFED_CHARACTERS),
            by=memory.author,
            byKind=author_kind(memory),
            id=memory.id if len(memory.content) > _BRIEFED_CHARACTERS else None,
        )
        for memory in memories_about(r, project_id, about, limit)[0]
    ]
