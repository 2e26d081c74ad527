"""The part of a task that a card shows. A board reads hundreds, so it leaves out the long texts."""

from dataclasses import dataclass, fields
from datetime import datetime

from app.db.enums import AssignedBy, FollowUp, Priority, State


@dataclass(slots=True)
class CardRow:
    number: int
    title: str
    state: State
    column_id: str
    priority: Priority | None
    labels: list[str]
    due_at: datetime | None
    due_is_date: bool
    project_id: str | None
    assignee_id: str | None
    assigned_by: AssignedBy | None
    parent: int | None
    estimate_minutes: int | None
    needs_review: bool
    blockers: int
    blocked_by_ancestor: bool
    not_before: datetime | None
    is_postponed: bool
    repeat: str | None
    next_copy_at: datetime | None
    open_subtasks: int
    resource_keys: list[str]
    run_id: str | None
    fencing: int
    follow_up: FollowUp | None
    approved_step: str | None
    rework_note: str | None
    finished_at: datetime | None
    trashed_at: datetime | None
    archived_at: datetime | None
    source_status: str | None


CARD_COLUMNS = ", ".join(f"t.{field.name}" for field in fields(CardRow))
