"""A template's copies."""

from dataclasses import dataclass

from app.core.ids import task_id
from app.db.enums import AssignedBy, ColumnKind, State
from app.db.events import EventType
from app.db.tables.task_changes import TaskChanges
from app.db.tables.tasks import ON_BOARD, Task
from app.db.transactions import Change, Reading
from app.tasks.rules.loading import TASK
from app.tasks.rules.placing import first_column
from app.tasks.rules.writing import add_tasks, update_timing

_DUE = f"{TASK} WHERE t.workspace_id = %(ws)s AND t.next_copy_at <= %(now)s ORDER BY t.next_copy_at, t.number"
_UNFINISHED_LAST_COPIES = f"""
    SELECT last.copy_of AS template, last.number FROM unnest(%(templates)s::int[]) template, LATERAL (
        SELECT * FROM tasks WHERE copy_of = template AND workspace_id = %(ws)s ORDER BY number DESC LIMIT 1) last
    WHERE finished_at IS NULL AND {ON_BOARD}"""


@dataclass(frozen=True, slots=True)
class _Copy:
    template: int
    number: int


def copy_due_templates(c: Change) -> None:
    """However many of a template's times have passed, it makes one copy, and goes on from now."""
    if not (due := c.all(Task, _DUE)):
        return
    waiting = unfinished_copies(c, [template.number for template in due])
    make_copies(c, [template for template in due if template.number not in waiting and _is_in_use(template)])
    for template in due:
        update_timing(c, template)


def unfinished_copies(r: Reading, templates: list[int]) -> dict[int, int]:
    """The last copy of each of these templates, where it is unfinished and still on the board."""
    return {copy.template: copy.number for copy in r.all(_Copy, _UNFINISHED_LAST_COPIES, templates=templates)}


def make_copies(c: Change, templates: list[Task]) -> list[Task]:
    copies = add_tasks(c, [_copy_of(template) for template in templates])
    column = first_column(c, ColumnKind.TODO)["name"]
    for template, copy in zip(templates, copies, strict=True):
        c.event(EventType.CREATED, copy.number, title=copy.title, column=column, copyOf=task_id(template.number))
        c.event(EventType.COPIED, template.number, copy=task_id(copy.number))
    return copies


def _is_in_use(template: Task) -> bool:
    return not (template.finished_at or template.trashed_at or template.archived_at)


def _copy_of(template: Task) -> TaskChanges:
    """Its sprint and due date belong to one period, so a copy has neither."""
    is_assigned = template.assigned_by in (AssignedBy.PERSON, AssignedBy.AGENT)
    return TaskChanges(
        copy_of=template.number,
        state=State.TODO,
        title=template.title,
        description=template.description,
        project_id=template.project_id,
        parent=template.parent,
        depends_on=template.depends_on,
        priority=template.priority,
        labels=template.labels,
        assignee_id=template.assignee_id if is_assigned else None,
        assigned_by=template.assigned_by if is_assigned else None,
        estimate_minutes=template.estimate_minutes,
        outcome=template.outcome,
        scope=template.scope,
        done_check=template.done_check,
        evidence=template.evidence,
        stop_at=template.stop_at,
        resources=template.resources,
        needs_review=template.needs_review,
        review_minutes=template.review_minutes,
        verification=template.verification,
    )
