"""Decisions and learnings: what a project remembers between runs."""

from app.ids import new_id
from app.replies import Reply, clip, lean
from app.store import search_index
from app.store.tables.history import MEMORY_OF, Memory
from app.store.transactions import Change, Reading
from app.store.words import words

_WORDS_COMPARED = 60
_LATEST_DECISIONS = 3
_BRIEFED_CHARACTERS = 1000
# A task is compared with this many of its project's latest memories, and as many of the workspace's. Older ones must
# share one of its first words. So starting a task, under the workspace's lock, costs no more as memory grows.
_RECENT = 200
_LEADING_WORDS = 12
_OLDER_FOR_A_WORD = 25

# Without a project, `everywhere` chooses between every project's memory and the workspace's own alone.
_APPLIES = "m.workspace_id = %(ws)s AND (m.project_id IS NULL OR m.project_id = %(project)s OR %(everywhere)s)"
_PAGE = "m.created_at DESC, m.id OFFSET %(offset)s LIMIT %(limit)s"
_LATEST_ANYWHERE = f"SELECT * FROM memories m WHERE workspace_id = %(ws)s ORDER BY {_PAGE}"
_LATEST = f"""SELECT m.* FROM (VALUES (''), (%(project)s::text)) scopes(scope), LATERAL (
    SELECT * FROM memories WHERE workspace_id = %(ws)s AND {MEMORY_OF} = scope {{}}
    ORDER BY created_at DESC, id LIMIT %(offset)s::bigint + %(limit)s) m ORDER BY {_PAGE}"""

# English stems, so "migrations" meets "migrating", and "the" meets nothing.
_STEMS = "unnest(tsvector_to_array(to_tsvector('english', (SELECT %({})s::text)))) stem"
_ANY_STEM = "(SELECT any_stem FROM q)"
_TEXTS = f"search_texts WHERE workspace_id = (SELECT %(ws)s) AND task = {search_index.NO_TASK}"
_RANKED = f"""
    WITH q AS MATERIALIZED (SELECT string_agg(quote_literal(stem), ' | ')::tsquery AS any_stem
                            FROM {_STEMS.format("about")})
    SELECT m.* FROM (SELECT ref, ts_rank(words, {_ANY_STEM}) AS rank
                     FROM {{}} words @@ {_ANY_STEM} ORDER BY rank DESC) s,
    LATERAL (SELECT * FROM memories m WHERE id = s.ref AND {_APPLIES} LIMIT 1) m
    ORDER BY s.rank DESC, m.created_at DESC, m.id
"""
_MATCHING = _RANKED.format(f"{_TEXTS} AND") + "OFFSET %(offset)s LIMIT %(limit)s"
# Subselects hide values from the planner, which would otherwise plan this anew for every start.
_BEARING = _RANKED.format(
    f"""(WITH recent AS MATERIALIZED (SELECT m.id FROM (VALUES (''), (%(project)s::text)) scopes(scope), LATERAL (
            SELECT id FROM memories WHERE workspace_id = (SELECT %(ws)s) AND {MEMORY_OF} = scope
            ORDER BY created_at DESC LIMIT {_RECENT}) m)
        SELECT id FROM recent UNION SELECT ref FROM {_STEMS.format("leading")}, LATERAL (
            WITH older AS MATERIALIZED (
                SELECT ref FROM search_texts WHERE words @@ (SELECT (quote_literal(%(mark)s || stem) || ':*')::tsquery))
            SELECT ref FROM older LIMIT {_OLDER_FOR_A_WORD}) some_of WHERE (SELECT count(*) FROM recent) >= {_RECENT}
    ) compared, LATERAL (SELECT ref, words FROM {_TEXTS} AND ref = compared.id LIMIT 1) indexed WHERE"""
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
           AND md5(content) = md5(%(content)s)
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
        return r.all(_LATEST_ANYWHERE if everywhere else _LATEST.format(""), **scope)
    return r.all(_MATCHING, about=" ".join(_compared(about)), **scope)


def _compared(about: str) -> list[str]:
    return [word for word in words(about[:2000]) if not (word.isdigit() and len(word) < 3)][:_WORDS_COMPARED]


def bearing_on(r: Reading, project_id: str | None, about: str, limit: int) -> list[Memory]:
    """What matches, then the latest decisions: those bind a task whatever its words."""
    compared, scope = _compared(about), {"project": project_id, "everywhere": False, "offset": 0}
    matches = r.ahead(
        f"{_BEARING} LIMIT {limit:d}",
        about=" ".join(compared),
        leading=" ".join(compared[:_LEADING_WORDS]),
        mark=search_index.lexeme(r, search_index.Place.MEMORY, ""),
        **scope,
    )
    decisions = r.all(_LATEST.format("AND kind = 'decision'"), limit=_LATEST_DECISIONS, **scope)
    return list({memory.id: memory for memory in matches() + decisions}.values())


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
