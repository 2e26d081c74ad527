"""The fields that a caller may set on a task, and the columns that they become."""

from datetime import UTC, date, datetime, time
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from app.checks.kinds import Check
from app.core.arguments import Args, Labels, Moment, Reference, TaskId, comma_separated, comma_separated_paths, text
from app.core.ids import task_id
from app.core.replies import Reply
from app.db import search_index
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.tasks.rules.loading import BRIEF, describe
from app.tasks.rules.references import find_assignee, find_project, find_sprint
from app.tasks.rules.resources import resource_key

MAX_DEPENDENCIES = 100

Title = Annotated[str, text(500)]
BriefPart = Annotated[str, text(2000)]
Resources = Annotated[list[Annotated[str, text(300)]], Field(max_length=50), BeforeValidator(comma_separated_paths)]
Priority = Literal["urgent", "high", "medium", "low"]


class TaskFields(Args):
    title: Title | None = None
    description: Annotated[str, StringConstraints(max_length=100_000)] | None = None
    """Markdown."""
    column_id: Reference | None = None
    """Id or name. Agents are handed only what is in Todo."""
    project_id: Reference | None = None
    """Id, name or repository URL."""
    sprint_id: Reference | None = None
    parent_id: TaskId | None = None
    priority: Priority | None = None
    labels: Labels | None = None
    assignee: Reference | None = None
    due_at: Moment | None = None
    """ISO date or time."""
    estimate_minutes: int | None = Field(None, ge=0, le=10**6)
    depends_on: Annotated[list[TaskId], Field(max_length=MAX_DEPENDENCIES), BeforeValidator(comma_separated)] | None = (
        None
    )
    outcome: BriefPart | None = None
    """What should be true afterwards."""
    scope: BriefPart | None = None
    """What may be touched."""
    done_check: BriefPart | None = None
    """How to tell that it is done."""
    evidence: BriefPart | None = None
    """What the receipt must show."""
    stop_at: BriefPart | None = None
    """When to stop and ask."""
    resources: Resources | None = None
    """Paths or names it needs alone: src/billing/, db:test."""
    needs_review: bool | None = None
    review_minutes: int | None = Field(None, ge=1, le=1440)
    verification: list[Check] | None = Field(None, max_length=20)
    """Checks that the server runs on completion."""


# Links and the column are not plain values: other modules set those.
VALUE_FIELDS = set(TaskFields.model_fields) - {"column_id", "parent_id", "depends_on"}


def to_columns(c: Change, fields: dict[str, Any]) -> dict[str, Any]:
    """None empties a field."""
    values: dict[str, Any] = {}
    for name, value in fields.items():
        match name:
            case "project_id":
                values[name] = value and find_project(c, value).id
            case "sprint_id":
                values[name] = value and find_sprint(c, value).id
            case "assignee":
                values["assignee_id"] = value and find_assignee(c, value).id
                values["assigned_by"] = value and ("agent" if c.actor.is_agent else "person")
            case "due_at":
                values |= due_columns(c.instant(value) if isinstance(value, datetime) else value)
            case "labels":
                values[name] = distinct_labels(value or [])
            case "resources":
                values[name] = list(dict.fromkeys(value or []))
                values["resource_keys"] = [resource_key(each) for each in values[name]]
            case "verification":
                values[name] = [check.model_dump(exclude_none=True) for check in value or []] or None
            case "needs_review":
                values[name] = bool(value)
            case _:
                values[name] = value
    return values


def distinct_labels(labels: list[str]) -> list[str]:
    """Labels that differ only in case are one label, which keeps its first spelling."""
    spellings: dict[str, str] = {}
    for label in labels:
        spellings.setdefault(label.lower(), label)
    return list(spellings.values())


def due_columns(due: date | None) -> dict[str, Any]:
    """A date with no time is kept as its last second in UTC, and marked as a date."""
    if due is None or isinstance(due, datetime):
        return {"due_at": due, "due_is_date": False}
    return {"due_at": datetime.combine(due, time(23, 59, 59), UTC), "due_is_date": True}


def task_words(task: Task) -> search_index.Entry:
    heading = "\n".join([task.title, *task.labels, task.source_key or ""])
    body = "\n".join(getattr(task, name) or "" for name in ("description", *BRIEF))
    return "task", task_id(task.number), task.number, heading, body


def index_task(c: Change, task: Task) -> None:
    search_index.index(c, *task_words(task))


def missing_brief(task: Task) -> list[str]:
    return [name for column, name in BRIEF.items() if not getattr(task, column)]


def written(task: Task) -> Reply:
    """The reply to a write. An incomplete brief is pointed out in Todo, and never blocks."""
    missing = missing_brief(task) if task.state == "todo" else []
    return {"task": describe(task)} | ({"briefMissing": missing} if missing else {})
