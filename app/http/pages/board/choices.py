"""What the menus of filters and editors offer, as (value, text) pairs."""

from dataclasses import dataclass

from app.db.tables.tasks import PRIORITIES
from app.db.transactions import Reading

Pairs = list[tuple[str, str]]

_NAMED = """
    (SELECT 'project' AS kind, id, name FROM projects WHERE workspace_id = %(ws)s)
    UNION ALL (SELECT 'sprint', id, name FROM sprints WHERE workspace_id = %(ws)s AND state <> 'completed')
    UNION ALL (SELECT kind, id, name FROM actors WHERE workspace_id = %(ws)s AND removed_at IS NULL
               AND (kind = 'member' OR scope IN ('write', 'full')))
    -- Labels come from the newest tasks alone, so that this costs the same on any board.
    UNION ALL (SELECT DISTINCT 'label', label, label FROM (
        SELECT labels FROM tasks WHERE workspace_id = %(ws)s AND number > %(recent)s AND trashed_at IS NULL
    ) recent, unnest(labels) label LIMIT 200)
"""
_RECENT_TASKS = 1500


@dataclass(frozen=True, slots=True)
class Choices:
    columns: Pairs
    projects: Pairs
    sprints: Pairs
    people: Pairs
    agents: Pairs
    labels: Pairs
    priorities: Pairs

    @property
    def assignees(self) -> Pairs:
        return self.people + self.agents


def choices(r: Reading) -> Choices:
    rows = sorted(r.all(_NAMED, recent=r.workspace.last_task - _RECENT_TASKS), key=lambda row: row.name.casefold())

    def named(kind: str) -> Pairs:
        return [(row.id, row.name) for row in rows if row.kind == kind]

    return Choices(
        columns=[(column["id"], column["name"]) for column in r.workspace.columns],
        projects=named("project"),
        sprints=named("sprint"),
        people=named("member"),
        agents=named("connection"),
        labels=named("label"),
        priorities=[(priority, priority.title()) for priority in PRIORITIES],
    )
