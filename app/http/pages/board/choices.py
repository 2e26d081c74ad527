"""What the menus of filters and editors offer, as (value, text) pairs."""

from dataclasses import dataclass

from app.db.labels import labels_in_use
from app.db.tables.tasks import PRIORITIES
from app.db.transactions import Reading
from app.db.words import fold

Pairs = list[tuple[str, str]]

_NAMED = """
    (SELECT 'project' AS kind, id, name FROM projects WHERE workspace_id = %(ws)s)
    UNION ALL (SELECT 'sprint', id, name FROM sprints WHERE workspace_id = %(ws)s AND state <> 'completed')
    UNION ALL (SELECT kind, id, name FROM actors WHERE workspace_id = %(ws)s AND removed_at IS NULL
               AND (kind = 'member' OR scope IN ('write', 'full')))
"""


@dataclass(frozen=True, slots=True)
class _Named:
    kind: str
    id: str
    name: str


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
    rows = r.ahead(_Named, _NAMED)
    labels = sorted(labels_in_use(r), key=fold)

    def named(kind: str) -> Pairs:
        return sorted(((row.id, row.name) for row in rows() if row.kind == kind), key=lambda pair: fold(pair[1]))

    return Choices(
        columns=[(column["id"], column["name"]) for column in r.workspace.columns],
        projects=named("project"),
        sprints=named("sprint"),
        people=named("member"),
        agents=named("connection"),
        labels=[(label, label) for label in labels],
        priorities=[(priority, priority.title()) for priority in PRIORITIES],
    )
