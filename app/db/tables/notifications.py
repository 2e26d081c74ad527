"""Where notifications go, and who wants which."""

from datetime import date, datetime, time

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.db.enums import PersonalTopic
from app.db.tables.base import Base, Json, Key, Now, Ref, Words, WorkspaceId, of_task, one_of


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
    morning: Mapped[str] = mapped_column(server_default="off")  # How the digest is sent: off, push, mail or both.
    morning_at: Mapped[time | None]
    morning_sent_on: Mapped[date | None]  # By the person's own clock.


class DigestLook(Base):
    """A person's latest visit to their digest."""

    __tablename__ = "digest_looks"

    member_id: Mapped[Key] = mapped_column(ForeignKey("actors.id", ondelete="CASCADE"))
    since: Mapped[datetime]  # Where that visit's digest began.
    looked_at: Mapped[datetime]


class PersonalNotice(Base):
    """A mention, an assignment or a comment, for the one person whom it concerns."""

    __tablename__ = "personal_notices"
    __table_args__ = (
        of_task(),
        Index("personal_notices_of_member", "member_id", "created_at"),
        Index("personal_notices_of_task", "task", "workspace_id"),
    )

    id: Mapped[Key]
    workspace_id: Mapped[int] = mapped_column(BigInteger)
    task: Mapped[int]
    member_id: Mapped[Ref] = mapped_column(ForeignKey("actors.id", ondelete="CASCADE"))
    topic: Mapped[PersonalTopic]
    text: Mapped[str]
    raised_by: Mapped[str]
    by_agent: Mapped[bool]
    seq: Mapped[int] = mapped_column(BigInteger)  # Its place in history.
    created_at: Mapped[datetime]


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
