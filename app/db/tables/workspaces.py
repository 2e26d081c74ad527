"""Workspaces, and those who act in them."""

from datetime import datetime

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, Identity, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from app.db.enums import ActorKind, Role
from app.db.tables.base import Base, BoardColumn, Budget, Key, Now, Off, Pause, Ref, WorkspaceId, Zero, one_of, partial


class Workspace(Base):
    """Read at the start of every transaction, so it holds what nearly all of them need."""

    __tablename__ = "workspaces"

    id: Mapped[int] = mapped_column(BigInteger, Identity(), primary_key=True)
    name: Mapped[str]
    time_zone: Mapped[str] = mapped_column(server_default="UTC")
    columns: Mapped[list[BoardColumn]]  # In board order.
    cap_items: Mapped[int | None]  # Null follows the number of people.
    cap_minutes: Mapped[int] = mapped_column(server_default=text("45"))
    pauses: Mapped[list[Pause]] = mapped_column(server_default="[]")
    budgets: Mapped[list[Budget]] = mapped_column(server_default="[]")
    has_webhooks: Mapped[Off]
    last_task: Mapped[Zero]
    last_event: Mapped[int] = mapped_column(BigInteger, server_default=text("0"))
    next_due_at: Mapped[datetime | None]  # No deadline in the workspace falls before this.
    created_at: Mapped[Now]


class Person(Base):
    __tablename__ = "people"
    __table_args__ = (Index("people_email", text("lower(email)"), unique=True),)

    id: Mapped[Key]
    email: Mapped[str]
    name: Mapped[str]
    email_unproven: Mapped[Off]  # They typed it themselves, so it may be someone else's.
    password_hash: Mapped[str | None]
    created_at: Mapped[Now]


class ActorRow(Base):
    """A person's membership of a workspace, or one of their connections to it."""

    __tablename__ = "actors"
    __table_args__ = (
        one_of("kind", *ActorKind),
        one_of("role", *Role),
        one_of("scope", "read", "write", "full", "person"),
        CheckConstraint("(kind = 'member') = (role IS NOT NULL AND member_id = id)", name="members_have_roles"),
        partial("actors_present", "workspace_id", "kind", where="removed_at IS NULL"),
        partial(
            "actors_one_membership",
            "person_id",
            "workspace_id",
            where="kind = 'member' AND removed_at IS NULL",
            unique=True,
        ),
    )

    id: Mapped[Key]
    workspace_id: Mapped[WorkspaceId]
    kind: Mapped[ActorKind]
    name: Mapped[str]
    person_id: Mapped[Ref] = mapped_column(ForeignKey("people.id"))
    member_id: Mapped[Ref] = mapped_column(ForeignKey("actors.id"))  # A membership's is its own id.
    role: Mapped[Role | None]
    scope: Mapped[str]
    may_relay: Mapped[Off]
    created_at: Mapped[Now]
    removed_at: Mapped[datetime | None]
