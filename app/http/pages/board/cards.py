"""Tasks as cards and rows show them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from app.core.ids import task_id
from app.db.tables.tasks import Task
from app.db.transactions import Reading
from app.http.pages.agents.untaken import why_untaken
from app.http.pages.board.card_rows import CARD_COLUMNS, CardRow
from app.http.pages.tasks.status import Status, statuses
from app.tasks.rules.loading import due, is_overdue

_NAMES = """
    SELECT id, name, kind FROM actors WHERE id = ANY(%(actors)s::text[])
    UNION ALL SELECT id, name, 'project' FROM projects WHERE id = ANY(%(projects)s::text[])
"""


@dataclass(frozen=True, slots=True)
class _Named:
    id: str
    name: str
    kind: str


@dataclass(frozen=True, slots=True)
class Card:
    task: CardRow | Task
    id: str
    status: Status | None
    owner: _Named | None
    """The assignee."""
    project: _Named | None
    due: date | None
    overdue: bool
    untaken: str | None
    """Why nobody would take it, if it is ready."""

    def __getattr__(self, name: str) -> object:
        """Templates read the task's own fields from its card."""
        return getattr(self.task, name)


def cards(r: Reading, where: str, rest: str, **params: object) -> list[Card]:
    return as_cards(r, r.all(CardRow, f"SELECT {CARD_COLUMNS} FROM tasks t WHERE {where} {rest}", **params))


def as_cards(r: Reading, tasks: Sequence[CardRow | Task]) -> list[Card]:
    if not tasks:
        return []
    actors, projects = {task.assignee_id for task in tasks} - {None}, {task.project_id for task in tasks} - {None}
    names = r.ahead(_Named, _NAMES, actors=list(actors), projects=list(projects))
    read_untaken = why_untaken(r, tasks)
    status_of, untaken = statuses(r, tasks), read_untaken()
    named: dict[str | None, _Named] = {row.id: row for row in names()}
    return [
        Card(
            task,
            id=task_id(task.number),
            status=status_of.get(task.number),
            owner=named.get(task.assignee_id),
            project=named.get(task.project_id),
            due=task.due_at.astimezone(r.zone) if task.due_at and not task.due_is_date else due(task),
            overdue=is_overdue(r, task),
            untaken=untaken.get(task.number),
        )
        for task in tasks
    ]
