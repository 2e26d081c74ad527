"""The server's own tables: the outbox, workers, idempotency keys, uptime and secrets."""

from datetime import datetime

from sqlalchemy import BigInteger, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.db.tables.base import Base, Json, Key, Now, WorkspaceId, Zero, partial


class OutboxRow(Base):
    """Work for a worker, written in the transaction that caused it."""

    __tablename__ = "outbox"
    __table_args__ = (
        Index("outbox_by_time", "run_at"),
        partial("outbox_lanes", "lane", "run_at", where="lane IS NOT NULL"),
        # One row of a lane at a time, however many workers there are.
        partial("outbox_one_a_lane", "lane", where="held_until IS NOT NULL", unique=True),
    )

    id: Mapped[Key]
    workspace_id: Mapped[WorkspaceId | None]
    kind: Mapped[str]
    payload: Mapped[Json]
    created_at: Mapped[Now]
    run_at: Mapped[Now]
    attempts: Mapped[Zero]
    lane: Mapped[str | None]  # Rows that share one run one at a time.
    held_until: Mapped[datetime | None]  # By a worker, which keeps moving this on while it lives.


class Worker(Base):
    __tablename__ = "workers"

    id: Mapped[Key]
    seen_at: Mapped[datetime]
    has_redis: Mapped[bool]


class IdempotencyKey(Base):
    __tablename__ = "idempotency_keys"
    __table_args__ = (Index("idempotency_keys_by_age", "created_at"),)

    actor_id: Mapped[Key]
    key: Mapped[Key]
    workspace_id: Mapped[int] = mapped_column(BigInteger)
    fingerprint: Mapped[bytes]
    reply: Mapped[str | None]  # Null while the call is still waiting for its reply.
    created_at: Mapped[datetime]


class Uptime(Base):
    """A stretch of time in which some server was serving."""

    __tablename__ = "uptime"

    since: Mapped[datetime] = mapped_column(primary_key=True)
    until: Mapped[datetime]


class Secret(Base):
    """Generated once. Here, every replica and every backup has it."""

    __tablename__ = "secrets"

    name: Mapped[Key]
    value: Mapped[str]
