"""Decisions and learnings: what a project remembers between runs."""

from app.ids import new_id
from app.replies import Reply, lean
from app.store import search_index
from app.store.tables.history import Memory
from app.store.transactions import Change, Reading


def remember(
    c: Change, kind: str, content: str, *, trigger: str | None, project_id: str | None, task: int | None
) -> str:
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


def relevant(r: Reading, project_id: str | None, about: str, limit: int) -> list[Reply]:
    """The project's and the workspace's memories that bear on `about`, most relevant first."""
    rows = r.all(
        """SELECT m.* FROM memories m
           JOIN search_texts s ON (s.workspace_id, s.kind, s.ref) = (m.workspace_id, 'memory', m.id),
           LATERAL (SELECT replace(plainto_tsquery('simple', %(about)s)::text, '&', '|')::tsquery AS any_word) q
           WHERE m.workspace_id = %(ws)s AND (m.project_id IS NULL OR m.project_id = %(project)s)
             AND s.words @@ q.any_word
           ORDER BY ts_rank(s.words, q.any_word) DESC, m.created_at DESC LIMIT %(limit)s""",
        about=about[:1000],
        project=project_id,
        limit=limit,
    )
    return [lean(kind=row.kind, trigger=row.trigger, content=row.content) for row in rows]
