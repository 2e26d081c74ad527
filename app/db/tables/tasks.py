"""Tasks, and what groups and links them."""

from datetime import date, datetime
from typing import TYPE_CHECKING

from sqlalchemy import (
    BigInteger,
    CheckConstraint,
    Computed,
    Enum,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    Text,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from app.db.enums import AssignedBy, FollowUp, Priority, SprintState, State
from app.db.tables.base import Base, Json, Key, Now, Off, Ref, Words, WorkspaceId, Zero, of_task, one_of, partial

PRIORITIES = tuple(priority.value for priority in Priority)

# Queries repeat these word for word, which is what lets Postgres use the queue's indexes.
ON_BOARD = "trashed_at IS NULL AND archived_at IS NULL"
QUEUE_OF = "coalesce(assignee_id, '')"
QUEUE_ORDER = ("(follow_up IS NULL)", "coalesce(priority, 'medium'::priority)", "due_at", "position")
# The same order, in a form that a page of Todo can resume from.
TODO_ORDER = (*QUEUE_ORDER[:2], "coalesce(due_at, 'infinity'::timestamptz)", "position", "number")
LABELLED = "labels <> '{}' AND label_keys @> dibs_lower(%(labels)s)"
TITLE_ORDER = 'dibs_fold("left"(title, 100))'  # dibs_fold drops case and accents.
_DUE = f"due_at IS NOT NULL AND finished_at IS NULL AND {ON_BOARD}"


def _of_those_with(name: str, column: str, *order: str) -> Index:
    return partial(name, column, *order, where=f"{column} IS NOT NULL AND {ON_BOARD}")


def _todo_of_those_with(name: str, column: str) -> Index:
    where = f"{column} IS NOT NULL AND state = 'todo' AND {ON_BOARD}"
    return partial(name, column, "column_id", *map(text, TODO_ORDER), where=where)


class Project(Base):
    __tablename__ = "projects"
    __table_args__ = (Index("projects_name", "workspace_id", text("lower(name)"), unique=True),)

    id: Mapped[Key]
    workspace_id: Mapped[WorkspaceId]
    name: Mapped[str]
    description: Mapped[str | None]
    repo: Mapped[str | None]
    repo_key: Mapped[str | None]  # The same for every spelling of the repository's address.
    repo_set_by: Mapped[Ref | None]  # The agent that set it. None is a person.
    repo_set_at: Mapped[datetime | None]
    needs_review: Mapped[Off]
    reviewer_id: Mapped[Ref | None] = mapped_column(ForeignKey("actors.id"))  # The member who gets its Inbox items.
    instructions: Mapped[str | None]
    created_at: Mapped[Now]


class Sprint(Base):
    __tablename__ = "sprints"
    __table_args__ = (
        one_of("state", *SprintState),
        Index("sprints_of_workspace", "workspace_id"),
        partial("sprints_one_active", "workspace_id", where="state = 'active'", unique=True),
    )

    id: Mapped[Key]
    workspace_id: Mapped[WorkspaceId]
    name: Mapped[str]
    goal: Mapped[str | None]
    state: Mapped[SprintState] = mapped_column(server_default="planned")
    starts_on: Mapped[date | None]
    ends_on: Mapped[date | None]
    created_at: Mapped[Now]
    completed_at: Mapped[datetime | None]
    # The tasks' numbers, as they stood when it was completed. None in a sprint that another tracker completed.
    finished_tasks: Mapped[list[int] | None] = mapped_column(ARRAY(Integer))
    carried_tasks: Mapped[list[int] | None] = mapped_column(ARRAY(Integer))
    carried_to: Mapped[str | None]  # The name that their new sprint had then.


class Task(Base):
    """Change one through `app.tasks.rules.writing`. A field that code may set is also listed in `TaskChanges`."""

    __tablename__ = "tasks"
    __table_args__ = (
        one_of("state", *State),
        CheckConstraint("run_id IS NULL OR state IN ('doing', 'waiting')", name="held_only_in_doing"),
        ForeignKeyConstraint(
            ["workspace_id", "parent"],
            ["tasks.workspace_id", "tasks.number"],
            deferrable=True,
            initially="DEFERRED",
        ),
        # The next ready task is the first entry of one of these three, however much of Todo is blocked or another's.
        partial("tasks_queue", "workspace_id", text(QUEUE_OF), *map(text, QUEUE_ORDER), where="queued"),
        partial(
            "tasks_project_queue",
            "project_id",
            text(QUEUE_OF),
            *map(text, QUEUE_ORDER),
            where="queued AND project_id IS NOT NULL",
        ),
        partial(
            "tasks_no_project_queue",
            "workspace_id",
            text(QUEUE_OF),
            *map(text, QUEUE_ORDER),
            where="queued AND project_id IS NULL",
        ),
        partial("tasks_in_column", "workspace_id", "column_id", "position", "number", where=ON_BOARD),
        _todo_of_those_with("tasks_of_project_in_todo", "project_id"),
        _todo_of_those_with("tasks_of_assignee_in_todo", "assignee_id"),
        partial(
            "tasks_in_todo",
            "workspace_id",
            "column_id",
            *map(text, TODO_ORDER),
            where=f"state = 'todo' AND {ON_BOARD}",
        ),
        partial("tasks_by_title", "workspace_id", text(TITLE_ORDER), text("number DESC"), where=ON_BOARD),
        partial("tasks_in_state", "workspace_id", "state", "number", where=ON_BOARD),
        # What these two include lets a project or a sprint be counted without reading its tasks.
        partial(
            "tasks_of_project",
            "project_id",
            "state",
            "number",
            where="project_id IS NOT NULL",
            postgresql_include=["trashed_at", "archived_at"],
        ),
        partial(
            "tasks_of_sprint",
            "sprint_id",
            "number",
            where="sprint_id IS NOT NULL",
            postgresql_include=["state", "trashed_at"],
        ),
        partial("tasks_of_parent", "parent", "workspace_id", "number", where="parent IS NOT NULL"),
        partial("tasks_of_assignee", "assignee_id", "number", where="assignee_id IS NOT NULL"),
        # A column of a board that is filtered by project or assignee.
        _of_those_with("tasks_of_project_in_column", "project_id", "column_id", "position", "number"),
        _of_those_with("tasks_of_assignee_in_column", "assignee_id", "column_id", "position", "number"),
        partial("tasks_labelled", "label_keys", where="labels <> '{}'", postgresql_using="gin"),
        partial(
            "tasks_queued_labelled",
            "label_keys",
            where="queued AND labels <> '{}'",
            postgresql_using="gin",
            postgresql_with={"fastupdate": "off"},
        ),
        partial("tasks_held_back", "project_id", where="state = 'todo' AND NOT queued"),
        partial("tasks_by_due", "workspace_id", "due_at", where=f"due_at IS NOT NULL AND {ON_BOARD}"),
        partial("tasks_due", "workspace_id", "due_at", where=_DUE),
        partial("tasks_of_project_due", "project_id", "due_at", where=_DUE),
        partial("tasks_followed_up", "follow_up_for", where="follow_up_for IS NOT NULL"),
        partial("tasks_approved", "workspace_id", "approved_until", where="approved_until IS NOT NULL"),
        partial(
            "tasks_of_priority",
            *("workspace_id", "priority", text("number DESC")),
            where=f"priority IS NOT NULL AND {ON_BOARD}",
        ),
        partial(
            "tasks_open_by_priority",
            *("workspace_id", "priority", text("number DESC")),
            where=f"priority IS NOT NULL AND finished_at IS NULL AND {ON_BOARD}",
        ),
        partial("tasks_postponed", "workspace_id", "not_before", where="is_postponed"),
        partial("tasks_repeating", "workspace_id", "next_copy_at", where="next_copy_at IS NOT NULL"),
        partial("tasks_copies", "copy_of", "workspace_id", "number", where="copy_of IS NOT NULL"),
        # Every task is in it, but only a query on `updated_at` may use it. Postgres takes a workspace that it has not
        # counted yet for empty, and would then as soon look for a task here as in the primary key.
        partial("tasks_by_update", "workspace_id", "updated_at", where="updated_at > '-infinity'"),
        partial("tasks_done", "workspace_id", "finished_at", where="state = 'done'"),
        partial("tasks_trashed", "workspace_id", "trashed_at", where="trashed_at IS NOT NULL"),
        partial("tasks_archived", "workspace_id", "number", where="archived_at IS NOT NULL"),
    )

    workspace_id: Mapped[WorkspaceId] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    version: Mapped[int] = mapped_column(server_default=text("1"))
    title: Mapped[str]
    description: Mapped[str | None]
    state: Mapped[State]
    column_id: Mapped[Ref]
    position: Mapped[float]
    project_id: Mapped[Ref | None] = mapped_column(ForeignKey("projects.id"))
    sprint_id: Mapped[Ref | None] = mapped_column(ForeignKey("sprints.id"))
    parent: Mapped[int | None]
    priority: Mapped[Priority | None] = mapped_column(Enum(*PRIORITIES, name="priority"))
    labels: Mapped[Words]
    label_keys: Mapped[list[str]] = mapped_column(  # The labels in lower case, which is what filters compare.
        ARRAY(Text), Computed("CASE WHEN labels = '{}' THEN labels ELSE dibs_lower(labels) END", persisted=True)
    )
    assignee_id: Mapped[Ref | None] = mapped_column(ForeignKey("actors.id"))
    assigned_by: Mapped[AssignedBy | None]
    due_at: Mapped[datetime | None]
    due_is_date: Mapped[Off]  # Then due_at is that date's last second in UTC.
    estimate_minutes: Mapped[int | None]
    source_key: Mapped[str | None]  # Its key and status in the tracker that it was imported from.
    source_status: Mapped[str | None]

    outcome: Mapped[str | None]
    scope: Mapped[str | None]
    done_check: Mapped[str | None]
    evidence: Mapped[str | None]
    stop_at: Mapped[str | None]
    resources: Mapped[Words]
    resource_keys: Mapped[Words]  # Two resources overlap when one's key begins with the other's.
    needs_review: Mapped[Off]
    review_minutes: Mapped[int | None]
    verification: Mapped[list[Json] | None]

    not_before: Mapped[datetime | None]
    not_before_by_person: Mapped[datetime | None]  # An agent may set a later `not_before`, but no earlier one.
    is_postponed: Mapped[Off]  # `not_before` is still to come.
    repeat: Mapped[str | None]  # A cron line, which makes the task a template.
    next_copy_at: Mapped[datetime | None]
    copy_of: Mapped[int | None]  # The template that made it.

    blockers: Mapped[Zero]  # Dependencies that are not done.
    open_subtasks: Mapped[Zero]
    blocked_by_ancestor: Mapped[Off]  # A task above it is blocked, postponed, dropped or trashed.
    queued: Mapped[bool] = mapped_column(
        Computed(
            "state = 'todo' AND blockers = 0 AND open_subtasks = 0 AND NOT blocked_by_ancestor"
            f" AND NOT is_postponed AND repeat IS NULL AND {ON_BOARD}",
            persisted=True,
        )
    )
    run_id: Mapped[Ref | None]  # The live run.
    fencing: Mapped[Zero]  # Runs so far.
    fruitless_runs: Mapped[Zero]  # Runs in a row that ended with no receipt and no question.
    has_answers: Mapped[Off]
    follow_up: Mapped[FollowUp | None]
    follow_up_for: Mapped[Ref | None]
    rework_note: Mapped[str | None]
    approved_step: Mapped[str | None]
    approved_until: Mapped[datetime | None]
    offered_until: Mapped[datetime | None]  # Until then, only follow_up_for is handed the step.
    verify_by: Mapped[datetime | None]

    created_at: Mapped[Now]
    updated_at: Mapped[Now]
    entered_doing_at: Mapped[datetime | None]  # When a person first put it in Doing. Cycle times start there.
    finished_at: Mapped[datetime | None]
    archived_at: Mapped[datetime | None]
    trashed_at: Mapped[datetime | None]

    if TYPE_CHECKING:  # Added to the row by `loading.TASK_COLUMNS`.
        assignee: str | None
        depends_on: list[int]
        has_dependents: bool
        project_needs_review: bool
        # Added by `rules.readiness`.
        review_foreseen: bool
        has_comments: bool
        has_files: bool
        has_subtasks: bool
        has_memory: bool


class Dependency(Base):
    __tablename__ = "dependencies"
    __table_args__ = (
        of_task(),
        of_task("depends_on"),
        CheckConstraint("task <> depends_on", name="not_on_itself"),
        Index("dependencies_reversed", "depends_on", "workspace_id"),
    )

    task: Mapped[int] = mapped_column(primary_key=True)
    workspace_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    depends_on: Mapped[int] = mapped_column(primary_key=True)
