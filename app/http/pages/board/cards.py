"""Tasks as cards and rows show them."""

from datetime import date
from typing import Any

from app.core.ids import task_id
from app.db.transactions import Reading
from app.http.pages.tasks.status import statuses

CARD_COLUMNS = """t.number, t.title, t.state, t.column_id, t.priority, t.labels, t.due_at, t.due_is_date, t.project_id,
    t.assignee_id, t.assigned_by, t.parent, t.estimate_minutes, t.needs_review, t.blockers, t.open_subtasks,
    t.resource_keys, t.run_id, t.fencing, t.follow_up, t.approved_step, t.rework_note, t.finished_at, t.trashed_at,
    t.archived_at, t.source_status, t.blocked_by_ancestor"""
_NAMES = """
    SELECT id, name, kind FROM actors WHERE id = ANY(%(actors)s::text[])
    UNION ALL SELECT id, name, 'project' FROM projects WHERE id = ANY(%(projects)s::text[])
"""


def cards(r: Reading, where: str, rest: str, **params: Any) -> list[Any]:
    return add_card_fields(r, r.all(f"SELECT {CARD_COLUMNS} FROM tasks t WHERE {where} {rest}", **params))


def add_card_fields(r: Reading, tasks: list[Any]) -> list[Any]:
    """Adds `id`, `status`, `owner` (the assignee), `project`, `due` and `overdue` to rows of `CARD_COLUMNS`."""
    if not tasks:
        return tasks
    zone, today = r.zone, r.today
    stands = statuses(r, tasks)
    actors, projects = ({getattr(task, key) for task in tasks} - {None} for key in ("assignee_id", "project_id"))
    named = {row.id: row for row in r.all(_NAMES, actors=list(actors), projects=list(projects))}
    for task in tasks:
        due: date | None = task.due_at and (task.due_at.date() if task.due_is_date else task.due_at.astimezone(zone))
        task.id = task_id(task.number)
        task.status = stands.get(task.number)
        task.owner = named.get(task.assignee_id)
        task.project = named.get(task.project_id)
        task.due = due
        task.overdue = bool(due and not task.finished_at and due < (today if task.due_is_date else r.now))
    return tasks
