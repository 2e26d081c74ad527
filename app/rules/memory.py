"""Decisions and learnings: what a project remembers between runs."""

from app.ids import new_id
from app.replies import Reply, clip, lean
from app.store import search_index
from app.store.tables.history import Memory
from app.store.transactions import Change, Reading
from app.store.words import words

_WORDS_COMPARED = 60
_LATEST_DECISIONS = 3
_BRIEFED_CHARACTERS = 1000

# Without a project, `everywhere` chooses between every project's memory and the workspace's own alone.
_APPLIES = "m.workspace_id = %(ws)s AND (m.project_id IS NULL OR m.project_id = %(project)s OR %(everywhere)s)"
# English stems, so "migrations" meets "migrating", and "the" meets nothing.
_BEARING = f"""
    WITH q AS MATERIALIZED (SELECT array_to_string(ARRAY(
        SELECT quote_literal(stem) FROM unnest(tsvector_to_array(to_tsvector('english', %(about)s))) stem
    ), ' | ') AS any_stem)
    SELECT m.* FROM (
        SELECT ref, ts_rank(words, (SELECT nullif(any_stem, '')::tsquery FROM q)) AS rank FROM search_texts
        WHERE workspace_id = %(ws)s AND task = {search_index.NO_TASK}
          AND words @@ (SELECT nullif(any_stem, '')::tsquery FROM q) ORDER BY rank DESC) s,
    LATERAL (SELECT * FROM memories m WHERE id = s.ref AND {_APPLIES} LIMIT 1) m
    ORDER BY s.rank DESC, m.created_at DESC, m.id OFFSET %(offset)s LIMIT %(limit)s
"""
_LATEST = (
    f"SELECT * FROM memories m WHERE {_APPLIES} {{}} ORDER BY created_at DESC, id OFFSET %(offset)s LIMIT %(limit)s"
)


def remember(
    c: Change, kind: str, content: str, *, trigger: str | None, project_id: str | None, task: int | None
) -> str:
    """Agents learn the same thing again and again, and it is kept once."""
    if same := remembered(c, kind, content, trigger, project_id):
        return same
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
        author=c.actor.name,
        created_at=c.now,
    )
    search_index.index(c, "memory", memory_id, task, trigger or "", content)
    return memory_id


def remembered(r: Reading, kind: str, content: str, trigger: str | None, project_id: str | None) -> str | None:
    memory_id: str | None = r.value(
        """SELECT id FROM memories WHERE workspace_id = %(ws)s AND kind = %(kind)s AND content = %(content)s
           AND project_id IS NOT DISTINCT FROM %(project)s AND trigger IS NOT DISTINCT FROM %(trigger)s LIMIT 1""",
        kind=kind,
        content=content,
        trigger=trigger,
        project=project_id,
    )
    return memory_id


def recall(
    r: Reading, project_id: str | None, about: str | None, limit: int, offset: int = 0, *, everywhere: bool = False
) -> list[Memory]:
    """The project's and the workspace's memories that bear on `about`, best first. Without it, the latest."""
    scope = {"project": project_id, "everywhere": everywhere, "limit": limit, "offset": offset}
    if about is None:
        return r.all(_LATEST.format(""), **scope)
    compared = [word for word in words(about[:2000]) if not (word.isdigit() and len(word) < 3)]
    return r.all(_BEARING, about=" ".join(compared[:_WORDS_COMPARED]), **scope)


def bearing_on(r: Reading, project_id: str | None, about: str, limit: int) -> list[Memory]:
    """What matches, then the latest decisions: those bind a task whatever its words."""
    matches = recall(r, project_id, about, limit)
    decisions = r.all(
        _LATEST.format("AND kind = 'decision'"), project=project_id, everywhere=False, limit=_LATEST_DECISIONS, offset=0
    )
    return list({memory.id: memory for memory in matches + decisions}.values())


def relevant(r: Reading, project_id: str | None, about: str, limit: int) -> list[Reply]:
    """For a briefing. One that is cut carries its id, for `fetch`."""
    return [
        lean(
            kind=memory.kind,
            trigger=memory.trigger,
            content=clip(memory.content, _BRIEFED_CHARACTERS),
            by=memory.author,
            id=memory.id if len(memory.content) > _BRIEFED_CHARACTERS else None,
        )
        for memory in bearing_on(r, project_id, about, limit)
    ]
