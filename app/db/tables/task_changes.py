"""The fields of a task that code may set. The rest, such as its version and counts, follow from these."""

from datetime import datetime
from typing import TypedDict, Unpack

from app.db.enums import AssignedBy, FollowUp, Priority, State
from app.db.tables.base import Json


class _Bookkeeping(TypedDict, total=False):
    """What the loop notes for itself. Callers never see these, so changing one leaves the version alone."""

    run_id: str | None
    fencing: int
    fruitless_runs: int
    has_answers: bool
    follow_up: FollowUp | None
    follow_up_for: str | None
    rework_note: str | None
    approved_step: str | None
    approved_until: datetime | None
    offered_until: datetime | None
    verify_by: datetime | None


class TaskChanges(_Bookkeeping, total=False):
    title: str
    description: str | None
    state: State
    column_id: str
    position: float
    project_id: str | None
    sprint_id: str | None
    parent: int | None
    depends_on: list[int]
    priority: Priority | None
    labels: list[str]
    assignee_id: str | None
    assigned_by: AssignedBy | None
    due_at: datetime | None
    due_is_date: bool
    not_before: datetime | None
    not_before_by_person: datetime | None
    repeat: str | None
    copy_of: int | None
    estimate_minutes: int | None
    source_key: str | None
    source_status: str | None
    outcome: str | None
    scope: str | None
    done_check: str | None
    evidence: str | None
    stop_at: str | None
    resources: list[str]
    needs_review: bool
    review_minutes: int | None
    verification: list[Json] | None
    entered_doing_at: datetime | None
    finished_at: datetime | None
    archived_at: datetime | None
    trashed_at: datetime | None


BOOKKEEPING = frozenset(_Bookkeeping.__annotations__)


def task_changes(**changes: Unpack[TaskChanges]) -> TaskChanges:
    """As `TaskChanges(...)`, but mypy also lets it take `**` a smaller typed dictionary."""
    return changes
