"""Search over tasks, all that is written on them, and memory."""

from typing import Annotated

from pydantic import Field

from app.core.actors import Scope
from app.core.arguments import PageArgs, Reference, text
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.replies import Reply, lean, page
from app.core.workspace_paths import workspace_path
from app.db.tables.history import Memory
from app.db.transactions import Reading
from app.memory.operations import memory_title, memory_url
from app.search.excerpts import Excerpt, around, excerpts
from app.search.matching import Match
from app.search.ranking import START, Position, Ranking, Result, Tier
from app.search.terms import terms_of
from app.tasks.rules.references import find_project


class Search(PageArgs):
    unlisted = frozenset({"limit"})

    query: Annotated[str, text(1000)]
    project_id: Reference | None = None
    limit: int = Field(20, ge=1, le=200)


@operation(Scope.READ, "GET /search")
def search(r: Reading, args: Search) -> Reply:
    """Find tasks and memory by id or by words (or their beginnings) in anything written on them."""
    project = args.project_id and find_project(r, args.project_id).id
    cursor = args.after(int, int, int, int, int, str)
    terms = terms_of(r, args.query)
    results = Ranking(r, args.query, terms, project).results(Position(*cursor) if cursor else START, args.limit + 1)
    where = excerpts(r, [position.number for position, _ in results if position.tier == Tier.ELSEWHERE], terms)
    tasks_url = r.link(workspace_path(r.workspace.id, "/tasks"))

    def show(result: Result) -> Reply:
        _, found = result
        return (
            _task(found, tasks_url, where.get(found.number)) if isinstance(found, Match) else _memory(r, found, terms)
        )

    reply = page("results", results, args.limit, show, lambda result: result[0])
    return reply | {"lastPage": True} if cursor and "nextCursor" not in reply else reply


def _task(task: Match, tasks_url: str, excerpt: Excerpt | None) -> Reply:
    return lean(
        id=task_id(task.number),
        title=task.title,
        url=f"{tasks_url}/{task_id(task.number)}",
        state=task.state,
        sourceKey=task.source_key,
        archived=bool(task.archived_at) or None,
        foundIn=excerpt and excerpt.found_in,
        excerpt=excerpt and excerpt.text,
    )


def _memory(r: Reading, memory: Memory, terms: list[str]) -> Reply:
    return {
        "id": memory.id,
        "title": memory_title(memory),
        "url": memory_url(r, memory),
        "foundIn": memory.kind,
        "excerpt": around(memory.content, terms),
    }
