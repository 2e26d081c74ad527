"""Working out again everything in a workspace that is derived from the rest."""

from collections.abc import Callable

from app.change import change
from app.core.actors import Caller
from app.core.forges import repo_key
from app.db import search_index
from app.db.tables.history import Memory
from app.db.tables.tasks import Project
from app.db.transactions import Change
from app.notify.webhooks.operations import update_has_webhooks
from app.tasks.rules.writing import rebuild_derived
from app.transfer.indexing import index_tasks

_AT_ONCE = 250
_NEXT_MEMORIES = f"SELECT * FROM memories WHERE workspace_id = %(ws)s AND id > %(after)s ORDER BY id LIMIT {_AT_ONCE}"
_KEY_PATCHES = """UPDATE patches SET repo_key = %(key)s
    WHERE workspace_id = %(ws)s AND repository = %(repository)s AND repo_key IS DISTINCT FROM %(key)s"""
_DROP_STALE_WORDS = """DELETE FROM search_texts s WHERE workspace_id = %(ws)s
    AND NOT EXISTS (SELECT FROM tasks WHERE workspace_id = %(ws)s AND number = s.task)
    AND NOT EXISTS (SELECT FROM memories WHERE id = s.ref)"""


def rebuild(workspace_id: int, progress: Callable[[float], None]) -> int:
    """Returns the number of tasks. It changes no version, records no event, and is safe while Dibs is in use."""
    dibs = Caller(workspace_id)
    with change(dibs) as c:
        rebuild_derived(c)
        _rebuild_repo_keys(c)
        update_has_webhooks(c)
        c.due_at(c.now)  # The next change then finds the workspace's real next deadline.
        c.defer(_DROP_STALE_WORDS)
        c.wake("rebuilt")  # A task may have become ready.
        numbers = c.values(int, "SELECT number FROM tasks WHERE workspace_id = %(ws)s ORDER BY number DESC")
    index_tasks(workspace_id, numbers, progress)
    _index_memories(dibs)
    return len(numbers)


def _rebuild_repo_keys(c: Change) -> None:
    for project in c.all(Project, "SELECT * FROM projects WHERE workspace_id = %(ws)s"):
        c.update(Project, project, repo_key=repo_key(project.repo) if project.repo else None)
    for repository in c.values(str, "SELECT DISTINCT repository FROM patches WHERE workspace_id = %(ws)s"):
        c.defer(_KEY_PATCHES, repository=repository, key=repo_key(repository))


def _index_memories(dibs: Caller) -> None:
    after = ""
    while True:
        with change(dibs) as c:
            memories = c.all(Memory, _NEXT_MEMORIES, after=after)
            search_index.index_many(c, [("memory", m.id, None, m.trigger or "", m.content) for m in memories])
        if not memories:
            return
        after = memories[-1].id
