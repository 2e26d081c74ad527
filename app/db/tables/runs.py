"""Attempts at tasks, and what they leave for people."""

from datetime import datetime

from sqlalchemy import BigInteger, CheckConstraint, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from app.db.enums import Ending, ItemKind, Verdict
from app.db.tables.base import Base, Json, Key, Off, Ref, Words, of_task, one_of, partial

# Queries repeat this word for word, which is what lets Postgres use its index.
ACTIVE_ALERT = "alert_key IS NOT NULL AND retired_at IS NULL"


class Run(Base):
    """No index covers a column that a heartbeat writes, so a heartbeat touches one page."""

    __tablename__ = "runs"
    __table_args__ = (
        of_task(),
        one_of("ending", *Ending),
        CheckConstraint("(ended_at IS NULL) = (ending IS NULL)", name="ends_once"),
        # Allows one live run for a task, even without the workspace's lock.
        partial("runs_one_live", "workspace_id", "task", where="ended_at IS NULL", unique=True),
        # A fencing token is never given twice.
        Index("runs_fencing", "task", "workspace_id", "fencing", unique=True),
        partial("runs_ended", "workspace_id", "ended_at", where="ended_at IS NOT NULL"),
    )

    id: Mapped[Key]
    workspace_id: Mapped[int] = mapped_column(BigInteger)
    task: Mapped[int]
    fencing: Mapped[int]
    actor_id: Mapped[Ref | None]
    holder: Mapped[str]
    execution_id: Mapped[str | None]
    filters: Mapped[Json | None]  # The arguments of start_task that also choose the task after this one.
    step: Mapped[str | None]  # The approved step that this run spent.

    ttl_seconds: Mapped[int]
    started_at: Mapped[datetime]
    expires_at: Mapped[datetime]
    seen_at: Mapped[datetime]  # Any sign of life.
    active_at: Mapped[datetime]  # A sign of life from the agent itself, not a hook.
    graced: Mapped[Off]  # Extended for an outage since its last renewal.
    unconfirmed: Mapped[Off]  # It was won after a wait, and its lease has not been used since.
    branch: Mapped[str | None]
    last_note: Mapped[str | None]
    runner_id: Mapped[Ref | None]  # The `dibs run` that has it.
    awaits_patch: Mapped[Off]  # Its runner has a repository, and has neither sent its patch nor been lost.

    asked: Mapped[Off]
    has_news: Mapped[Off]  # A renewal has answers or comments to carry.
    collected: Mapped[Words]  # Questions whose answers it has been given.
    comments_seen: Mapped[int] = mapped_column(BigInteger, server_default=text("0"))

    ended_at: Mapped[datetime | None]
    ending: Mapped[Ending | None]
    end_note: Mapped[str | None]
    result: Mapped[Json | None]  # The reply to the call that ended it, for a retry.
    receipt: Mapped[Json | None]
    late_receipt: Mapped[Json | None]
    review: Mapped[Json | None]  # Why a person must see the receipt, as far as was known when it came.
    checks: Mapped[list[Json] | None]  # The task's checks; each gains `passed` and `detail` once run.
    next_step_approved: Mapped[Off]
    excused: Mapped[Off]  # It counts against no task: its runner had a fault, or its lease was never used.

    # The client's own figures. Each takes the place of the one in the receipt's `usage`.
    tokens: Mapped[int | None] = mapped_column(BigInteger)
    cost_usd: Mapped[float | None]


class Item(Base):
    """What waits for a person. Its body never changes."""

    __tablename__ = "items"
    __table_args__ = (
        of_task(),
        one_of("kind", *ItemKind),
        CheckConstraint("(settled_at IS NULL) = (verdict IS NULL)", name="settles_once"),
        CheckConstraint(
            "(kind = 'alert') = (task IS NULL) AND (kind = 'alert') = (alert_key IS NOT NULL)",
            name="alerts_have_no_task",
        ),
        partial("items_one_alert", "workspace_id", "alert_key", where=ACTIVE_ALERT, unique=True),
        Index("items_of_task", "task", "workspace_id", "seq"),
        partial("items_open", "workspace_id", "seq", where="settled_at IS NULL"),
        partial("items_settled", "workspace_id", "settled_at", where="settled_at IS NOT NULL"),
        # A person is asked for one verdict on a task at a time.
        partial(
            "items_one_verdict",
            "task",
            "workspace_id",
            where="settled_at IS NULL AND kind <> 'question'",
            unique=True,
        ),
    )

    id: Mapped[Key]
    workspace_id: Mapped[int] = mapped_column(BigInteger)
    task: Mapped[int | None]  # None for an alert.
    alert_key: Mapped[str | None]  # Names the trouble that an alert is about.
    seq: Mapped[int] = mapped_column(BigInteger)  # Orders items as history does.
    run_id: Mapped[Ref | None]
    kind: Mapped[ItemKind]
    body: Mapped[Json]
    minutes: Mapped[int]
    raised_by_id: Mapped[Ref | None]
    raised_by: Mapped[str]
    created_at: Mapped[datetime]
    snoozed_until: Mapped[datetime | None]

    settled_at: Mapped[datetime | None]
    verdict: Mapped[Verdict | None]
    answer: Mapped[str | None]  # The answer, or the verdict's note.
    settled_by_id: Mapped[Ref | None]
    settled_by: Mapped[str | None]
    relayed_by: Mapped[str | None]
    retired_at: Mapped[datetime | None]  # When an answer's task was finished, or an alert's trouble ended.
    result: Mapped[Json | None]  # The reply to the call that settled it, for a retry.
