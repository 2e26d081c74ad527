"""The fields that a caller may set on a task, and the columns that they become."""

from collections.abc import Set
from datetime import UTC, date, datetime, time
from typing import Annotated, Final, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from app.checks.kinds import Check
from app.claims.rules.fencing import object_to
from app.core.arguments import Args, Labels, Moment, Reference, TaskId, comma_separated, comma_separated_paths, text
from app.core.cron import CronLine
from app.core.names import name_key
from app.core.replies import Reply
from app.db import enums
from app.db.enums import AssignedBy, State
from app.db.tables.task_changes import TaskChanges
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.tasks.rules.loading import BRIEF, describe
from app.tasks.rules.references import find_assignee, find_project, find_sprint

MAX_DEPENDENCIES = 100

Title = Annotated[str, text(500)]
BriefPart = Annotated[str, text(2000)]
Resources = Annotated[list[Annotated[str, text(300)]], Field(max_length=50), BeforeValidator(comma_separated_paths)]
Priority = Literal["urgent", "high", "medium", "low"]


class TaskFields(Args):
    unlisted = frozenset({"repeat"})  # Only a person may send it.

    title: Title | None = None
    description: Annotated[str, StringConstraints(max_length=100_000)] | None = None
    """Markdown."""
    column_id: Reference | None = None
    """Id or name. Agents take only from Todo."""
    project_id: Reference | None = None
    """Id, name or repository URL."""
    sprint_id: Reference | None = None
    parent_id: TaskId | None = None
    priority: Priority | None = None
    labels: Labels | None = None
    assignee: Reference | None = None
    due_at: Moment | None = None
    """ISO date or time."""
    not_before: Moment | None = None
    repeat: CronLine | None = None
    """A cron line, in the workspace's time zone. The task becomes a template that puts copies in Todo."""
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


_TEXTS: Final = ("description", "outcome", "scope", "done_check", "evidence", "stop_at")


def to_changes(c: Change, sent: TaskFields, names: Set[str]) -> TaskChanges:
    """The changes that set the named fields as they were sent. One that was not sent is emptied."""
    changes = TaskChanges()
    if sent.title and "title" in names:
        changes["title"] = sent.title
    for name in _TEXTS:
        if name in names:
            changes[name] = getattr(sent, name)
    if "project_id" in names:
        changes["project_id"] = sent.project_id and find_project(c, sent.project_id).id
    if "sprint_id" in names:
        changes["sprint_id"] = sent.sprint_id and find_sprint(c, sent.sprint_id).id
    if "assignee" in names:
        assigned_by = AssignedBy.AGENT if c.actor.is_agent else AssignedBy.PERSON
        changes["assignee_id"] = sent.assignee and find_assignee(c, sent.assignee).id
        changes["assigned_by"] = assigned_by if sent.assignee else None
    if "priority" in names:
        changes["priority"] = enums.Priority(sent.priority) if sent.priority else None
    if "due_at" in names:
        changes |= due_columns(c.instant(sent.due_at) if isinstance(sent.due_at, datetime) else sent.due_at)
    if "not_before" in names:
        changes["not_before"] = c.instant(sent.not_before) if sent.not_before else None
        if not c.actor.is_agent:
            changes["not_before_by_person"] = changes["not_before"]
    if "repeat" in names:
        object_to(c, None, sent.repeat and "Only a person can make a task repeat.")
        changes["repeat"] = sent.repeat
    if "labels" in names:
        changes["labels"] = distinct_labels(sent.labels or [])
    if "resources" in names:
        changes["resources"] = list(dict.fromkeys(sent.resources or []))
    if "verification" in names:
        changes["verification"] = [check.model_dump(exclude_none=True) for check in sent.verification or []] or None
    if "needs_review" in names:
        changes["needs_review"] = bool(sent.needs_review)
    if "review_minutes" in names:
        changes["review_minutes"] = sent.review_minutes
    if "estimate_minutes" in names:
        changes["estimate_minutes"] = sent.estimate_minutes
    return changes


def distinct_labels(labels: list[str]) -> list[str]:
    """Labels that differ only in case are one label, which keeps its first spelling."""
    spellings: dict[str, str] = {}
    for label in labels:
        spellings.setdefault(name_key(label), label)
    return list(spellings.values())


def due_columns(due: date | None) -> TaskChanges:
    """A date with no time is kept as its last second in UTC, and marked as a date."""
    if due is None or isinstance(due, datetime):
        return {"due_at": due, "due_is_date": False}
    return {"due_at": datetime.combine(due, time(23, 59, 59), UTC), "due_is_date": True}


def missing_brief(task: Task) -> list[str]:
    return [name for column, name in BRIEF.items() if not getattr(task, column)]


def write_reply(task: Task) -> Reply:
    """The reply to a write. An incomplete brief is pointed out in Todo, and never blocks."""
    missing = missing_brief(task) if task.state == State.TODO else []
    return {"task": describe(task)} | ({"briefMissing": missing} if missing else {})
