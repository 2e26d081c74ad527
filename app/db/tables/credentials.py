"""What proves who is calling. Every secret is stored as its hash."""

from datetime import datetime

from sqlalchemy import BigInteger, ForeignKey, Identity
from sqlalchemy.orm import Mapped, mapped_column

from app.db.tables.base import Base, Key, Now, Ref, WorkspaceId, one_of


class Token(Base):
    """A bearer token of one connection."""

    __tablename__ = "tokens"

    hash: Mapped[bytes] = mapped_column(primary_key=True)
    workspace_id: Mapped[WorkspaceId]
    actor_id: Mapped[Ref] = mapped_column(ForeignKey("actors.id", ondelete="CASCADE"), index=True)
    created_at: Mapped[Now]
    expires_at: Mapped[datetime | None]


class Invitation(Base):
    """A place in a workspace, for whoever holds its link. Spending the link or withdrawing this ends both."""

    __tablename__ = "invitations"
    __table_args__ = (one_of("role", "owner", "member", "viewer"),)

    id: Mapped[Key]
    workspace_id: Mapped[WorkspaceId] = mapped_column(index=True)
    role: Mapped[str]
    email: Mapped[str | None]
    invited_by: Mapped[Ref] = mapped_column(ForeignKey("actors.id", ondelete="CASCADE"))
    expires_at: Mapped[datetime]


class Link(Base):
    """A one-time link."""

    __tablename__ = "links"

    hash: Mapped[bytes] = mapped_column(primary_key=True)
    purpose: Mapped[str]
    person_id: Mapped[Ref | None] = mapped_column(ForeignKey("people.id", ondelete="CASCADE"))
    workspace_id: Mapped[WorkspaceId | None]
    invitation_id: Mapped[Ref | None] = mapped_column(ForeignKey("invitations.id", ondelete="CASCADE"))
    expires_at: Mapped[datetime]


class Device(Base):
    """A signed-in browser."""

    __tablename__ = "devices"

    id: Mapped[Key]
    hash: Mapped[bytes] = mapped_column(unique=True)
    person_id: Mapped[Ref] = mapped_column(ForeignKey("people.id", ondelete="CASCADE"), index=True)
    workspace_id: Mapped[int | None] = mapped_column(BigInteger, ForeignKey("workspaces.id", ondelete="SET NULL"))
    name: Mapped[str]
    created_at: Mapped[Now]
    seen_at: Mapped[Now]
    last_dismissed_alert: Mapped[int] = mapped_column(BigInteger, server_default="0")


class AccountAlert(Base):
    """Something that was done in a person's name from the server's own account."""

    __tablename__ = "account_alerts"

    id: Mapped[int] = mapped_column(BigInteger, Identity(), primary_key=True)
    person_id: Mapped[Ref] = mapped_column(ForeignKey("people.id", ondelete="CASCADE"), index=True)
    text: Mapped[str]
    created_at: Mapped[Now]
