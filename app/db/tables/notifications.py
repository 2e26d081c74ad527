"""Where notifications go, and who wants which."""

from datetime import datetime, time

from sqlalchemy import CheckConstraint, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.db.tables.base import Base, Json, Key, Now, Ref, Words, WorkspaceId, one_of


class Preference(Base):
    """One person's choices in one workspace. Most people have no row, and get the defaults."""

    __tablename__ = "notification_preferences"
    __table_args__ = (CheckConstraint("(quiet_from IS NULL) = (quiet_until IS NULL)", name="quiet_has_both_ends"),)

    member_id: Mapped[Key] = mapped_column(ForeignKey("actors.id", ondelete="CASCADE"))
    topics: Mapped[Json]  # For each topic: mine, all or off.
    push: Mapped[bool]
    mail: Mapped[bool]
    quiet_from: Mapped[time | None]
    quiet_until: Mapped[time | None]
    time_zone: Mapped[str | None]  # Null follows the workspace.


class Subscription(Base):
    """A browser that takes pushes, from all of its person's workspaces. It ends when that browser signs out."""

    __tablename__ = "push_subscriptions"

    id: Mapped[Key]
    device_id: Mapped[Ref] = mapped_column(ForeignKey("devices.id", ondelete="CASCADE"), unique=True)
    endpoint: Mapped[str] = mapped_column(unique=True)
    p256dh: Mapped[str]
    auth: Mapped[str]
    created_at: Mapped[Now]
    pushed_at: Mapped[datetime | None]
    pushed_items: Mapped[Words]  # What the latest run of pushes was about.
    problem: Mapped[str | None]  # Why the last push failed.
    ended_at: Mapped[datetime | None]  # Its push service ended it. The browser renews it when Dibs is next opened.

    @property
    def service(self) -> str:
        """The push service's host."""
        return self.endpoint.split("/")[2]


class Webhook(Base):
    __tablename__ = "webhooks"
    __table_args__ = (one_of("format", "standard", "slack", "ntfy"), Index("webhooks_of_workspace", "workspace_id"))

    id: Mapped[Key]
    workspace_id: Mapped[WorkspaceId]
    url: Mapped[str]
    format: Mapped[str]
    events: Mapped[Words]
    secret: Mapped[str]  # Not hashed: every delivery is signed with it.
    paused: Mapped[str | None]  # Why.
    created_at: Mapped[datetime]
    delivered_at: Mapped[datetime | None]


class Delivery(Base):
    """One event for one webhook, and how its latest attempt went."""

    __tablename__ = "webhook_deliveries"
    __table_args__ = (
        one_of("state", "pending", "delivered", "failed"),
        Index("webhook_deliveries_log", "webhook_id", "created_at"),
    )

    id: Mapped[Key]
    webhook_id: Mapped[Ref] = mapped_column(ForeignKey("webhooks.id", ondelete="CASCADE"))
    event: Mapped[Json]
    created_at: Mapped[datetime]
    state: Mapped[str]
    attempts: Mapped[int]
    tried_at: Mapped[datetime | None]
    detail: Mapped[str | None]
