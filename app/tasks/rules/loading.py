"""Reading a task, and showing it."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Protocol

from app.core.ids import task_id
from app.core.refusals import not_found
from app.core.replies import Reply, lean
from app.db.enums import Priority, State
from app.db.tables.tasks import Task
from app.db.transactions import Reading

BRIEF = {
    "outcome": "outcome",
    "scope": "scope",
    "done_check": "doneCheck",
    "evidence": "evidence",
    "stop_at": "stopAt",
}

ASSIGNEE = "(SELECT name FROM actors WHERE id = t.assignee_id)"
# The projects are read once for a statement, however many tasks it looks at.
PROJECT_NEEDS_REVIEW = """(t.project_id IS NOT NULL
    AND t.project_id = ANY(ARRAY(SELECT id FROM projects WHERE workspace_id = %(ws)s AND needs_review)))"""
SUMMARY_COLUMNS = f"""t.number, t.title, t.state, t.priority, t.labels, t.due_at, t.due_is_date, t.blockers,
    t.blocked_by_ancestor, t.not_before, t.is_postponed, t.repeat, t.finished_at, {ASSIGNEE} AS assignee"""
TASK_COLUMNS = f"""t.*, {ASSIGNEE} AS assignee, {PROJECT_NEEDS_REVIEW} AS project_needs_review,
    ARRAY(SELECT depends_on FROM dependencies WHERE task = t.number AND workspace_id = t.workspace_id) AS depends_on,
    EXISTS (SELECT FROM dependencies WHERE depends_on = t.number AND workspace_id = t.workspace_id) AS has_dependents"""
# Read with a task that is about to start, so that a bare one needs no further query for its briefing.
# Asked whether a memory exists, Postgres would read every other workspace's, expecting to meet one soon.
HAS_CONTEXT = """EXISTS (SELECT FROM comments WHERE task = t.number AND workspace_id = t.workspace_id) AS has_comments,
    EXISTS (SELECT FROM files WHERE task = t.number AND workspace_id = t.workspace_id) AS has_files,
    EXISTS (SELECT FROM tasks s WHERE s.parent = t.number AND s.workspace_id = t.workspace_id) AS has_subtasks,
    (SELECT max(created_at) FROM memories WHERE workspace_id = t.workspace_id) IS NOT NULL AS has_memory"""
TASK = f"SELECT {TASK_COLUMNS} FROM tasks t"
_BY_NUMBER = f"{TASK} WHERE t.workspace_id = %(ws)s AND t.number = %(number)s"


@dataclass(slots=True)
class TaskSummary:
    """A row of `SUMMARY_COLUMNS`."""

    number: int
    title: str
    state: State
    priority: Priority | None
    labels: list[str]
    assignee: str | None
    due_at: datetime | None
    due_is_date: bool
    blockers: int
    blocked_by_ancestor: bool
    not_before: datetime | None
    is_postponed: bool
    repeat: str | None
    finished_at: datetime | None


class _HasDue(Protocol):
    @property
    def due_at(self) -> datetime | None: ...
    @property
    def due_is_date(self) -> bool: ...
    @property
    def finished_at(self) -> datetime | None: ...


def load_task(r: Reading, number: int, field: str = "id") -> Task:
    return require_found(r.one(Task, _BY_NUMBER, number=number), number, field)


def require_found(task: Task | None, number: int, field: str = "id") -> Task:
    if task is None:
        raise not_found(field, f"There is no task {task_id(number)}.", "Find its id with search or list_tasks.")
    return task


def due(task: _HasDue) -> date | None:
    return task.due_at.date() if task.due_at and task.due_is_date else task.due_at


def overdue_before(r: Reading, *, due_is_date: bool) -> datetime:
    """A date passes when it ends where the workspace is. It is stored as its last second in UTC."""
    return datetime.combine(r.today, time(), UTC) if due_is_date else r.now


def is_overdue(r: Reading, task: _HasDue) -> bool:
    return bool(task.due_at and not task.finished_at and task.due_at < overdue_before(r, due_is_date=task.due_is_date))


def summary(task: Task | TaskSummary) -> Reply:
    """A line of a list."""
    return lean(
        id=task_id(task.number),
        title=task.title,
        state=task.state,
        priority=task.priority,
        labels=task.labels,
        assignee=task.assignee,
        dueAt=due(task),
        notBefore=task.not_before if task.is_postponed else None,
        repeat=task.repeat,
        blocked=((task.blockers > 0 or task.blocked_by_ancestor) and task.finished_at is None) or None,
    )


def describe(task: Task) -> Reply:
    """Every field that is set."""
    return summary(task) | lean(
        version=task.version,
        columnId=task.column_id,
        description=task.description,
        projectId=task.project_id,
        sprintId=task.sprint_id,
        parentId=task.parent and task_id(task.parent),
        notBefore=task.not_before,
        nextCopyAt=task.next_copy_at,
        copyOf=task.copy_of and task_id(task.copy_of),
        estimateMinutes=task.estimate_minutes,
        dependsOn=[task_id(number) for number in sorted(task.depends_on)],
        **{name: getattr(task, column) for column, name in BRIEF.items()},
        resources=task.resources,
        needsReview=task.needs_review or None,
        reviewMinutes=task.review_minutes,
        verification=task.verification,
        sourceKey=task.source_key,
        sourceStatus=task.source_status,
        archivedAt=task.archived_at,
        trashedAt=task.trashed_at,
    )
